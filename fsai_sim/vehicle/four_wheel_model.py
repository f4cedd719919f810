"""The four wheels' equations over many cars, behind the vehicle-model interface."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.actuators import Limits
from fsai_sim.vehicle.blocks import BLOCK, copy_in, copy_out, four, motion, one, store, three
from fsai_sim.vehicle.chassis import Chassis, Motion
from fsai_sim.vehicle.four_wheel import (
    Running,
    Wheel,
    load_axles,
    running_of,
    step_axle,
    step_body,
    wheel_direction,
)
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.single_track import fastest_rate
from fsai_sim.vehicle.single_track_model import SingleTrack, single_track_of

RIMS = rows.ROWS  # four rows in m/s: front left, front right, rear left, rear right
DRIVEN_SPEED = RIMS + 4  # of the faster driven axle's rims
# Each a row for the front and one for the rear: what the right wheel has more than half of the
# axle's torque (Nm), or more than the axle's brake (0..1), and the left wheel less.
TORQUE_SPLIT, BRAKE_SPLIT = RIMS + 5, RIMS + 7
TORQUE_REQUESTS = RIMS + 9  # four rows in Nm, which only a car with `drive.wheel_motors` has
_WHEELS = RIMS + 9  # in the block alone: four rows for each wheel, then each axle's force
_FRONT_LOADS, _REAR_LOADS = _WHEELS + 16, _WHEELS + 19
_MIN_SUBSTEPS = 3


class FourWheel(NamedTuple):
    settled: SingleTrack  # the same car, for predictions that take the wheels as settled
    gear: Running
    substeps: int
    extra_rows: int
    speed_row: int = DRIVEN_SPEED

    @inline
    def move_cars(self, limits: Limits, state: Floats) -> None:
        _move(self.settled.chassis, self.gear, limits, state, self.substeps)

    @inline
    def start_rolling(self, state: Floats, i: int) -> None:
        for row in range(RIMS, TORQUE_SPLIT):
            state[row, i] = state[rows.VX, i]

    @inline
    def wheel_speeds(
        self, vx: float, vy: float, yaw_rate: float, steer: float, extra: Sequence[float] | Floats
    ) -> tuple[float, float, float, float]:
        return extra[0], extra[1], extra[2], extra[3]

    @inline
    def predict_motion(
        self, limits: Limits, now: Motion, steer: float, push: float, grip: float, dt: float
    ) -> Motion:
        return self.settled.predict_motion(limits, now, steer, push, grip, dt)

    @inline
    def lateral_acceleration(
        self, limits: Limits, now: Motion, steer: float, push: float, grip: float
    ) -> float:
        return self.settled.lateral_acceleration(limits, now, steer, push, grip)


def four_wheel_of(vehicle: Vehicle) -> FourWheel:
    # Locked wheels resist yaw along their length too, which a single track has no lever for.
    ratio = vehicle.wheels.slip_stiffness_ratio
    rate = fastest_rate(vehicle) * (1 + ratio * (vehicle.wheel_track_m / vehicle.wheelbase_m) ** 2)
    substeps = max(math.ceil(rate * TICK_S / 1.2), _MIN_SUBSTEPS)  # Euler's method diverges past 2
    extra_rows = TORQUE_REQUESTS - RIMS + 4 * vehicle.drive.wheel_motors
    return FourWheel(single_track_of(vehicle), running_of(vehicle), substeps, extra_rows)


@kernel
def _move(car: Chassis, gear: Running, limits: Limits, state: Floats, substeps: int) -> None:
    dt = TICK_S / substeps
    block = np.empty((_REAR_LOADS + 3) * BLOCK)
    for first in range(0, state.shape[1], BLOCK):
        cars = min(BLOCK, state.shape[1] - first)
        copy_in(state, block, first, cars)
        for i in range(cars):
            _set_wheels(car, gear, limits, block, i)
        for _ in range(substeps):
            for i in range(cars):
                _step_front(car, gear, block, i, dt)
            for i in range(cars):
                _step_rear(car, gear, block, i, dt)
            for i in range(cars):
                _step_body(car, limits, block, i, dt)
        copy_out(block, state, first, cars, rows.X, rows.AY + 1)
        copy_out(block, state, first, cars, RIMS, TORQUE_SPLIT - RIMS)


@inline
def _set_wheels(car: Chassis, gear: Running, limits: Limits, block: Floats, i: int) -> None:
    cos, sin = cos_and_sin(one(block, rows.STEER, i))
    per_radius, braking = 1.0 / limits.wheel_radius, 0.5 * car.braking * car.mass
    drive, brake = 0.5 * one(block, rows.FRONT_TORQUE, i), one(block, rows.FRONT_BRAKE, i)
    more, harder = one(block, TORQUE_SPLIT, i), one(block, BRAKE_SPLIT, i)
    force = braking * car.front_braking
    left = (drive - more) * per_radius, (brake - harder) * force
    right = (drive + more) * per_radius, (brake + harder) * force
    store(block, _WHEELS, i, wheel_direction(gear, cos, sin, 1.0) + left)
    store(block, _WHEELS + 4, i, wheel_direction(gear, cos, sin, -1.0) + right)
    drive, brake = 0.5 * one(block, rows.REAR_TORQUE, i), one(block, rows.REAR_BRAKE, i)
    more, harder = one(block, TORQUE_SPLIT + 1, i), one(block, BRAKE_SPLIT + 1, i)
    force = braking - force
    store(block, _WHEELS + 8, i, (1.0, 0.0, (drive - more) * per_radius, (brake - harder) * force))
    store(block, _WHEELS + 12, i, (1.0, 0.0, (drive + more) * per_radius, (brake + harder) * force))


@inline
def _step_front(car: Chassis, gear: Running, block: Floats, i: int, dt: float) -> None:
    now, mass = motion(block, i), car.mass * one(block, rows.MASS_SCALE, i)
    axle = load_axles(car, gear, now, one(block, rows.GRIP_SCALE, i), mass)[0]
    wheels = Wheel(*four(block, _WHEELS, i)), Wheel(*four(block, _WHEELS + 4, i))
    rims = one(block, RIMS, i), one(block, RIMS + 1, i)
    stepped = step_axle(car.tyre, gear, car.rolling, axle, wheels, rims, _velocity(car, now), dt)
    store(block, RIMS, i, stepped[:2])
    store(block, _FRONT_LOADS, i, stepped[2:])


@inline
def _step_rear(car: Chassis, gear: Running, block: Floats, i: int, dt: float) -> None:
    now, mass = motion(block, i), car.mass * one(block, rows.MASS_SCALE, i)
    axle = load_axles(car, gear, now, one(block, rows.GRIP_SCALE, i), mass)[1]
    wheels = Wheel(*four(block, _WHEELS + 8, i)), Wheel(*four(block, _WHEELS + 12, i))
    rims, tyre = (one(block, RIMS + 2, i), one(block, RIMS + 3, i)), car.rear_tyre
    stepped = step_axle(tyre, gear, car.rolling, axle, wheels, rims, _velocity(car, now), dt)
    store(block, RIMS + 2, i, stepped[:2])
    store(block, _REAR_LOADS, i, stepped[2:])


@inline
def _velocity(car: Chassis, now: Motion) -> tuple[float, float, float]:
    return now.vx, now.vy + car.to_rear * now.yaw_rate, now.yaw_rate


@inline
def _step_body(car: Chassis, limits: Limits, block: Floats, i: int, dt: float) -> None:
    front, rear = three(block, _FRONT_LOADS, i), three(block, _REAR_LOADS, i)
    loads = front[0] + rear[0], front[1] + rear[1], front[2] + rear[2]
    rims, mass = four(block, RIMS, i), car.mass * one(block, rows.MASS_SCALE, i)
    turning = abs(rims[0]) + abs(rims[1]) + abs(rims[2]) + abs(rims[3])
    store(block, rows.X, i, step_body(car, motion(block, i), loads, mass, turning, dt))
    ahead = 0.5 * (rims[0] + rims[1]) * limits.front_driven
    behind = 0.5 * (rims[2] + rims[3]) * limits.rear_driven
    store(block, DRIVEN_SPEED, i, (ahead if abs(ahead) > abs(behind) else behind,))
