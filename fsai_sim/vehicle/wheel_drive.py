"""Four-wheel cars with a motor and a brake for each wheel, as for torque vectoring or ABS."""

import numpy as np

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import Fleet, actuate, move_on
from fsai_sim.vehicle.four_wheel_model import BRAKE_SPLIT, TORQUE_SPLIT, FourWheel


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
    move_on(plant)
    state[TORQUE_SPLIT : BRAKE_SPLIT + 2] = 0.0
