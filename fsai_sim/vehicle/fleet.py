"""Many cars of one kind, stepped together. A single car is a fleet of one."""

from typing import NamedTuple

import numpy as np

from fsai_sim.support.clock import to_ticks
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.vehicle.actuators import (
    Limits,
    limit_pedals,
    limit_steer,
    limits_of,
    requested_torque,
    torque_caps_of,
    turn_rack,
)
from fsai_sim.vehicle.bicycle import Chassis, chassis_of, substeps_for
from fsai_sim.vehicle.integrator import move
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.rows import (
    AXLE_TORQUE,
    BRAKE,
    GRIP_SCALE,
    MASS_SCALE,
    ROWS,
    STEER,
    STEER_REQUEST,
    THROTTLE,
    VX,
)


class Plant(NamedTuple):
    """A fleet in the form that kernels take. Each array has a column for each car."""

    chassis: Chassis
    limits: Limits
    substeps: int
    torque_caps: Floats
    state: Floats
    commands: Floats  # three finite rows: steering angle, throttle, brake
    steer_queue: Floats
    tick: Indices  # one element, so that kernels can count


def plant_of(vehicle: Vehicle, size: int) -> Plant:
    state = np.zeros((ROWS, size))
    state[[GRIP_SCALE, MASS_SCALE]] = 1.0
    return Plant(
        chassis_of(vehicle),
        limits_of(vehicle),
        substeps_for(vehicle),
        torque_caps_of(vehicle),
        state,
        np.zeros((3, size)),
        np.zeros((to_ticks(vehicle.steering.delay_s) + 1, size)),
        np.zeros(1, np.intp),
    )


class Fleet:
    def __init__(self, vehicle: Vehicle, size: int) -> None:
        self.plant = plant_of(vehicle, size)
        self._advance = compiled_for(advance, self.plant)

    @property
    def state(self) -> Floats:
        """A row for each quantity and a column for each car. Write to it to place the cars."""
        return self.plant.state

    def step(self, commands: Floats) -> None:
        """Advance one tick. `commands` has three finite rows: steering angle, throttle, brake."""
        self.plant.commands[:] = commands
        self._advance(self.plant)


@kernel
def advance(plant: Plant) -> None:
    """One tick, with the commands as they stand."""
    _actuate(
        plant.limits,
        plant.torque_caps,
        plant.state,
        plant.steer_queue,
        plant.tick[0],
        plant.commands,
    )
    move(plant.chassis, plant.limits, plant.state, plant.substeps)
    plant.tick[0] += 1


@kernel
def _actuate(
    limits: Limits, torque_caps: Floats, state: Floats, queue: Floats, tick: int, commands: Floats
) -> None:
    cars = state.shape[1]
    newest, oldest = tick % len(queue), (tick + 1) % len(queue)
    for i in range(cars):
        state[STEER_REQUEST, i] = queue[newest, i] = limit_steer(limits, commands[0, i])
    for i in range(cars):
        state[STEER, i] = turn_rack(limits, state[STEER, i], queue[oldest, i])
    for i in range(cars):
        state[THROTTLE, i], state[BRAKE, i] = limit_pedals(limits, commands[1, i], commands[2, i])
    for i in range(cars):
        wheel_speed = state[VX, i] / limits.wheel_radius
        state[AXLE_TORQUE, i] = requested_torque(limits, state[THROTTLE, i], wheel_speed)
    for i in range(cars):  # the model never takes a car through zero: reverse starts it below
        starts_back = (state[VX, i] == 0.0) & (state[AXLE_TORQUE, i] < 0.0)
        state[VX, i] = -1e-12 if starts_back else state[VX, i]
    for row in range(len(torque_caps)):
        above, cap = torque_caps[row, 0] * limits.wheel_radius, torque_caps[row, 1]
        for i in range(cars):
            torque = state[AXLE_TORQUE, i]
            state[AXLE_TORQUE, i] = min(torque, cap) if state[VX, i] > above else torque
