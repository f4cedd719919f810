"""Gives the quickest line: through the lane seen so far, and once that closes, round the lap."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.stack.boundaries import Boundaries, boundaries_of
from fsai_sim.stack.inputs import Briefing, Observation
from fsai_sim.stack.lap_counter import RaceLaps
from fsai_sim.stack.planning.corridor import lane_on_map
from fsai_sim.stack.planning.lane_finder import LaneFinder, along, landmarks_of
from fsai_sim.stack.planning.line_ahead import LineAhead
from fsai_sim.stack.planning.minimum_time import Planning, finish, plan_line
from fsai_sim.stack.protocols import Estimate, Explanation, Trajectory
from fsai_sim.stack.registry import OUTSIDE_STAGE, STAGES
from fsai_sim.stack.speed_profile import Line, speed_profile
from fsai_sim.stack.tuning import ClearanceTuning, GripShare, StackTuning, own_tuning
from fsai_sim.stack.vehicle_limits import vehicle_limits_of
from fsai_sim.support.geometry import lengths
from fsai_sim.support.settings import within
from fsai_sim.track.lane import Lane, Route
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle

_LINE_CLEARANCE_M = 0.04  # more than the tracker's, so that it is not always at its limit
_TRACKING_ERROR_M = 0.3
_STOP_WITHIN_M = 23.0  # for the rear axle; the rules give the nose 30
_SURE_SIGHTINGS = 5
_SKIDPAD_SEEN_M = 132.0  # into the first lap of the second circle
_ON_MAP_M, _ON_MAP_SHARE = 0.3, 0.75  # a SLAM that forgets has no lap to race on
_CHECK_MAP_S, _MOVED_M = 1.0, 0.08
_ROUGH_SIGHTINGS = 3
_REPLAN_GRIP, _REPLAN_RAD = 0.015, 0.005
_JOIN_M, _JOIN_MPS, _JOIN_WITHIN_S = 0.2, 0.3, 4.0


class RacingLineTuning(ClearanceTuning, frozen=True):
    grip_share: GripShare = 0.96
    first_lap_share: GripShare = 0.9
    first_lap_clearance_m: Annotated[float, within(0, 1)] = 0.08  # more, on a lane that is new
    # More clearance. None: none for a tracker with `keeps_to_boundaries`, and 0.3 m for others.
    tracking_error_m: Annotated[float, within(0, 1)] | None = None

    def tracking_error_of(self, tracker: str | None) -> float:
        if self.tracking_error_m is not None:
            return self.tracking_error_m
        found = STAGES["tracker"].find(tracker) if tracker and tracker != OUTSIDE_STAGE else None
        return 0.0 if getattr(found, "keeps_to_boundaries", False) else _TRACKING_ERROR_M


def line_for(
    track: Track, vehicle: Vehicle, tuning: Mapping[str, Any], tracker: str | None = "mpc"
) -> Line:
    own, route = own_tuning(tuning, RacingLineTuning), track.lane.route
    car = vehicle_limits_of(own_tuning(tuning, StackTuning).assume(vehicle), own.grip_share)
    boundaries = boundaries_of(route, track.cones.positions, track.cones.colours)
    clearance_m = own.clearance_m + _LINE_CLEARANCE_M + own.tracking_error_of(tracker)
    return finish(plan_line(car, route, boundaries, clearance_m))


class RacingLinePlanner:
    Tuning = RacingLineTuning

    def reset(self, briefing: Briefing) -> None:
        tuning = self._tuning = own_tuning(briefing.tuning, RacingLineTuning)
        self._briefing, self._laps = briefing, RaceLaps(briefing)
        self._adopt(briefing.vehicle)
        tracker = briefing.stages.tracker
        self._clearance_m = (
            tuning.clearance_for(briefing) + _LINE_CLEARANCE_M + tuning.tracking_error_of(tracker)
        )
        self._planning: Planning | None = None
        self._lane: Lane | None = None
        self._line: Line | None = None
        self._unsent: Line | None = None
        self._finder: LaneFinder | None = None
        self._ahead = LineAhead()
        self._planned_for = self._line_for = briefing.vehicle
        self._checked_at, self._ready_at = 0.0, math.inf
        self._can_stop, self._is_on_line = False, bool(briefing.known_track)
        if track := briefing.known_track:
            self._lane = track.lane
            self._line = self._unsent = line_for(track, briefing.vehicle, briefing.tuning, tracker)
            return
        self._finder = LaneFinder(briefing, whole_track=True)
        # A rehearsal compiles the optimiser while the car is not waiting for it.
        left = np.column_stack([np.arange(0.0, 10), np.full(10, 2.0)])
        route = Lane(left, left * (1, -1), False).route
        finish(plan_line(self._car, route, boundaries_of(route, left, np.zeros(10, np.uint8)), 0.0))

    def step(self, observation: Observation, estimate: Estimate) -> Trajectory | None:
        self._laps.update(observation, estimate)
        if estimate.vehicle and estimate.vehicle is not self._vehicle:
            self._adopt(estimate.vehicle)
        if self._lane and not self._planning:
            self._review(self._lane, observation.time_s, estimate)
        self._optimise(observation.time_s)
        if self._line and not self._is_on_line:
            self._is_on_line = self._can_join(self._line, observation.time_s, estimate)
        if self._finder and not self._is_on_line:
            return self._explore(self._finder, observation, estimate)
        self._prepare_to_stop()
        if (line := self._unsent) is None:
            return None
        self._unsent, route, grip = None, line.route, self._line_for.grip_mps2
        return Trajectory(route.points, line.speeds, route.closed, (route.left, route.right), grip)

    @property
    def explanation(self) -> Explanation:
        doing = "racing" if self._is_on_line else "exploring"
        return Explanation(f"{doing}, laps counted: {self._laps.counter.laps_done}", {})

    def _adopt(self, vehicle: Vehicle) -> None:
        self._vehicle, self._car = vehicle, vehicle_limits_of(vehicle, self._tuning.grip_share)

    def _explore(
        self, finder: LaneFinder, observation: Observation, estimate: Estimate
    ) -> Trajectory | None:
        if self._laps.driven_m > _SKIDPAD_SEEN_M and self._briefing.mission == "skidpad":
            return None
        if (route := finder.update(observation, estimate)) is None:
            return None
        if finder.event_lane:
            if self._briefing.mission == "skidpad" and not self._lane:
                self._begin_planning(finder.event_lane, estimate)
            return along(route)
        if not self._lane and (
            lap := finder.corridor.whole_lap(estimate.odometry.pose, landmarks_of(estimate))
        ):
            gaps = KDTree(estimate.cones.positions).query(np.vstack([lap.left, lap.right]))[0]
            if np.mean(gaps < _ON_MAP_M) > _ON_MAP_SHARE:
                self._begin_planning(lap, estimate)
        car = self._car._replace(grip_share=self._tuning.first_lap_share)
        clearance_m = self._clearance_m + self._tuning.first_lap_clearance_m
        boundaries = _boundaries_on(route, estimate, _ROUGH_SIGHTINGS)
        if line := self._ahead.plan(car, route, boundaries, clearance_m, estimate.odometry):
            return Trajectory(*line, False, (route.left, route.right), self._vehicle.grip_mps2)
        return along(route)

    def _can_join(self, line: Line, time_s: float, estimate: Estimate) -> bool:
        """Where the two lines meet, so that the car need not swerve."""
        if not line.route.closed or time_s > self._ready_at + _JOIN_WITHIN_S:
            return True
        (x, y, yaw), vx, vy, _ = estimate.odometry
        nearest = int(np.argmin(lengths(line.route.points - (x, y))))
        heading, (dx, dy) = line.headings[nearest], (x, y) - line.route.points[nearest]
        off = math.cos(heading) * dy - math.sin(heading) * dx
        drift = vx * math.sin(yaw - heading) + vy
        return bool(abs(off) + abs(drift) / 2 < _JOIN_M and vx < line.speeds[nearest] + _JOIN_MPS)

    def _review(self, lane: Lane, time_s: float, estimate: Estimate) -> None:
        """The car may prove other than planned for, and a SLAM may go on moving its cones."""
        if time_s < self._checked_at + _CHECK_MAP_S:
            return
        self._checked_at, is_stale = time_s, _differ(self._vehicle, self._planned_for)
        if self._finder and lane.closed:
            moved = lane_on_map(lane, estimate.cones.positions)
            shifts = lengths(np.vstack([moved.left - lane.left, moved.right - lane.right]))
            if np.quantile(shifts, 0.9) > _MOVED_M:
                lane, is_stale = moved, True
        if is_stale:
            self._begin_planning(lane, estimate)

    def _begin_planning(self, lane: Lane, estimate: Estimate) -> None:
        self._lane, self._planned_for = lane, self._vehicle
        boundaries = _boundaries_on(lane.route, estimate, _SURE_SIGHTINGS)
        self._planning = plan_line(self._car, lane.route, boundaries, self._clearance_m)

    def _optimise(self, time_s: float) -> None:
        """One small piece a step."""
        try:
            if self._planning:
                next(self._planning)
        except StopIteration as done:
            self._line = self._unsent = done.value
            self._line_for, self._ready_at = self._planned_for, min(self._ready_at, time_s)
            self._planning, self._can_stop = None, False

    def _prepare_to_stop(self) -> None:
        """On the last lap, once past the place: speeds from which the car can stop in time."""
        line, laps = self._line, self._laps.counter
        is_due = laps.crossings == self._briefing.laps and laps.since_line_m > _STOP_WITHIN_M + 5
        if self._can_stop or not (line and line.route.closed and is_due):
            return
        route = line.route
        count, room = len(route.points), round(_STOP_WITHIN_M / route.spacing)
        stop_at = (int(np.argmin(lengths(route.points - laps.line[:2]))) + room) % count
        caps = np.where(np.arange(count) == stop_at, 0.0, math.inf)
        limits = speed_profile(self._car, line.curvatures, route.spacing, True, caps, False)
        near = (stop_at - np.arange(count)) % count < 2 * room
        speeds = np.where(near, np.minimum(line.speeds, limits), line.speeds)
        self._unsent, self._can_stop = line._replace(speeds=speeds), True


def _boundaries_on(route: Route, estimate: Estimate, least_sightings: int) -> Boundaries:
    cones, sightings = estimate.cones, estimate.sightings
    sure = slice(None) if sightings is None else sightings >= least_sightings
    return boundaries_of(route, cones.positions[sure], cones.colours[sure])


def _differ(car: Vehicle, other: Vehicle) -> bool:
    tyres, (own, others) = (
        zip(car.axle_tyres, other.axle_tyres, strict=True),
        (each.steering for each in (car, other)),
    )
    lock = abs(own.gain - others.gain) * own.max_deg + abs(own.offset_deg - others.offset_deg)
    return (
        any(abs(math.log(a.D / b.D)) > _REPLAN_GRIP for a, b in tyres)
        or math.radians(lock) > _REPLAN_RAD
        or car.model != other.model
    )
