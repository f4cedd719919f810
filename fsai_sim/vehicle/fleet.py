"""Many cars of one kind, stepped together. A single car is a fleet of one."""

import numpy as np

from fsai_sim.clock import to_ticks
from fsai_sim.geometry import Floats
from fsai_sim.jit import compiled_for, kernel
from fsai_sim.vehicle.actuators import (
    Limits,
    limit_pedals,
    limit_steer,
    limits_of,
    requested_torque,
    torque_caps_of,
    turn_rack,
)
from fsai_sim.vehicle.bicycle import chassis_of, substeps_for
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


class Fleet:
    def __init__(self, vehicle: Vehicle, size: int) -> None:
        self._state = np.zeros((ROWS, size))
        self._state[[GRIP_SCALE, MASS_SCALE]] = 1.0
        self.chassis = chassis_of(vehicle)
        self.limits = limits_of(vehicle)
        self.substeps = substeps_for(vehicle)
        self._torque_caps = torque_caps_of(vehicle)
        self._steer_queue = np.zeros((to_ticks(vehicle.steering.delay_s) + 1, size))
        self._tick = 0
        self._commands = np.zeros((3, size))
        self._actuate = compiled_for(
            actuate,
            self.limits,
            self._torque_caps,
            self._state,
            self._steer_queue,
            0,
            self._commands,
        )
        self._move = compiled_for(move, self.chassis, self.limits, self._state, self.substeps)

    @property
    def state(self) -> Floats:
        """A row for each quantity and a column for each car. Write to it to place the cars."""
        return self._state

    def step(self, commands: Floats) -> None:
        """Advance one tick. `commands` has three finite rows: steering angle, throttle, brake."""
        self._commands[:] = commands
        self._actuate(
            self.limits,
            self._torque_caps,
            self._state,
            self._steer_queue,
            self._tick,
            self._commands,
        )
        self._move(self.chassis, self.limits, self._state, self.substeps)
        self._tick += 1


@kernel
def actuate(
    limits: Limits, torque_caps: Floats, state: Floats, queue: Floats, tick: int, commands: Floats
) -> None:
    cars = state.shape[1]
    newest, oldest = tick % len(queue), (tick + 1) % len(queue)
    for i in range(cars):
        state[STEER_REQUEST, i] = queue[newest, i] = limit_steer(limits, commands[0, i])
    for i in range(cars):
        state[STEER, i] = turn_rack(limits, state[STEER, i], queue[oldest, i])
    for i in range(cars):
        state[THROTTLE, i], state[BRAKE, i] = limit_pedals(commands[1, i], commands[2, i])
    for i in range(cars):
        wheel_speed = state[VX, i] / limits.wheel_radius
        state[AXLE_TORQUE, i] = requested_torque(limits, state[THROTTLE, i], wheel_speed)
    for row in range(len(torque_caps)):
        above, cap = torque_caps[row, 0] * limits.wheel_radius, torque_caps[row, 1]
        for i in range(cars):
            torque = state[AXLE_TORQUE, i]
            state[AXLE_TORQUE, i] = min(torque, cap) if state[VX, i] > above else torque
