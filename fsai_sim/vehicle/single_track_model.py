"""The single track's equations, behind the vehicle-model interface."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.actuators import Limits
from fsai_sim.vehicle.chassis import Chassis, Motion, chassis_of, load_transfer_of
from fsai_sim.vehicle.integrator import move
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.rows import VX
from fsai_sim.vehicle.single_track import (
    Actuation,
    Axles,
    blend,
    cog_velocity,
    load_axles,
    rates,
    substeps_for,
)
from fsai_sim.vehicle.tyres import MIN_ROLLING_MPS

_MAX_EULER_STEP_TIMES_RATE = 1.2


class SingleTrack(NamedTuple):
    chassis: Chassis
    substeps: int
    stiffness: float  # share of the peak force for each radian of slip
    wheelbase: float
    half_track: float
    transfer: float  # as `load_transfer_of`, for predicting a car whose wheels slip; or else 0
    extra_rows: int = 0
    speed_row: int = VX

    @inline
    def move_cars(self, limits: Limits, state: Floats) -> None:
        move(self.chassis, limits, state, self.substeps)

    @inline
    def start_rolling(self, state: Floats, i: int) -> None:
        """Its wheels have no state."""

    @inline
    def wheel_speeds(
        self, vx: float, vy: float, yaw_rate: float, steer: float, extra: Sequence[float] | Floats
    ) -> tuple[float, float, float, float]:
        """The wheels roll without slip."""
        spread, cos = self.half_track * yaw_rate, math.cos(steer)
        front = vx * cos + (vy + self.wheelbase * yaw_rate) * math.sin(steer)
        return front - spread * cos, front + spread * cos, vx - spread, vx + spread

    @inline
    def predict_motion(
        self, limits: Limits, now: Motion, steer: float, push: float, grip: float, dt: float
    ) -> Motion:
        chassis = self.chassis
        axles = _axles_under(self, limits, now, steer, push, grip)
        u, v, r = cog_velocity(chassis, now)
        du, dv, dr = rates(chassis, axles, u, v, r)
        # A mode too fast for Euler's method is slowed, which keeps its steady state.
        damping = (axles.front_limit + axles.rear_limit) * self.stiffness / max(u, MIN_ROLLING_MPS)
        lever = max(chassis.to_front, chassis.to_rear)
        sideways = min(dt, _MAX_EULER_STEP_TIMES_RATE / (damping * axles.per_mass))
        turning = min(dt, _MAX_EULER_STEP_TIMES_RATE / (damping * lever**2 * axles.per_inertia))
        return blend(chassis, axles, now, (u + dt * du, v + sideways * dv, r + turning * dr), dt)

    @inline
    def lateral_acceleration(
        self, limits: Limits, now: Motion, steer: float, push: float, grip: float
    ) -> float:
        axles = _axles_under(self, limits, now, steer, push, grip)
        u, v, r = cog_velocity(self.chassis, now)
        return rates(self.chassis, axles, u, v, r)[1] + r * u


def single_track_of(vehicle: Vehicle) -> SingleTrack:
    return SingleTrack(
        chassis_of(vehicle),
        substeps_for(vehicle),
        float(max(tyre.B * tyre.C for tyre in vehicle.axle_tyres)),
        float(vehicle.wheelbase_m),
        vehicle.wheel_track_m / 2,
        load_transfer_of(vehicle),
    )


@inline
def _axles_under(
    model: SingleTrack, limits: Limits, now: Motion, steer: float, push: float, grip: float
) -> Axles:
    chassis = model.chassis
    drive = max(push, 0.0) * chassis.mass / (limits.front_driven + limits.rear_driven)
    brake = max(-push, 0.0) / chassis.braking
    inputs = Actuation(
        steer, drive * limits.front_driven, drive * limits.rear_driven, brake, brake, grip, 1.0
    )
    axles = load_axles(chassis, now, inputs)
    if not model.transfer:
        return axles
    moved = min(max(now.vx * now.yaw_rate * model.transfer, -0.45), 0.45)
    # The outer front wheel drags more than the inner: as if some of its force acted at the rear.
    understeer = 2 * moved * steer * model.half_track / model.wheelbase
    front = _spare(axles.front_push / axles.front_limit, moved) * (1 - understeer)
    rear = _spare(axles.rear_push / axles.rear_limit, moved) * (1 + understeer)
    return Axles(*axles[:8], front, rear)


@inline
def _spare(used: float, moved: float) -> float:
    """Each wheel's friction ellipse, as a series: both take half of the push, at unequal loads."""
    total = 0.0
    for load in (0.5 - moved, 0.5 + moved):
        squared = (0.5 * used / load) ** 2
        total += load * max(1 - squared * (0.5 + 0.25 * squared), 0.1)
    return total
