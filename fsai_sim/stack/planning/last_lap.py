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
_DRIFT_M, _SAME_CONE_M = 6.0, 0.4
_DOUBT_PER_M = 0.06  # of a new drift: evenly spaced cones also fit one cone further on
_LEAST_SHARE = 0.75  # of the cones up to the joint, that must lie on the old ones
_RECALLED_M, _MOST_GATES = 40.0, 80


class LastLap:
    def __init__(self) -> None:
        self._turn, self._drift = 1 + 0j, 0j  # of the map around the car, since the last lap

    def extend(self, passed: Floats, ahead: Floats) -> Floats:
        """The gates ahead, carried on by the old ones if the car has been here before."""
        near = np.concatenate((passed[-_BEHIND_GATES:], ahead[:_AHEAD_GATES]))
        is_real = near[:, :, REAL] > 0
        if len(passed) < _MIN_LAP_GATES + _BEHIND_GATES or is_real.sum() < _BEHIND_GATES:
            return ahead
        old, new = _ends_of(passed), _ends_of(near)
        if (last := _last_pass(old[:-_MIN_LAP_GATES], new[_BEHIND_GATES] - self._drift)) < 0:
            return ahead
        first = max(last - 3 * _BEHIND_GATES, 0)
        around = old[first : last + 2 * _AHEAD_GATES]
        nearest = np.abs(new[:, None] - self._roughly_laid(around, new, is_real)).argmin(axis=1)
        turn, shift = _rigid_fit(around[nearest, (0, 1)][is_real], new[is_real])
        same = np.abs(new[:, None] - (turn * around + shift)) < _SAME_CONE_M
        rows, old_rows = np.nonzero(same[_BEHIND_GATES:, :, 0] & same[_BEHIND_GATES:, :, 1])
        if not len(rows) or (not rows[-1] and len(ahead) > 2 * _AHEAD_GATES):  # another lane
            return ahead
        is_real[_BEHIND_GATES + rows[-1] + 1 :] = False
        if same.any(axis=1)[is_real].sum() < _LEAST_SHARE * max(is_real.sum(), _BEHIND_GATES):
            return ahead
        here, joint = new[_BEHIND_GATES, 0], first + old_rows[-1]
        self._turn, self._drift = turn, here - (here - shift) / turn
        ends = turn * old[joint : joint + _MOST_GATES] + shift
        count = np.searchsorted(np.abs(ends[1:, 0] - ends[:-1, 0]).cumsum(), _RECALLED_M)
        recalled = passed[joint + 1 : joint + 1 + count].copy()
        _ends_of(recalled)[:] = ends[1 : 1 + count]
        return np.concatenate((ahead[: rows[-1] + 1], recalled))

    def _roughly_laid(self, old: _Points, new: _Points, is_real: NDArray[np.bool_]) -> _Points:
        """By the drift so far, unless it fits better with another cone on one beside the car."""
        here = new[_BEHIND_GATES]
        laid: _Points = here[0] + self._turn * (old + self._drift - here[0])
        shifts = np.unique(here - laid)
        shifts = np.append(shifts[np.abs(shifts) < _DRIFT_M], 0)
        misses = np.abs(new[:, None] - laid - shifts[:, None, None, None]).min(axis=2)
        costs = np.minimum(misses[:, is_real], 1.0).mean(axis=1) + _DOUBT_PER_M * np.abs(shifts)
        laid += shifts[costs.argmin()]
        return laid


def _last_pass(old: _Points, gate: _Points) -> int:
    """The newest of the old gates that is near this one and faces its way, or -1."""
    near = np.flatnonzero(np.abs(old[:, 0] + old[:, 1] - gate.sum()) < 2 * _DRIFT_M)
    found = near[((old[near, 0] - old[near, 1]) * np.conj(gate[0] - gate[1])).real > 0]
    return int(found[-1]) if len(found) else -1


def _ends_of(gates: Floats) -> _Points:
    """A view of each gate's left and right end."""
    return gates[:, :, :2].view(np.complex128)[:, :, 0]


def _rigid_fit(old: _Points, new: _Points) -> tuple[complex, complex]:
    """The turn and shift that lay the old points on the new. Pairs that fit badly count little."""
    weights, turn, shift = np.ones(len(old)), 1 + 0j, 0j
    for _ in range(3):
        weights /= weights.sum()
        old_mean, new_mean = weights @ old, weights @ new
        turn = np.exp(1j * np.angle(np.vdot(weights * (old - old_mean), new - new_mean)))
        shift = new_mean - turn * old_mean
        weights = 1 / (1 + np.abs((new - turn * old - shift) / _SAME_CONE_M) ** 4)
    return turn, shift
