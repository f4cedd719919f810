"""A beam search for the lane, where triangles cannot find it: no colours, or a crossing.

A hypothesis is a left and a right edge, of which each step extends one by a cone. It earns a reward
for each new cone, and pays for bends, long gaps, width and changes of width.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.support.geometry import Floats, Indices, angles_between

MAX_SEARCHED_CONES = 5000
_BEAM, _NEAREST, _STEPS_A_CONE = 80, 40, 12
_WIDTHS_M = 1.5, 20.0
_IN_LINE = math.radians(145)
_REWARD, _CLOSING_REWARD, _HOPELESS = 5.0, 25.0, 80.0
_PER_RADIAN, _PER_RADIAN_OF_SKEW, _PER_LOG_WIDTH, _PER_METRE = 2.6, 0.8, 4.0, 0.25
_WIDTH_GAIN = 0.25
_SEEDS, _ENOUGH = 6, 0.93
_SIDES = np.array([0, 1])


class Found(NamedTuple):
    gates: Indices  # rows of a left and a right cone
    closed: bool
    score: float


class _Beam(NamedTuple):
    ends: Indices  # hypothesis, side
    headings: NDArray[np.complex128]  # likewise
    widths: Floats
    scores: Floats
    first: Indices
    sides: NDArray[np.int8]  # hypothesis, cone: the edge that has it, or -1


def search_lane(points: Floats, may_stand: NDArray[np.bool_], longest_gap_m: float) -> Found | None:
    """`may_stand` says of each cone whether it may be on the left, and on the right."""
    search, best = _Search(points - points.mean(axis=0), may_stand, longest_gap_m), None
    order = np.lexsort(points.T)  # so that the order of a file's rows changes nothing
    order = order[may_stand[order, 0]]
    for share in (np.arange(_SEEDS) * 0.618 + 0.1) % 1:
        found = search.through(int(order[int(share * len(order))]))
        agrees = best and found and best.closed and abs(found.score - best.score) < _REWARD
        if best and agrees and len(np.unique(best.gates)) > _ENOUGH * len(points):
            break
        if found and (best is None or found.score > best.score):
            best = found
    return best


class _Search:
    def __init__(self, points: Floats, may_stand: NDArray[np.bool_], longest_gap_m: float) -> None:
        self._places, self._may_stand = points @ (1, 1j), may_stand
        self._steps = np.stack(
            [_steps_among(points, allowed, longest_gap_m) for allowed in may_stand.T]
        )

    def through(self, cone: int) -> Found | None:
        across = np.abs(self._places - self._places[cone])
        fits = self._may_stand[:, 1] & (across > _WIDTHS_M[0]) & (across < _WIDTHS_M[1])
        partners = np.flatnonzero(fits)[np.argsort(across[fits], kind="stable")[:_BEAM]]
        found = self._run(np.column_stack([np.full(len(partners), cone), partners]))
        if found is None or found.closed:
            return found
        # From its far end it is followed back, to whatever lies behind the seed.
        back = self._run(found.gates[-1:], backwards=True)
        return back._replace(gates=back.gates[::-1]) if back and back.score > found.score else found

    def _run(self, first: Indices, backwards: bool = False) -> Found | None:
        hand = -1 if backwards else 1
        beam = self._beginning(first, hand)
        history, best = [(np.arange(len(first)), first)], (0.0, 0, 0, False)
        while len(beam.scores) and beam.scores[0] > best[0] - _HOPELESS:
            parents, beam = self._extended(beam, hand)
            history.append((parents, beam.ends))
            closes = (beam.ends == beam.first).all(axis=1)
            totals = beam.scores + _CLOSING_REWARD * closes
            if len(totals) and totals.max() > best[0]:
                top = int(totals.argmax())
                best = float(totals[top]), len(history), top, bool(closes[top])
        score, steps, index, closed = best
        gates = []
        for parents, ends in reversed(history[:steps]):
            gates.append(ends[index])
            index = parents[index]
        return Found(np.array(gates[closed:][::-1]), closed, score) if gates else None

    def _beginning(self, first: Indices, hand: int) -> _Beam:
        across = self._places[first[:, 0]] - self._places[first[:, 1]]
        sides = np.full((len(first), len(self._places)), -1, np.int8)
        np.put_along_axis(sides, first, _SIDES.astype(np.int8), axis=1)
        headings = np.outer(-1j * hand * across, (1, 1))
        return _Beam(first, headings, np.abs(across), np.zeros(len(first)), first, sides)

    def _extended(self, beam: _Beam, hand: int) -> tuple[Indices, _Beam]:
        """The best of all next steps, best first, and the hypothesis that each extends."""
        parents, sides, ranks = np.nonzero(self._steps[_SIDES, beam.ends] >= 0)
        own, other = beam.ends[parents, sides], beam.ends[parents, 1 - sides]
        cones = self._steps[sides, own, ranks]
        # As complex numbers: `across` is the other edge's cone, along the step and to its left.
        steps = self._places[cones] - self._places[own]
        gaps, turned = np.abs(steps), np.conj(steps)
        across = (self._places[other] - self._places[own]) * turned / gaps
        owners = beam.sides[parents, cones]
        widths = np.abs(across - np.clip(across.real, 0, gaps))
        is_inside = hand * across.imag * (2 * sides - 1) > 0
        # Where lanes run back to back, they may share a row.
        fit = np.flatnonzero(is_inside & (owners != 1 - sides) & (widths > _WIDTHS_M[0]))
        parents, sides, cones, widths = parents[fit], sides[fit], cones[fit], widths[fit]
        turns = np.abs(np.angle(beam.headings[parents] * turned[fit, None]))
        rows = np.arange(len(fit))
        scores = (
            beam.scores[parents]
            + _REWARD * (owners[fit] < 0)
            - _PER_RADIAN * turns[rows, sides]
            - _PER_RADIAN_OF_SKEW * turns[rows, 1 - sides]
            - _PER_LOG_WIDTH * np.abs(np.log(widths / beam.widths[parents]))
            - _PER_METRE * (gaps[fit] + widths / 2)
        )
        ends = beam.ends[parents]
        ends[rows, sides] = cones
        order = np.argsort(-scores, kind="stable")[: 5 * _BEAM]
        firsts = np.unique(ends[order] @ (len(self._places), 1), return_index=True)[1]
        kept = order[np.sort(firsts)[:_BEAM]]
        new, rows = _Beam(*(field[parents[kept]] for field in beam)), rows[: len(kept)]
        new.headings[rows, sides[kept]] = steps[fit[kept]]
        new.sides[rows, cones[kept]] = sides[kept]
        new.widths[:] *= (widths[kept] / new.widths) ** _WIDTH_GAIN
        return parents[kept], new._replace(ends=ends[kept], scores=scores[kept])


def _steps_among(points: Floats, allowed: NDArray[np.bool_], longest_gap_m: float) -> Indices:
    """For each cone, the nearest that no other stands in front of; then -1."""
    among = np.flatnonzero(allowed)
    gaps, nearest = KDTree(points[among]).query(points, k=min(_NEAREST, len(among)))
    nearest, usable = among[nearest], (gaps > 0) & (gaps < longest_gap_m)
    ends = points[nearest]
    for rank in range(nearest.shape[1] - 1):
        between = ends[:, rank, None]
        angles = angles_between(points[:, None] - between, ends[:, rank + 1 :] - between)
        usable[:, rank + 1 :] &= (np.abs(angles) < _IN_LINE) | (gaps[:, rank, None] == 0)
    order = np.argsort(~usable, axis=1, kind="stable")[:, :_STEPS_A_CONE]
    steps = np.take_along_axis(np.where(usable, nearest, -1), order, axis=1)
    return np.pad(steps, [(0, 0), (0, _STEPS_A_CONE - steps.shape[1])], constant_values=-1)
