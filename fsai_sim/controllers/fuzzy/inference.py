"""A rule base, compiled."""

from typing import NamedTuple

import numpy as np

from fsai_sim.controllers.fuzzy.rule_base import RuleBase
from fsai_sim.support.compiling import compiled_for, inline
from fsai_sim.support.geometry import Floats


class Tables(NamedTuple):
    sets: Floats  # a row of inputs, then each set's membership at them
    outputs: Floats
    blend: bool
    memberships: Floats  # of the last inference: a row an input, a column a set


def tables_of(base: RuleBase) -> Tables:
    sets = np.vstack([base.corners, base.sets.memberships(base.corners)])
    outputs = np.array([rule[3:] for rule in base.table], float)
    return Tables(sets, outputs, base.inference == "blend", np.zeros((3, 3)))


class Inference:
    def __init__(self, base: RuleBase) -> None:
        self.tables = tables_of(base)
        self._infer = compiled_for(infer, self.tables, 0.0, 0.0, 0.0)

    def __call__(self, left: float, front: float, right: float) -> tuple[float, float, int, float]:
        return self._infer(self.tables, left, front, right)


@inline
def infer(
    tables: Tables, left: float, front: float, right: float
) -> tuple[float, float, int, float]:
    """The steering and the drive; then the strongest rule of the table, and its strength."""
    sets, outputs, blend, memberships = tables
    for row, value in enumerate((left, front, right)):
        after = 1
        while after < sets.shape[1] - 1 and sets[0, after] < value:
            after += 1
        share = (value - sets[0, after - 1]) / (sets[0, after] - sets[0, after - 1])
        share = min(max(share, 0.0), 1.0)
        for kind in range(3):
            low, high = sets[kind + 1, after - 1], sets[kind + 1, after]
            memberships[row, kind] = low + share * (high - low)

    steer = drive = total = strongest = 0.0
    winner = 0
    for rule in range(len(outputs)):
        strength = (
            memberships[0, rule // 9] * memberships[1, rule // 3 % 3] * memberships[2, rule % 3]
        )
        steer += strength * outputs[rule, 0]
        drive += strength * outputs[rule, 1]
        total += strength
        if strength > strongest:
            winner, strongest = rule, strength
    if blend:
        return steer / total, drive / total, winner, strongest
    return strongest * outputs[winner, 0], strongest * outputs[winner, 1], winner, strongest
