"""Many cars of one kind, stepped together. A single car is a fleet of one."""

from typing import NamedTuple

import numpy as np

from fsai_sim.support.clock import to_ticks
from fsai_sim.support.compiling import compiled_for, inline, kernel
from fsai_sim.support.geometry import Floats, Indices, Pose
from fsai_sim.vehicle.actuators import (
    Limits,
    limit_pedals,
    limit_steer,
    limits_of,
    requested_torque,
    torque_caps_of,
    turn_rack,
)
from fsai_sim.vehicle.model import VehicleModel, model_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.rows import (
    AXLE_TORQUE,
    BRAKE,
    FRONT_BRAKE,
    FRONT_TORQUE,
    GRIP_SCALE,
    MASS_SCALE,
    REAR_BRAKE,
    REAR_TORQUE,
    ROWS,
    STEER,
    STEER_REQUEST,
    THROTTLE,
    VX,
    YAW,
    X,
    Y,
)

_AXLE_ROWS = 4  # from FRONT_TORQUE to REAR_BRAKE


class Plant(NamedTuple):
    """A fleet in the form that kernels take. Each array has a column for each car."""

    model: VehicleModel
    limits: Limits
    torque_caps: Floats
    state: Floats
    commands: Floats  # three finite rows: steering angle, throttle, brake
    steer_queue: Floats
    # The four rows of torques and brakes: as they act, then as asked at each tick of their delay.
    # It has no rows for a car that answers at once.
    axle_queue: Floats
    tick: Indices  # one element, so that kernels can count
    split_queue: Floats  # as `axle_queue`, for what an axle's two wheels differ by


def plant_of(vehicle: Vehicle, size: int, model: VehicleModel | None = None) -> Plant:
    model = model_of(vehicle) if model is None else model
    state = np.zeros((ROWS + model.extra_rows, size))
    state[[GRIP_SCALE, MASS_SCALE]] = 1.0
    limits = limits_of(vehicle)
    state[STEER] = limits.steer_offset
    delay = max(limits.drive_delay, limits.brake_delay)
    is_slow = delay or limits.drive_lag or limits.brake_lag
    axle_queue = np.zeros((_AXLE_ROWS * (delay + 2) if is_slow else 0, size))
    return Plant(
        model,
        limits,
        torque_caps_of(vehicle),
        state,
        np.zeros((3, size)),
        np.zeros((to_ticks(vehicle.steering.delay_s) + 1, size)),
        axle_queue,
        np.zeros(1, np.intp),
        axle_queue.copy(),
    )


class Fleet:
    def __init__(self, vehicle: Vehicle, size: int, model: VehicleModel | None = None) -> None:
        self.plant = plant_of(vehicle, size, model)
        self._advance = compiled_for(advance, self.plant)

    @property
    def state(self) -> Floats:
        """A row for each quantity and a column for each car."""
        return self.plant.state

    def place(self, car: int, pose: Pose, speed: float = 0.0) -> None:
        x, y, yaw = map(float, pose)
        place_car(self.plant, car, x, y, yaw, float(speed))

    def step(self, commands: Floats) -> None:
        """Advance one tick. `commands` has three finite rows: steering angle, throttle, brake."""
        self.plant.commands[:] = commands
        self._advance(self.plant)

    def hold(self) -> None:
        """Advance one tick under the commands that are in the plant."""
        self._advance(self.plant)


@inline
def place_car(plant: Plant, i: int, x: float, y: float, yaw: float, speed: float) -> None:
    """Going straight, with its actuators at zero. It keeps its scales of grip and mass."""
    state = plant.state
    state[:GRIP_SCALE, i] = 0.0
    state[ROWS:, i] = 0.0
    plant.steer_queue[:, i] = 0.0
    plant.axle_queue[:, i] = 0.0
    plant.split_queue[:, i] = 0.0
    state[STEER, i] = plant.limits.steer_offset
    state[X, i], state[Y, i], state[YAW, i], state[VX, i] = x, y, yaw, speed
    plant.model.start_rolling(state, i)


@kernel
def advance(plant: Plant) -> None:
    """One tick, with the commands as they stand."""
    actuate(plant)
    move_on(plant)


@inline
def actuate(plant: Plant) -> None:
    """The first half of a tick: from the commands to the steering, torques and brakes."""
    _actuate(
        plant.limits,
        plant.torque_caps,
        plant.state,
        plant.steer_queue,
        plant.tick[0],
        plant.commands,
        plant.model.speed_row,
    )


@inline
def move_on(plant: Plant) -> None:
    if len(plant.axle_queue):
        respond(plant.limits, plant.state, FRONT_TORQUE, plant.axle_queue, plant.tick[0])
    plant.model.move_cars(plant.limits, plant.state)
    plant.tick[0] += 1


@inline
def respond(limits: Limits, state: Floats, first: int, queue: Floats, tick: int) -> None:
    """Two rows of torques from `first`, then two of brakes, follow late and slowly."""
    slots = len(queue) // _AXLE_ROWS - 1
    for row in range(_AXLE_ROWS):
        is_brake = FRONT_TORQUE + row >= FRONT_BRAKE
        delay = limits.brake_delay if is_brake else limits.drive_delay
        lag = limits.brake_lag if is_brake else limits.drive_lag
        newest = row + _AXLE_ROWS * (1 + tick % slots)
        due = row + _AXLE_ROWS * (1 + (tick + slots - delay) % slots)
        for i in range(state.shape[1]):
            queue[newest, i] = state[first + row, i]
            to_come = lag * (queue[row, i] - queue[due, i])
            acting = queue[due, i] + (to_come if abs(to_come) > 1e-9 else 0.0)  # so that it ends
            state[first + row, i] = queue[row, i] = acting


@kernel
def _actuate(
    limits: Limits,
    torque_caps: Floats,
    state: Floats,
    queue: Floats,
    tick: int,
    commands: Floats,
    speed_row: int,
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
        wheel_speed = state[speed_row, i] / limits.wheel_radius
        state[AXLE_TORQUE, i] = requested_torque(limits, state[THROTTLE, i], wheel_speed)
    for i in range(cars):  # the model never takes a car through zero: reverse starts it below
        starts_back = (state[VX, i] == 0.0) & (state[AXLE_TORQUE, i] < 0.0)
        state[VX, i] = -1e-12 if starts_back else state[VX, i]
    for row in range(len(torque_caps)):
        above, cap = torque_caps[row, 0] * limits.wheel_radius, torque_caps[row, 1]
        for i in range(cars):
            torque = state[AXLE_TORQUE, i]
            state[AXLE_TORQUE, i] = min(torque, cap) if state[speed_row, i] > above else torque
    for i in range(cars):
        state[FRONT_TORQUE, i] = state[AXLE_TORQUE, i] * limits.front_driven
        state[REAR_TORQUE, i] = state[AXLE_TORQUE, i] * limits.rear_driven
        state[FRONT_BRAKE, i] = state[REAR_BRAKE, i] = state[BRAKE, i]
