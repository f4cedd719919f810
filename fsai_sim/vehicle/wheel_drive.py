"""Four-wheel cars with a motor and a brake for each wheel, as for torque vectoring or ABS."""

import numpy as np

from fsai_sim.support.compiling import inline
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.actuators import Limits
from fsai_sim.vehicle.fleet import Fleet, Plant, actuate, move_on, respond
from fsai_sim.vehicle.four_wheel_model import (
    BRAKE_SPLIT,
    RIMS,
    TORQUE_REQUESTS,
    TORQUE_SPLIT,
    FourWheel,
)

FADING_MPS = 3.0  # below this rim speed a motor's braking fades, so that it never reverses the car
Torques = tuple[float, float, float, float]


def step_by_wheel(fleet: Fleet, steering: Floats, torques_nm: Floats, brakes: Floats) -> None:
    """One tick. `torques_nm` and `brakes` (0..1) have a row for each wheel: FL, FR, RL, RR.

    A wheel gets at most half of its axle's torque, either way.
    """
    plant, state = fleet.plant, fleet.state
    if not isinstance(plant.model, FourWheel):
        raise InputError("vehicle.model: only four_wheel can be driven wheel by wheel")
    plant.commands[0], plant.commands[1:] = steering, [[1.0], [0.0]]
    actuate(plant)  # full throttle leaves the caps in the torques' rows
    most = np.repeat(state[rows.FRONT_TORQUE : rows.REAR_TORQUE + 1] / 2, 2, axis=0)
    torques, brakes = np.clip(torques_nm, -most, most), np.clip(brakes, 0.0, 1.0)
    state[rows.FRONT_TORQUE : rows.REAR_TORQUE + 1] = torques[1::2] + torques[::2]
    state[rows.FRONT_BRAKE : rows.REAR_BRAKE + 1] = (brakes[1::2] + brakes[::2]) / 2
    state[TORQUE_SPLIT : TORQUE_SPLIT + 2] = (torques[1::2] - torques[::2]) / 2
    state[BRAKE_SPLIT : BRAKE_SPLIT + 2] = (brakes[1::2] - brakes[::2]) / 2
    _move_on_by_wheel(plant)
    state[TORQUE_SPLIT : BRAKE_SPLIT + 2] = 0.0


def request_torques(plant: Plant, torques_nm: tuple[float, ...]) -> None:
    """Of a car with `drive.wheel_motors`; they hold until the next. () leaves the throttle."""
    plant.state[TORQUE_REQUESTS:, 0] = limit_torques(plant.limits, torques_nm)


def limit_torques(limits: Limits, torques_nm: tuple[float, ...]) -> list[float]:
    """The four requests as the car takes them, before its caps by speed and power."""
    most = limits.axle_torque / 2
    return [min(max(torque, -most), most) for torque in torques_nm or (0.0,) * 4]


def splits_of(plant: Plant) -> Floats | None:
    """The rows that `split_queue` delays, if the model has them."""
    is_split = isinstance(plant.model, FourWheel)
    return plant.state[TORQUE_SPLIT : BRAKE_SPLIT + 2] if is_split else None


@inline
def advance_with_motors(plant: Plant) -> None:
    """One tick of cars with `drive.wheel_motors`. Torque requests stand in for the throttle."""
    actuate(plant)
    state = plant.state
    for i in range(state.shape[1]):
        state[TORQUE_SPLIT, i] = state[TORQUE_SPLIT + 1, i] = 0.0
        is_by_wheel = False
        for wheel in range(4):
            is_by_wheel |= state[TORQUE_REQUESTS + wheel, i] != 0.0
        if is_by_wheel:
            _apply(plant, i, _granted(plant, i))
    _move_on_by_wheel(plant)


@inline
def _move_on_by_wheel(plant: Plant) -> None:
    if len(plant.split_queue):
        respond(plant.limits, plant.state, TORQUE_SPLIT, plant.split_queue, plant.tick[0])
    move_on(plant)


@inline
def _apply(plant: Plant, i: int, torques: Torques) -> None:
    state, limits = plant.state, plant.limits
    for axle in range(2):
        left, right = torques[2 * axle], torques[2 * axle + 1]
        state[rows.FRONT_TORQUE + axle, i] = left + right
        state[TORQUE_SPLIT + axle, i] = (right - left) / 2
    full = limits.axle_torque * (limits.front_driven + limits.rear_driven)
    total = state[rows.FRONT_TORQUE, i] + state[rows.REAR_TORQUE, i]
    state[rows.THROTTLE, i] = total / max(full, 1e-9)


@inline
def _granted(plant: Plant, i: int) -> Torques:
    """The motors that drive share the car's power, and so do those that brake."""
    state, limits = plant.state, plant.limits
    torques = (
        _of_motor(plant, i, 0),
        _of_motor(plant, i, 1),
        _of_motor(plant, i, 2),
        _of_motor(plant, i, 3),
    )
    driving = braking = drawn_w = returned_w = 0.0
    for wheel in range(4):
        spin = abs(state[RIMS + wheel, i]) / limits.wheel_radius
        forward, backward = max(torques[wheel], 0.0), max(-torques[wheel], 0.0)
        driving, drawn_w = driving + forward, drawn_w + forward * spin
        braking, returned_w = braking + backward, returned_w + backward * spin
    most_w = limits.axle_power * (limits.front_driven + limits.rear_driven)
    drives = most_w / drawn_w if drawn_w > most_w else 1.0
    brakes = most_w / returned_w if returned_w > most_w else 1.0
    if state[rows.BRAKE, i] > 0.0 and drives * driving > brakes * braking:
        drives = brakes * braking / driving  # under the brake they may turn the car, not push it
    return (
        torques[0] * (drives if torques[0] > 0.0 else brakes),
        torques[1] * (drives if torques[1] > 0.0 else brakes),
        torques[2] * (drives if torques[2] > 0.0 else brakes),
        torques[3] * (drives if torques[3] > 0.0 else brakes),
    )


@inline
def _of_motor(plant: Plant, i: int, wheel: int) -> float:
    """Half of an axle's torque and caps, by the wheel's own speed."""
    limits, caps, rim = plant.limits, plant.torque_caps, plant.state[RIMS + wheel, i]
    most = limits.axle_torque
    for row in range(len(caps)):
        most = min(most, caps[row, 1]) if rim > caps[row, 0] * limits.wheel_radius else most
    most *= 0.5 * (limits.front_driven if wheel < 2 else limits.rear_driven)
    least = -most * min(max(rim / FADING_MPS, 0.0), 1.0)
    return float(min(max(plant.state[TORQUE_REQUESTS + wheel, i], least), most))
