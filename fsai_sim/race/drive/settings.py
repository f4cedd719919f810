"""What a drive adds to a race's configuration, and what it cannot take from one."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from fsai_sim.controllers.registry import find_controller
from fsai_sim.inputs.briefing import MissionName
from fsai_sim.race.config import Namespace, load_config
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.race.going_on import refuse_handovers
from fsai_sim.race.settings.controller_settings import with_real_cars_slam
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, Tree, within

TopicName = Annotated[str, msgspec.Meta(pattern=r"^/?[A-Za-z]\w*(/[A-Za-z]\w*)*\Z")]
_Timeout = Annotated[float, within(0.02, 10)]
_INSPECTION_A_RPM = 225.0  # the rules' 200, and room to reach them
# A race needs a track. These are quick to make, and the drive reads only the events' own lines.
_LAYOUTS = {"autocross": "random", "trackdrive": "random", "skidpad": "skidpad"}


class DriveSettings(Settings, frozen=True):
    output: Literal["ackermann", "command", "can"] = "ackermann"
    output_topic: TopicName | None = None  # None: cmd or command
    mission: MissionName | None = None  # None: on CAN, the one that is chosen on the car
    max_speed: Annotated[float, within(0.2, 40)] = 5.0  # m/s
    cones_timeout_s: _Timeout = 0.5
    odom_timeout_s: _Timeout = 0.25
    step_timeout_s: _Timeout = 0.25  # by the wall clock, from a step's start to the next one's end
    resume_within_s: Annotated[float, within(0, 10)] = 1.0  # longer braking needs a new Go
    use_sim_time: bool = False
    namespace: Namespace = ""
    record: bool = True
    rviz: bool | None = None
    topics: tuple[str, ...] = ()  # each as --topic takes it


class DrivePlan(Settings, frozen=True):
    """What each node of one launch is told."""

    launch_id: str
    settings: DriveSettings
    file: str | None
    overrides: list[Tree]

    def race_for(self, mission: MissionName | None, has_clouds: bool = False) -> Race:
        """Raises `InputError` for anything that cannot run on a real car."""
        mission = mission or self._mission_to_check()
        chosen = {"mission": mission, "track": _LAYOUTS.get(mission, "acceleration")}
        config = load_config(Path(self.file) if self.file else None, [*self.overrides, chosen])
        refuse_handovers(config)
        for key in config.outside_parts:
            name = getattr(config, key)
            raise InputError(f"{key}: a drive runs a bundled one or a module:Class, not {name}")
        if config.vehicle.drive.allocator:
            raise InputError("vehicle.drive.allocator: a drive's outputs carry no wheel torques")
        if has_clouds and config.has_simulated_cones:
            config = replace(config, detector="lidar")
        least_mps = _INSPECTION_A_RPM / config.vehicle.rpm_per_mps
        if mission == "inspection_a" and self.settings.max_speed < least_mps:
            raise InputError(
                "mission: inspection_a spins the wheels faster than max_speed allows: "
                f"put the car on stands, and give max_speed:={least_mps + 0.05:.1f}"
            )
        race = prepare_race(with_real_cars_slam(config))
        if race.config.map == "known":
            raise InputError("map: a known map needs the true pose, which a real car does not have")
        if not isinstance(top := race.config.tuning.get("max_speed_mps"), int | float):
            return race
        # Told of the cap, a tracker steers for the speed that it will get. mpc takes none below 1.
        tuning = race.config.tuning | {"max_speed_mps": min(top, max(self.settings.max_speed, 1))}
        return Race(replace(race.config, tuning=tuning), race.track)

    def _mission_to_check(self) -> MissionName:
        """Until the car has chosen one: any that the controller drives."""
        config = load_config(Path(self.file) if self.file else None, self.overrides)
        kind = None if config.has_outside_controller else find_controller(config.controller)
        missions: tuple[MissionName, ...] = getattr(kind, "missions", ("autocross",))
        return missions[-1]
