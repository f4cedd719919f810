"""A planner's trajectory as a tracker gets it: even, with speeds, and from the car onwards."""

import math
from functools import cached_property

import numpy as np

from fsai_sim.inputs.briefing import Briefing
from fsai_sim.stack.answers import checked_trajectory
from fsai_sim.stack.protocols import Trajectory
from fsai_sim.stack.resampling import nearest_pass, resample
from fsai_sim.stack.speed_profile import Line, shape_of, speed_profile
from fsai_sim.stack.tuning import StackTuning, own_tuning
from fsai_sim.stack.vehicle_limits import VehicleLimits, vehicle_limits_of
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Indices, Pose
from fsai_sim.track.lane import Route
from fsai_sim.track.locate import locate

CREEP_MPS = 2.0  # past the path's end, to look further
BEHIND_M, AHEAD_M = 2.0, 50.0  # a skidpad's circle is longer, so no place comes twice
_TIMED_CHORD_M, _ROUGH_CHORD_M = 2.0, 5.0  # a longer chord passes over more of the noise
_NO_SPEEDS, _NO_GATES, _NO_INDICES = np.zeros(0), np.zeros((0, 2)), np.zeros(0, np.intp)


class EvenPath:
    """The whole of one trajectory. What not every tracker needs is worked out when asked for."""

    def __init__(self, given: Trajectory, pose: Pose, cautious: VehicleLimits) -> None:
        self.given, self._cautious = given, cautious
        self.is_timed = given.speeds is not None  # by the planner itself
        closed = given.closed and len(given.points) > 2
        speeds = _NO_SPEEDS if given.speeds is None else given.speeds
        points, self._speeds, spacing, self.planned = resample(given.points, speeds, closed, *pose)
        self.route = Route(points, spacing, closed, _NO_GATES, _NO_GATES, _NO_INDICES)
        self.end_m = math.inf if closed else (self.planned - 1) * spacing  # of what was planned

    @cached_property
    def line(self) -> Line:
        """Without the planner's speeds: no faster than the car can slow to a creep by the end."""
        route, car = self.route._replace(gate_at=np.arange(len(self._speeds))), self._cautious
        if self.is_timed:
            return Line(route, *shape_of(route, _TIMED_CHORD_M), self._speeds)
        headings, curvatures = shape_of(route, _ROUGH_CHORD_M)
        caps = np.full(len(headings), math.inf)
        if not route.closed:
            caps[max(self.planned - math.ceil(car.body.nose / route.spacing), 0) :] = CREEP_MPS
            caps[-1] = 0.0
        speeds = speed_profile(car, curvatures, route.spacing, route.closed, caps, False)
        return Line(route, headings, curvatures, speeds)


class ResampledTrajectory(Trajectory):
    """Its arrays start just behind the car, and are the tracker's own to keep or change."""

    path: EvenPath
    station: float  # of the car, along `path`

    def __init__(self, path: EvenPath, station: float) -> None:
        fields = self.__dict__  # the class is frozen
        fields["path"], fields["station"] = path, station
        fields["closed"], fields["grip_mps2"] = path.route.closed, path.given.grip_mps2

    @cached_property
    def points(self) -> Floats:
        return self.path.route.points[self._window]

    @cached_property
    def speeds(self) -> Floats:
        return self.path.line.speeds[self._window]

    @cached_property
    def headings(self) -> Floats:
        return self.path.line.headings[self._window]

    @cached_property
    def curvatures(self) -> Floats:
        return self.path.line.curvatures[self._window]

    @cached_property
    def boundaries(self) -> tuple[Floats, Floats] | None:
        sides = self.path.given.boundaries
        return sides and (sides[0].copy(), sides[1].copy())

    def planned_ahead(self) -> slice | Indices:
        """Into the path: what is published and scored, which leaves out the run-out."""
        first, end = self._bounds()
        if self.closed:
            return np.arange(first, min(end, first + self.path.planned)) % self.path.planned
        return slice(min(max(first, 0), self.path.planned - 2), min(end, self.path.planned))

    @cached_property
    def _window(self) -> Indices:
        (first, end), count = self._bounds(), len(self.path.route.points)
        if self.closed:
            return (first + np.arange(count)) % count
        return np.arange(max(first, 0), min(end, count))

    def _bounds(self) -> tuple[int, int]:
        station, spacing = self.station, self.path.route.spacing
        return math.floor((station - BEHIND_M) / spacing), math.ceil((station + AHEAD_M) / spacing)


class Resampler:
    """Follows the car along the newest trajectory."""

    def __init__(self, briefing: Briefing) -> None:
        share = own_tuning(briefing.tuning, StackTuning).exploring_share
        self._cautious = vehicle_limits_of(briefing.vehicle, share)
        self._path: EvenPath | None = None
        self._station = 0.0
        # Compiled now, and not while the car waits for a command.
        self.example = EvenPath(Trajectory(np.eye(2)), Pose(0.0, 0.0, 0.0), self._cautious)
        route = self.example.route
        self._station_on = compiled_for(station_on, route, 0.0, 0.0, 0.0)
        self._nearest_pass = compiled_for(nearest_pass, route.points, 0.0, 0.0, 0.0, 0.0)
        if briefing.stages.tracker != "lookahead":  # which has speeds of its own
            _ = self.example.line

    def follow(self, planned: Trajectory | None, pose: Pose) -> ResampledTrajectory | None:
        """None, or no points, keeps the last trajectory."""
        path = self._path
        if (
            planned is not None
            and len(planned.points)
            and not (path and _same(path.given, planned))
        ):
            path = self._path = EvenPath(planned, pose, self._cautious)
            points, spacing = path.route[:2]
            self._station = spacing * self._nearest_pass(points, *pose, self._station / spacing)
        if path is None:
            return None
        self._station = self._station_on(path.route, pose.x, pose.y, self._station)
        return ResampledTrajectory(path, self._station)

    def resampled(self, trajectory: Trajectory, pose: Pose) -> ResampledTrajectory:
        """For a bundled tracker that a team's code calls with a trajectory of its own."""
        if isinstance(trajectory, ResampledTrajectory):
            return trajectory
        if (followed := self.follow(checked_trajectory(trajectory), pose)) is None:
            raise ValueError("the trajectory has no points")
        return followed


def _same(old: Trajectory, new: Trajectory) -> bool:
    """A planner may give one long trajectory again and again."""
    if old.points.shape != new.points.shape or old.points[-1, 0] != new.points[-1, 0]:
        return False
    parts = [(t.points, t.speeds, t.closed, *(t.boundaries or (None, None))) for t in (old, new)]
    return all(map(np.array_equal, *parts))


@kernel
def station_on(route: Route, x: float, y: float, last_station: float) -> float:
    station = locate(route, x, y, last_station)[0]
    return station % (len(route.points) * route.spacing) if route.closed else station
