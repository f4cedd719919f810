"""From one car's plant to another's, whose delays may differ."""

import numpy as np

from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.fleet import Plant
from fsai_sim.vehicle.rows import FRONT_TORQUE, REAR_BRAKE
from fsai_sim.vehicle.wheel_drive import splits_of


def carry_on(old: Plant, new: Plant) -> None:
    """The state, and the requests that are on their way to the actuators."""
    new.state[:], new.commands[:], new.tick[:] = old.state, old.commands, old.tick
    tick = int(old.tick[0])
    _refill(old.steer_queue, new.steer_queue, tick)
    _requeue(old.state[FRONT_TORQUE : REAR_BRAKE + 1], old.axle_queue, new.axle_queue, tick)
    if (splits := splits_of(old)) is not None:
        _requeue(splits, old.split_queue, new.split_queue, tick)


def _requeue(acting: Floats, old: Floats, new: Floats, tick: int) -> None:
    if len(new):
        before, after = (queue.reshape(-1, *acting.shape) for queue in (old, new))
        after[:] = acting
        if len(before):
            _refill(before[1:], after[1:], tick)


def _refill(old: Floats, new: Floats, tick: int) -> None:
    """Each has a tick's entry at that tick modulo its length. The oldest known stands for older."""
    ages = np.arange(1, len(new) + 1)
    new[(tick - ages) % len(new)] = old[(tick - np.minimum(ages, len(old))) % len(old)]
