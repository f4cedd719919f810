"""A race that is ready to start: its track loaded, and every default settled."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from fsai_sim.controllers.registry import OUTSIDE, find_controller
from fsai_sim.inputs.briefing import STEPPED_MISSIONS, MissionName
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS
from fsai_sim.race.config import RunConfig
from fsai_sim.race.settings.controller_settings import settle_controller
from fsai_sim.sim.car.stands import Stands, WheelModel
from fsai_sim.sim.conditions import GripMap
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.motion import MotionSensors
from fsai_sim.sim.sensors.optional import OptionalSensors
from fsai_sim.sim.sensors.suite import SensorSuite, live_cones
from fsai_sim.support.errors import InputError
from fsai_sim.support.random_streams import random_stream
from fsai_sim.support.settings_loader import load_settings
from fsai_sim.track.model import Track
from fsai_sim.track.sources import is_built_in, load_track
from fsai_sim.vehicle.model import model_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.vcu_codes import Mission


@dataclass(frozen=True)
class Race:
    config: RunConfig
    track: Track
    asked: RunConfig | None = None  # before the defaults that follow from other settings

    @cached_property
    def actual_vehicle(self) -> Vehicle:
        return self.config.actual_vehicle

    @property
    def mission(self) -> MissionName:
        default = "autocross" if self.track.event == "circuit" else self.track.event
        return self.config.mission or default

    @property
    def vcu_mission(self) -> Mission:
        return Mission[self.mission.replace("inspection", "static_inspection").upper()]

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

    def stands(self) -> Stands | None:
        is_static = self.mission in ("inspection_a", "inspection_b")
        return Stands(self.actual_vehicle) if is_static else None

    def wheel_model(self) -> WheelModel:
        return self.stands() or model_of(self.actual_vehicle)

    def motion_sensors(self) -> MotionSensors:
        """A second set, with the same scale error and bias as the suite's."""
        config = self.config
        rng = random_stream(config.seed, "motion")
        return MotionSensors(config.sensors.motion, self.actual_vehicle, rng, self.wheel_model())

    def sensor_suite(self) -> SensorSuite:
        config = self.config
        period = config.control.schedule.period
        return SensorSuite(
            config.sensors,
            self.actual_vehicle,
            self.track,
            period,
            config.seed,
            self.wheel_model(),
            told=config.vehicle,
            sensing=config.conditions.sensing,
        )

    def live_cones(self) -> LiveCones:
        """A second set, which moves as the suite's does if it is shown the same ticks."""
        config = self.config
        return live_cones(self.track, self.actual_vehicle, config.conditions.sensing, config.seed)

    def optional_sensors(
        self, cones: LiveCones, only: Collection[str] = OPTIONAL_SENSORS
    ) -> OptionalSensors:
        return OptionalSensors(self.config.sensors, self.track, cones, self.config.seed, only)

    def grip_map(self) -> GripMap | None:
        wet = self.config.conditions.wet
        return GripMap(self.track, wet) if wet else None


def prepare_race(config: RunConfig, load: Callable[..., Track] = load_track) -> Race:
    """Raises `InputError` for anything that would stop the race from starting."""
    # Written out, so that the run's folder does not need the file.
    conditions = replace(config.conditions, actual={})
    asked = config = replace(config, actual=config.pinned, conditions=conditions)
    config = settle_controller(config)
    layout = "acceleration" if config.mission in STEPPED_MISSIONS else config.mission
    if config.track in ("random", "competition") and layout in ("skidpad", "acceleration"):
        config = replace(config, track=str(layout))
    track = load_configured_track(config, load)
    if not is_built_in(config.track):
        config = replace(config, track=str(Path(config.track).expanduser().resolve()))
        asked = replace(asked, track=config.track)
    race = Race(config, track)
    race.wheel_model(), race.grip_map()  # each refuses what does not fit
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
    if config.controller not in OUTSIDE:
        missions = getattr(find_controller(config.controller), "missions", (race.mission,))
        if race.mission not in missions:
            raise InputError(f"mission: {config.controller} drives only {', '.join(missions)}")
    settled = replace(config, mission=race.mission, laps=race.laps)
    return Race(settled, track, replace(asked, tuning=config.tuning))


def load_configured_track(config: RunConfig, load: Callable[..., Track] = load_track) -> Track:
    return load(
        config.track,
        config.vehicle,
        seed=config.seed,
        generator=config.generator,
        competition=config.competition,
        rules=config.track_rules,
        file=config.track_file,
        generated_for=load_settings(Vehicle, None, [config.generated_for], section="generated_for")
        if config.generated_for
        else None,
    )
