"""The lane past the cones in sight, as the car found it a lap ago.

The map may have drifted since, so that lap's gates are first laid on those around the car. Points
are complex numbers here, which a product turns.
"""

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.planning.gate_scores import REAL
from fsai_sim.support.geometry import Floats

_Points = NDArray[np.complex128]

_MIN_LAP_GATES = 20
_BEHIND_GATES, _AHEAD_GATES = 8, 6  # those around the car, whose cones are well placed
_DRIFT_M, _SAME_CONE_M = 3.0, 0.4
_LEAST_SHARE = 0.75  # of the cones around the car, that must lie on the old ones
_RECALLED_M, _MOST_GATES = 40.0, 80


def extend_by_last_lap(passed: Floats, ahead: Floats) -> Floats:
    """The gates ahead, carried on by the old ones if the car has been here before."""
    if len(passed) < 2 * _MIN_LAP_GATES:
        return ahead
    near = np.concatenate((passed[-_BEHIND_GATES:], ahead[:_AHEAD_GATES]))
    old, new = _ends_of(passed), _ends_of(near)
    is_here = np.abs(old[:-_MIN_LAP_GATES] - new[_BEHIND_GATES]) < _DRIFT_M
    if not len(found := np.flatnonzero(is_here[:, 0] & is_here[:, 1])):
        return ahead
    first = max(found[-1] - 2 * _BEHIND_GATES, 0)
    around = old[first : found[-1] + 2 * _AHEAD_GATES]
    is_real = near[:, :, REAL] > 0
    if is_real.sum() < _BEHIND_GATES:
        return ahead
    nearest = np.abs(new[:, None] - around).argmin(axis=1)
    turn, shift = _rigid_fit(around[nearest, (0, 1)][is_real], new[is_real])
    same = np.abs(new[:, None] - (turn * around + shift)) < _SAME_CONE_M
    rows, old_rows = np.nonzero(same[_BEHIND_GATES:, :, 0] & same[_BEHIND_GATES:, :, 1])
    if not len(rows) or same.any(axis=1)[is_real].mean() < _LEAST_SHARE:
        return ahead
    joint = first + old_rows[-1]
    ends = turn * old[joint : joint + _MOST_GATES] + shift
    count = np.searchsorted(np.abs(ends[1:, 0] - ends[:-1, 0]).cumsum(), _RECALLED_M)
    recalled = passed[joint + 1 : joint + 1 + count].copy()
    _ends_of(recalled)[:] = ends[1 : 1 + count]
    return np.concatenate((ahead[: rows[-1] + 1], recalled))


def _ends_of(gates: Floats) -> _Points:
    """A view of each gate's left and right end."""
    return gates[:, :, :2].view(np.complex128)[:, :, 0]


def _rigid_fit(old: _Points, new: _Points) -> tuple[complex, complex]:
    """The turn and shift that lay the old points on the new. Pairs that fit badly count little."""
    weights, turn, shift = np.ones(len(old)), 1 + 0j, 0j
    for _ in range(2):
        weights /= weights.sum()
        old_mean, new_mean = weights @ old, weights @ new
        turn = np.exp(1j * np.angle(np.vdot(weights * (old - old_mean), new - new_mean)))
        shift = new_mean - turn * old_mean
        weights = 1 / (1 + np.abs((new - turn * old - shift) / _SAME_CONE_M) ** 4)
    return turn, shift
