"""What a controller is told, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from fsai_sim.sensors.readings import DetectedCones, Imu, Odometry, Rays, Wheels
from fsai_sim.sensors.settings import SensorSettings
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones
from fsai_sim.track.model import Track
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.parameters import Vehicle

MapMode = Literal["known", "perceived"]
MissionName = Literal["acceleration", "skidpad", "autocross", "trackdrive"]
# Those with one lane to follow: rays cannot tell which way to go at the skidpad's crossing.
LANE_MISSIONS = "acceleration", "autocross", "trackdrive"


@dataclass(frozen=True)
class Briefing:
    """What a driver knows before the start."""

    vehicle: Vehicle
    sensors: SensorSettings
    mission: MissionName
    laps: int
    period_s: float  # between steps
    tuning: Mapping[str, Any]  # the configuration's `tuning` section
    seed: int  # for the controller's own random draws
    track: Track | None  # only with map=known


@dataclass(frozen=True, slots=True)
class Observation:
    """What the car knows at one step. Treat the arrays as read-only."""

    time_s: float
    cones: DetectedCones
    rays: Rays
    odometry: Odometry  # drifts; starts at the origin
    imu: Imu
    wheels: Wheels
    chequered_flag: bool  # the last lap is done: stop
    ground_truth: Odometry | None  # in the track's frame; only with map=known


class Plan(NamedTuple):
    """For display, in `base_link`."""

    path: Floats  # (n, 2)
    targets: Floats  # (m, 2): the points that the controller aims at


class Explanation(NamedTuple):
    """For display: why the controller did what it did."""

    text: str
    values: Mapping[str, float]  # each from 0 to 1, drawn as a bar


class Survey(NamedTuple):
    """What a controller has made of the track, in the frame of its own map."""

    odom: Pose  # where the odometry's frame lies in it
    cones: Cones | None  # None if it was given the track
    line: Floats  # (n, 2): the racing line, once there is one


class Controller(Protocol):
    """Made with no arguments. docs/controllers.md lists the optional attributes."""

    def reset(self, briefing: Briefing) -> None: ...

    def step(self, observation: Observation) -> Command: ...
