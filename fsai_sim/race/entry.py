"""A race that is ready to start: its track loaded, and every default settled."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from fsai_sim.controllers.registry import find_controller
from fsai_sim.inputs.briefing import STEPPED_MISSIONS, MissionName
from fsai_sim.race.config import RunConfig
from fsai_sim.race.settings.controller_settings import settle_controller
from fsai_sim.sim.conditions import GripMap
from fsai_sim.sim.events.checks import check_events
from fsai_sim.sim.events.objects import TrueCones, with_start
from fsai_sim.sim.setup import track_objects, wheel_model_of
from fsai_sim.stack.lane_outline import LaneOutline
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.track.model import Track
from fsai_sim.track.sources import is_built_in, load_track
from fsai_sim.vehicle.parameters import Vehicle

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Race:
    config: RunConfig
    track: Track
    asked: RunConfig | None = None  # before the defaults that follow from other settings

    @cached_property
    def actual_vehicle(self) -> Vehicle:
        return self.config.actual_vehicle

    @cached_property
    def true_cones(self) -> TrueCones:
        return track_objects(self).truth(self.config.events)

    def new_lane_from_cones(self) -> LaneOutline:
        return LaneOutline(self.config.sensors.cones, self.config.vehicle.body)

    @property
    def mission(self) -> MissionName:
        default = "autocross" if self.track.event == "circuit" else self.track.event
        return self.config.mission or default

    @property
    def is_stepped(self) -> bool:
        return self.mission in STEPPED_MISSIONS

    @property
    def laps(self) -> int:
        if self.is_stepped:
            return 1
        if not self.track.lane.closed:
            return len(self.track.timing_stations) - 1
        return self.config.laps or (
            self.config.rules.trackdrive_laps if self.mission == "trackdrive" else 1
        )


def _with_fsds_sensors(config: RunConfig) -> RunConfig:
    fitted = config.bridge.fsds.fitted
    with prefix_errors("bridge.fsds"):  # refuses a lidar or a camera that cannot be rendered
        fitted.laid_over(config.sensors, config.vehicle.cog_to_rear_m)
    return replace(config, sensors=fitted.switched_on(config.sensors))


def _check_wheel_motors(race: Race) -> None:
    config, told = race.config, race.config.vehicle.drive
    if config.interface == "can" and (told.wheel_motors or race.actual_vehicle.drive.wheel_motors):
        raise InputError("vehicle.drive.wheel_motors: CAN carries a torque only for each axle")
    if told.wheel_motors and not race.actual_vehicle.drive.wheel_motors:
        raise InputError(
            "actual: the car that drivers are told of has wheel_motors, and it has none"
        )
    if told.allocator and config.is_outside("tracker"):
        raise InputError(
            "vehicle.drive.allocator runs behind a Python driver; "
            "a node of your own can call TorqueAllocator and publish on wheel_command"
        )


def _check_policy(config: RunConfig) -> None:
    if config.controller != "policy" or config.conditions.sensing.true_lane_rays:
        return
    controller: Any = find_controller(config.controller)
    if controller.needs_true_lane(config.tuning):
        _log.warning(
            "the policy was trained in FsaiRace-v0, on rays to the true lane, and is likely to get "
            "lost without them: race it with the conditions `ideal`"
        )


def prepare_race(config: RunConfig, load: Callable[..., Track] = load_track) -> Race:
    """Raises `InputError` for anything that would stop the race from starting."""
    # Written out, so that the run's folder does not need the file.
    conditions = replace(config.conditions, actual={})
    asked = config = replace(
        config.with_scenario_read(),
        actual=config.pinned,
        conditions=conditions,
        bridge=config.bridge.with_files_read(),
    )
    config = settle_controller(config)
    if config.interface == "fsds":
        config = _with_fsds_sensors(config)
    layout = "acceleration" if config.mission in STEPPED_MISSIONS else config.mission
    if config.track in ("random", "competition") and layout in ("skidpad", "acceleration"):
        config = replace(config, track=str(layout))
    track = with_start(config.load_track(load), config.events)
    if not is_built_in(config.track):
        config = replace(config, track=str(Path(config.track).expanduser().resolve()))
        asked = replace(asked, track=config.track)
    race = Race(config, track)
    _check_wheel_motors(race)
    _check_policy(config)
    wheel_model_of(race)  # this and the grip map refuse what does not fit
    if config.conditions.wet:
        GripMap(track, config.conditions.wet)
    event = "circuit" if race.mission in ("autocross", "trackdrive") else race.mission
    if race.is_stepped and config.laps not in (None, race.laps):
        raise InputError(f"laps: {race.mission} has steps, not laps")
    if track.event != event and not race.is_stepped:
        raise InputError(
            f"mission {race.mission} cannot run on {track.name}, a {track.event} layout"
        )
    if not track.lane.closed and (
        race.mission == "trackdrive" or config.laps not in (None, race.laps)
    ):
        raise InputError(
            f"laps: {track.name} is not a closed lap; it is driven as {race.laps} lap(s)"
        )
    if not config.has_outside_controller:
        missions = getattr(find_controller(config.controller), "missions", (race.mission,))
        if race.mission not in missions:
            raise InputError(f"mission: {config.controller} drives only {', '.join(missions)}")
    if config.events:
        check_events(race)
    settled = replace(config, mission=race.mission, laps=race.laps)
    return Race(settled, track, replace(asked, tuning=config.tuning))
