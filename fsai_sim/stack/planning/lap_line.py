"""The racing line of a whole lane, planned again as the car, the margins and the map change."""

import math

import numpy as np

from fsai_sim.inputs.briefing import Briefing
from fsai_sim.stack.boundaries import Boundaries, boundaries_of, sure_cones
from fsai_sim.stack.planning.corridor import lane_on_map
from fsai_sim.stack.planning.line_tuning import RacingLineTuning
from fsai_sim.stack.planning.margins import Margins
from fsai_sim.stack.planning.minimum_time import Planning, finish, plan_line
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.speed_profile import Line
from fsai_sim.support.geometry import lengths
from fsai_sim.track.lane import Lane, Route
from fsai_sim.vehicle.parameters import Vehicle

_SURE_SIGHTINGS = 5
_REVIEW_S, _MOVED_M = 1.0, 0.015
_OTHER_GRIP, _OTHER_LOCK_DEG, _OTHER_MARGINS_M = 0.012, 0.3, 0.8


def boundaries_on(route: Route, estimate: Estimate, least_sightings: int) -> Boundaries:
    return boundaries_of(route, *sure_cones(estimate, least_sightings))


class LapLine:
    """`line` is None until the first plan is done. It is for `vehicle`, within `boundaries`."""

    def __init__(
        self,
        lane: Lane,
        estimate: Estimate,
        vehicle: Vehicle,
        tuning: RacingLineTuning,
        briefing: Briefing,
    ) -> None:
        self.line: Line | None = None
        self._planning: Planning | None = None
        self._last: Planning | None = None
        self.vehicle = vehicle
        self._lane, self._follows_map = lane, lane.closed and not briefing.known_track
        self._tuning, self._briefing = tuning, briefing
        self._margins = Margins(lane.route, tuning.grip_margin)
        self._reviewed_s = self._unplanned_m = 0.0
        self._begin(vehicle, estimate)

    def finish_planning(self) -> None:
        if self._planning:
            self.line, self._planning = finish(self._planning), None

    def step(self, time_s: float, estimate: Estimate, vehicle: Vehicle, is_on_line: bool) -> None:
        """Does one small piece of any planning."""
        if self.line and is_on_line and self._lane.closed:
            self._margins.observe(self.line, estimate.odometry)
        if self._planning:
            try:
                next(self._planning)
            except StopIteration as done:
                self.line, self.vehicle, self._planning = done.value, self._planned_for, None
        elif time_s > self._reviewed_s + _REVIEW_S:
            self._reviewed_s = time_s
            self._unplanned_m += self._margins.judge()
            is_stale = self._unplanned_m > _OTHER_MARGINS_M or _differ(vehicle, self.vehicle)
            if (self._follows_map and self._move_lane(estimate)) or is_stale:
                self._begin(vehicle, estimate)

    def _move_lane(self, estimate: Estimate) -> bool:
        """A SLAM may go on moving its cones after the loop has closed."""
        lane, moved = self._lane, lane_on_map(self._lane, estimate.cones.positions)
        shifts = lengths(np.vstack([moved.left - lane.left, moved.right - lane.right]))
        if has_moved := bool(np.quantile(shifts, 0.9) > _MOVED_M):
            self._lane = moved
        return has_moved

    def _begin(self, vehicle: Vehicle, estimate: Estimate) -> None:
        route = self._lane.route
        grips, spare = self._margins.along(route)
        self.boundaries = boundaries_on(route, estimate, _SURE_SIGHTINGS)
        self._planned_for, self._unplanned_m = vehicle, 0.0
        tuning = self._tuning
        clearances = (
            tuning.line_clearance_for(self._briefing, vehicle) + tuning.clearance_margin_m * spare
        )
        car = tuning.limits_of(vehicle, tuning.grip_share)
        self._planning = plan_line(car, route, self.boundaries, clearances, grips, self._last)
        self._last = self._planning


def _differ(car: Vehicle, other: Vehicle) -> bool:
    own, others = car.steering, other.steering
    lock = abs(own.gain - others.gain) * own.max_deg + abs(own.offset_deg - others.offset_deg)
    grips = (math.log(a.D / b.D) for a, b in zip(car.axle_tyres, other.axle_tyres, strict=True))
    is_other_kind = (car.model, own.rate_rad_per_s) != (other.model, others.rate_rad_per_s)
    return max(map(abs, grips)) > _OTHER_GRIP or lock > _OTHER_LOCK_DEG or is_other_kind
