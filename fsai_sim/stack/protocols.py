"""The four stages, and what passes between them. docs/stack.md gives every field."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.parameters import Vehicle


class Estimate(NamedTuple):
    """In the stack's map frame."""

    odometry: Odometry
    cones: Cones
    sightings: Floats | None = None  # of each cone; None: all are certain
    inspected: NDArray[np.bool_] | None = None  # seen from near enough for a colour to show
    vehicle: Vehicle | None = None  # as learned so far; the stack fills it in, if the SLAM does not
    is_lost: bool = False  # the detections do not fit the map, so the stack slows down
    tentative: Cones | None = None  # just seen, but too seldom to be on the map


@dataclass(frozen=True, eq=False)
class Trajectory:
    """For the rear axle, in the stack's map frame and in driving order."""

    points: Floats  # (n, 2), however coarse
    speeds: Floats | None = None  # (n,); None: the stack adds safe ones
    closed: bool = False  # the last point leads on to the first
    boundaries: tuple[Floats, Floats] | None = None  # the left and the right row of cones
    grip_mps2: float | None = None  # that the speeds assume; None: the told car's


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


class Detector(Protocol):
    def reset(self, briefing: Briefing) -> None: ...

    def step(self, observation: Observation) -> DetectedCones | None: ...


class Slam(Protocol):
    def reset(self, briefing: Briefing) -> None: ...

    def step(self, observation: Observation) -> Estimate: ...


class Planner(Protocol):
    def reset(self, briefing: Briefing) -> None: ...

    def step(self, observation: Observation, estimate: Estimate) -> Trajectory | None: ...


class Tracker(Protocol):
    def reset(self, briefing: Briefing) -> None: ...

    def step(
        self, observation: Observation, estimate: Estimate, trajectory: Trajectory
    ) -> Command: ...
