"""The settings of the racing_line planner. One set serves every track."""

from typing import Annotated

from fsai_sim.inputs.briefing import Briefing
from fsai_sim.stack.registry import OUTSIDE_STAGE, STAGES
from fsai_sim.stack.tuning import ClearanceTuning, GripShare
from fsai_sim.stack.vehicle_limits import VehicleLimits, vehicle_limits_of
from fsai_sim.support.settings import within
from fsai_sim.vehicle.parameters import Vehicle

_BEYOND_TRACKER_M = 0.01  # so that the tracker is not always at its own limit
_TRACKING_ERROR_M = 0.3
_Margin = Annotated[float, within(0, 1)]


class RacingLineTuning(ClearanceTuning, frozen=True):
    grip_share: GripShare = 1.035
    # Each is kept in hand at a place until the car has held its line there.
    grip_margin: Annotated[float, within(0, 0.5)] = 0.03
    clearance_margin_m: _Margin = 0.08
    first_lap_share: GripShare = 0.9
    first_lap_margin_m: _Margin = 0.12
    # For a car whose wheels spin and lock: shares of the above, and of that when braking.
    wheel_slip_share: GripShare = 0.975
    wheel_lock_share: GripShare = 0.86
    # More clearance. None: none for a tracker with `keeps_to_boundaries`, and 0.3 m for others.
    tracking_error_m: _Margin | None = None

    def tracking_error_of(self, tracker: str | None) -> float:
        if self.tracking_error_m is not None:
            return self.tracking_error_m
        found = STAGES["tracker"].find(tracker) if tracker and tracker != OUTSIDE_STAGE else None
        return 0.0 if getattr(found, "keeps_to_boundaries", False) else _TRACKING_ERROR_M

    def line_clearance_for(self, briefing: Briefing, vehicle: Vehicle) -> float:
        tracking_m = _BEYOND_TRACKER_M + self.tracking_error_of(briefing.stages.tracker)
        return self.clearance_for(briefing, vehicle) + tracking_m

    def limits_of(self, vehicle: Vehicle, share: float) -> VehicleLimits:
        if vehicle.model != "four_wheel":
            return vehicle_limits_of(vehicle, share)
        car = vehicle_limits_of(vehicle, share * self.wheel_slip_share)
        return car._replace(braking_share=float(self.wheel_lock_share))
