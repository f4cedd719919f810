"""What the simulator needs to know of a race, and what follows from that for all of its parts."""

from copy import deepcopy
from typing import Any, Protocol

from msgspec.structs import replace

from fsai_sim.inputs.briefing import Briefing, MapMode, MissionName, StageNames
from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.sim.car.control_settings import ControlSettings
from fsai_sim.sim.car.stands import Stands, WheelModel, stands_for
from fsai_sim.sim.car.vcu import VcuSettings
from fsai_sim.sim.conditions import Conditions
from fsai_sim.sim.events.changes import Circumstances
from fsai_sim.sim.events.kinds import Events
from fsai_sim.sim.events.objects import TrackObjects, objects_of
from fsai_sim.sim.events.timeline import Timeline
from fsai_sim.sim.referee.rules import Rules
from fsai_sim.sim.sensors.errors import FrameSchedule, draw_errors, with_errors
from fsai_sim.sim.sensors.rays import LaneFromCones
from fsai_sim.support.clock import Schedule, to_seconds
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.model import Track
from fsai_sim.vehicle.can.settings import CanSettings
from fsai_sim.vehicle.model import model_of
from fsai_sim.vehicle.parameters import Vehicle


class SimConfig(Protocol):
    """Of `fsai_sim.race.config.RunConfig`, as `prepare_race` settles it."""

    @property
    def seed(self) -> int: ...
    @property
    def mission(self) -> MissionName | None: ...
    @property
    def laps(self) -> int | None: ...
    @property
    def map(self) -> MapMode | None: ...
    @property
    def controller(self) -> str: ...
    @property
    def stages(self) -> StageNames: ...
    @property
    def tuning(self) -> dict[str, Any]: ...
    @property
    def vehicle(self) -> Vehicle: ...
    @property
    def sensors(self) -> SensorSettings: ...
    @property
    def conditions(self) -> Conditions: ...
    @property
    def events(self) -> Events: ...
    @property
    def control(self) -> ControlSettings: ...
    @property
    def vcu(self) -> VcuSettings: ...
    @property
    def can(self) -> CanSettings: ...
    @property
    def rules(self) -> Rules: ...
    @property
    def interface(self) -> str | None: ...
    @property
    def bridge_drives(self) -> bool: ...


class RaceSetup(Protocol):
    """Of `fsai_sim.race.entry.Race`."""

    @property
    def config(self) -> SimConfig: ...
    @property
    def track(self) -> Track: ...
    @property
    def actual_vehicle(self) -> Vehicle: ...
    @property
    def mission(self) -> MissionName: ...
    @property
    def laps(self) -> int: ...
    @property
    def is_stepped(self) -> bool: ...
    def new_lane_from_cones(self) -> LaneFromCones: ...


def stands_of(race: RaceSetup) -> Stands | None:
    is_static = race.mission in ("inspection_a", "inspection_b")
    return stands_for(race.actual_vehicle) if is_static else None


def wheel_model_of(race: RaceSetup) -> WheelModel:
    return stands_of(race) or model_of(race.actual_vehicle)


def errors_of(config: SimConfig) -> SensorErrors:
    rng = random_stream(config.seed, "sensor errors")
    return draw_errors(config.conditions.sensor_errors, config.sensors.errors, rng)


def circumstances_of(race: RaceSetup) -> Circumstances:
    """Before any event."""
    return Circumstances(race.actual_vehicle, race.config.sensors, errors_of(race.config))


def timeline_of(race: RaceSetup) -> Timeline:
    return timeline_for(race.config, race.track)


def timeline_for(config: SimConfig, track: Track | None) -> Timeline:
    return Timeline(config.events, config.control.schedule, track, config.vehicle.body.nose_m)


def track_objects(race: RaceSetup) -> TrackObjects:
    return objects_of(race.track, race.config.events, race.config.vehicle.body.nose_m)


def schedule_of(config: SimConfig, sensor: str) -> FrameSchedule:
    """When that section of `sensors` captures in this race, for all who must know."""
    even: Schedule = getattr(config.sensors, sensor).schedule
    is_erring = sensor in ("cones", "lidar3d")
    return with_errors(even, errors_of(config), config.seed) if is_erring else even


def briefing_for(config: SimConfig, track: Track | None) -> Briefing:
    """It shares nothing that can be changed with the race. Only map=known passes on the track."""
    if config.mission is None or config.laps is None:
        raise ValueError("the configuration must come from prepare_race()")
    return Briefing(
        vehicle=config.vehicle,
        sensors=replace(config.sensors, errors={}),
        mission=config.mission,
        laps=config.laps,
        period_s=to_seconds(config.control.schedule.period),
        tuning=deepcopy(config.tuning),
        # Not the run's own seed, from which a controller could generate the track.
        seed=int(random_stream(config.seed, "controller").integers(2**31)),
        track=deepcopy(track) if config.map == "known" else None,
        stages=config.stages,
    )
