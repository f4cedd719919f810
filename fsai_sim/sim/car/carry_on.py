"""From one car's plant to another's, whose delays may differ."""

import numpy as np

from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.fleet import Plant
from fsai_sim.vehicle.rows import FRONT_TORQUE, REAR_BRAKE


def carry_on(old: Plant, new: Plant) -> None:
    """The state, and the requests that are on their way to the actuators."""
    new.state[:], new.commands[:], new.tick[:] = old.state, old.commands, old.tick
    tick = int(old.tick[0])
    _refill(old.steer_queue, new.steer_queue, tick)
    if len(new.axle_queue):
        acting = old.state[FRONT_TORQUE : REAR_BRAKE + 1]
        before, after = (plant.axle_queue.reshape(-1, *acting.shape) for plant in (old, new))
        after[:] = acting
        if len(before):
            _refill(before[1:], after[1:], tick)


def _refill(old: Floats, new: Floats, tick: int) -> None:
    """Each has a tick's entry at that tick modulo its length. The oldest known stands for older."""
    ages = np.arange(1, len(new) + 1)
    new[(tick - ages) % len(new)] = old[(tick - np.minimum(ages, len(old))) % len(old)]
