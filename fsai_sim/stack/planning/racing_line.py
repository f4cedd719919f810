"""Gives the quickest line: through the lane seen so far, and once that closes, round the lap."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.boundaries import boundaries_of
from fsai_sim.stack.lap_counter import RaceLaps
from fsai_sim.stack.planning.lane_agreement import agreed_part
from fsai_sim.stack.planning.lane_finder import LaneFinder, along, landmarks_of
from fsai_sim.stack.planning.lap_line import LapLine, boundaries_on
from fsai_sim.stack.planning.line_ahead import LineAhead
from fsai_sim.stack.planning.line_tuning import RacingLineTuning
from fsai_sim.stack.planning.minimum_time import finish, plan_line
from fsai_sim.stack.protocols import Estimate, Explanation, Trajectory
from fsai_sim.stack.speed_profile import Line, speed_profile
from fsai_sim.stack.tuning import StackTuning, own_tuning
from fsai_sim.support.geometry import lengths
from fsai_sim.track.lane import Lane, Route
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle

_STOP_WITHIN_M = 26.0  # for the rear axle; the rules give the nose 30
_ROUGH_SIGHTINGS = 3
_FRAMES_KEPT = 3  # for which the last line serves, when a lane is suddenly too short for one
_SKIDPAD_SEEN_M = 132.0  # into the first lap of the second circle
_ON_MAP_M, _ON_MAP_SHARE = 0.3, 0.75  # a SLAM that forgets has no lap to race on
_JOINED_M, _JOINED_MPS, _JOINING_M, _JOINING_S = 0.12, 0.3, 30.0, 8.0


def line_for(
    track: Track, vehicle: Vehicle, tuning: Mapping[str, Any], tracker: str | None = "mpc"
) -> Line:
    own, route = own_tuning(tuning, RacingLineTuning), track.lane.route
    vehicle = own_tuning(tuning, StackTuning).assume(vehicle)
    car = own.limits_of(vehicle, min(own.grip_share, 1.0) * (1 - own.grip_margin))
    boundaries = boundaries_of(route, track.cones.positions, track.cones.colours)
    clearance_m = own.clearance_m + own.clearance_margin_m + own.tracking_error_of(tracker)
    return finish(plan_line(car, route, boundaries, clearance_m))


class RacingLinePlanner:
    Tuning = RacingLineTuning

    def reset(self, briefing: Briefing) -> None:
        self._tuning = own_tuning(briefing.tuning, RacingLineTuning)
        self._briefing, self._laps = briefing, RaceLaps(briefing)
        self._adopt(briefing.vehicle)
        self._lap: LapLine | None = None
        self._sent: tuple[Line, bool] | None = None
        self._finder = None if briefing.known_track else LaneFinder(briefing, whole_track=True)
        self._ahead, self._joining_s = LineAhead(), 0.0
        self._is_on_line, self._joining_at = not self._finder, -1
        self._frames_left = 0
        self._last_lane: Route | None = None
        # A rehearsal compiles the optimiser while the car is not waiting for it.
        left = np.column_stack([np.arange(0.0, 10), np.full(10, 2.0)])
        route = Lane(left, left * (1, -1), False).route
        finish(plan_line(self._car, route, boundaries_of(route, left, np.zeros(10, np.uint8)), 0.0))

    def step(self, observation: Observation, estimate: Estimate) -> Trajectory | None:
        self._laps.update(observation, estimate)
        if estimate.vehicle and estimate.vehicle is not self._vehicle:
            self._adopt(estimate.vehicle)
        if not self._lap and (track := self._briefing.known_track):
            self._begin(track.lane, estimate).finish_planning()
        if lap := self._lap:
            lap.step(observation.time_s, estimate, self._vehicle, self._is_on_line)
            if lap.line:
                joining = None if self._is_on_line else self._join(lap, lap.line, estimate)
                return self._whole(lap.line, lap.vehicle) if self._is_on_line else joining
        return self._explore(self._finder, observation, estimate) if self._finder else None

    @property
    def explanation(self) -> Explanation:
        doing = "racing" if self._is_on_line else "exploring"
        return Explanation(f"{doing}, laps counted: {self._laps.counter.laps_done}", {})

    def _adopt(self, vehicle: Vehicle) -> None:
        self._vehicle, tuning = vehicle, self._tuning
        self._car = tuning.limits_of(vehicle, tuning.first_lap_share)
        self._clearance_m = tuning.line_clearance_for(self._briefing, vehicle)

    def _begin(self, lane: Lane, estimate: Estimate) -> LapLine:
        self._lap = LapLine(lane, estimate, self._vehicle, self._tuning, self._briefing)
        return self._lap

    def _explore(
        self, finder: LaneFinder, observation: Observation, estimate: Estimate
    ) -> Trajectory | None:
        if self._laps.driven_m > _SKIDPAD_SEEN_M and self._briefing.mission == "skidpad":
            return None
        if (route := finder.update(observation, estimate)) is None:
            return None
        if finder.event_lane:
            if self._briefing.mission == "skidpad" and not self._lap:
                self._begin(finder.event_lane, estimate)
            return along(route)
        pose = estimate.odometry.pose
        if not self._lap and (lap := finder.corridor.whole_lap(pose, landmarks_of(estimate))):
            gaps = KDTree(estimate.cones.positions).query(np.vstack([lap.left, lap.right]))[0]
            if np.mean(gaps < _ON_MAP_M) > _ON_MAP_SHARE:
                self._begin(lap, estimate)
        route, self._last_lane = agreed_part(route, self._last_lane or route, pose), route
        clearance_m = self._clearance_m + self._tuning.first_lap_margin_m
        boundaries = boundaries_on(route, estimate, _ROUGH_SIGHTINGS)
        if line := self._ahead.plan(self._car, route, boundaries, clearance_m, estimate.odometry):
            self._frames_left = _FRAMES_KEPT
            return Trajectory(*line, False, (route.left, route.right), self._vehicle.grip_mps2)
        self._frames_left -= 1
        return None if self._frames_left >= 0 else along(route)

    def _join(self, lap: LapLine, line: Line, estimate: Estimate) -> Trajectory | None:
        """From the first lap's line onto the whole one, without a swerve."""
        route, ((x, y, yaw), vx, vy, _) = line.route, estimate.odometry
        nearest = int(np.argmin(lengths(route.points - (x, y))))
        heading, (dx, dy) = line.headings[nearest], (x, y) - route.points[nearest]
        off = abs(math.cos(heading) * dy - math.sin(heading) * dx)
        off += abs(vx * math.sin(yaw - heading) + vy) / 3
        is_near = off < _JOINED_M and vx < line.speeds[nearest] + _JOINED_MPS
        self._joining_s += self._briefing.period_s
        self._is_on_line = bool(is_near or self._joining_s > _JOINING_S or not route.closed)
        if self._is_on_line or nearest // 2 == self._joining_at:
            return None
        self._joining_at, count = nearest // 2, len(route.points)
        rows = (nearest + np.arange(-8, min(round(_JOINING_M / route.spacing), count // 2))) % count
        window = route._replace(
            points=route.points[rows], closed=False, gate_at=route.gate_at[rows]
        )
        tuning = self._tuning
        clearance_m = self._clearance_m + tuning.clearance_margin_m
        car = tuning.limits_of(self._vehicle, tuning.grip_share * (1 - tuning.grip_margin))
        onto = lap.boundaries, clearance_m, estimate.odometry, line.speeds[rows[-1]]
        ahead = self._ahead.plan(car, window, *onto)
        gates = np.arange(route.gate_at[rows[0]] - 2, route.gate_at[rows[0]] + 60) % len(route.left)
        sides = route.left[gates[: len(route.left) - 1]], route.right[gates[: len(route.left) - 1]]
        return ahead and Trajectory(*ahead, False, sides, self._vehicle.grip_mps2)

    def _whole(self, line: Line, vehicle: Vehicle) -> Trajectory | None:
        """On the last lap, once past the place, its speeds let the car stop in time."""
        laps, route = self._laps.counter, line.route
        must_stop = route.closed and (
            laps.crossings > self._briefing.laps
            or (laps.crossings == self._briefing.laps and laps.since_line_m > _STOP_WITHIN_M + 5)
        )
        if self._sent and self._sent[0] is line and self._sent[1] == must_stop:
            return None
        self._sent, speeds = (line, must_stop), line.speeds
        if must_stop:
            count, room = len(route.points), round(_STOP_WITHIN_M / route.spacing)
            stop_at = (int(np.argmin(lengths(route.points - laps.line[:2]))) + room) % count
            caps = np.where(np.arange(count) == stop_at, 0.0, math.inf)
            limits = speed_profile(self._car, line.curvatures, route.spacing, True, caps, False)
            near = (stop_at - np.arange(count)) % count < 2 * room
            # Only the braking counts: the line's own speeds allow for the corners.
            free = speed_profile(
                self._car, line.curvatures, route.spacing, True, caps + math.inf, False
            )
            speeds = np.where(near & (limits < free), np.minimum(speeds, limits), speeds)
        sides = route.left, route.right
        return Trajectory(route.points, speeds, route.closed, sides, vehicle.grip_mps2)
