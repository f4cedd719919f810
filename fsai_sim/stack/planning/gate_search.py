"""A beam search for the lane ahead, as a row of gates: each a left and a right cone.

Each move takes one end of the newest gate on to another cone, and gate_scores.py scores it.
Where one row has run out, an imagined cone across from the other may stand in. The lane ends
where its moves become unlikely, or where another way is nearly as likely.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.planning.gate_scores import (
    END_FIELDS,
    HEADING,
    MISCOLOURED,
    REAL,
    WIDTH,
    Weights,
    X,
    Y,
    advance,
    cross,
    gap_cost,
    imagined,
    is_ahead,
    note_colour,
    shape_cost,
    squared_gap,
    worth,
)
from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.cones import Colour

_BEAM, _MAX_MOVES = 6, 60
_MAX_GAP_M, _SAME_CONE_M, _BACKWARDS_M = 17.0, 0.3, 2.5
_GIVE_UP, _BEAM_DEPTH = 4.0, 4.0  # below the best score of fewer moves, and of as many
_NEAR_M = 7.0  # so far the best guess stands, since the car must drive on to see more
_OTHER_WAY_M = 1.5
_YELLOW, _UNKNOWN = int(Colour.YELLOW), int(Colour.UNKNOWN)


class _Tree(NamedTuple):
    """The beam's nodes, level by level."""

    gates: Floats
    parents: Indices
    scores: Floats
    lengths: Floats  # of the lane, from the car


@kernel
def search_gates(
    weights: Weights,
    first: Floats,
    behind_m: float,
    reach: float,
    positions: Floats,
    colours: NDArray[np.uint8],
    inspected: NDArray[np.bool_],
) -> tuple[Floats, float]:
    """The best gates on from `first`, as (gate, side, field), and their length past the car."""
    near, count, looked_at, blank = np.empty(len(positions), np.intp), 0, 0, 0
    for cone in range(len(positions)):
        if (
            squared_gap(first, 0, positions[cone, 0], positions[cone, 1])
            < (reach + _MAX_GAP_M) ** 2
        ):
            near[count], count = cone, count + 1
            looked_at += inspected[cone]
            blank += inspected[cone] and colours[cone] == _UNKNOWN
    colourless, wrong = (
        blank / max(looked_at, 1),
        (first[0, MISCOLOURED] + first[1, MISCOLOURED]) / 2,
    )

    nodes = _BEAM * (_MAX_MOVES + 1)
    gates, parents = np.empty((nodes, 2, END_FIELDS)), np.full(nodes, -1)
    scores, lengths = np.full(nodes, -math.inf), np.zeros(nodes)
    _copy(first, gates[0])
    scores[0], lengths[0], best, used = 0.0, -behind_m, 0, 1
    ahead = np.empty(count, np.intp)
    for level in range(_BEAM, nodes, _BEAM):
        floor = scores[best] - _GIVE_UP
        for parent in range(level - _BEAM, level):
            if scores[parent] < scores[best] - _GIVE_UP or lengths[parent] > reach:
                continue
            gate = gates[parent]
            options = _cones_ahead(gate, positions, near[:count], ahead)
            for side in range(2):
                own = gate[side]
                cos, sin = math.cos(own[HEADING]), math.sin(own[HEADING])
                for option in range(options + 1):
                    real, colour = option < options, _UNKNOWN
                    if real:
                        cone = ahead[option]
                        x, y, colour = positions[cone, 0], positions[cone, 1], colours[cone]
                        if cos * (x - own[X]) + sin * (y - own[Y]) < -_BACKWARDS_M:
                            continue
                        gain = worth(weights, colour, inspected[cone], side, colourless, wrong)
                    else:
                        x, y, lags = imagined(gate, side)
                        gain = -weights.imagined if lags else -math.inf
                    score = scores[parent] + gain - gap_cost(weights, gate, side, x, y)
                    if not score > floor:
                        continue
                    score -= shape_cost(weights, gate, side, x, y, real)
                    if not score > floor:
                        continue
                    inside = _enclosed(gate, x, y, positions, colours, ahead[:options])
                    score -= weights.left_inside * inside
                    node = _slot(gates, scores, level, gate, side, x, y)
                    if score > scores[node]:
                        _copy(gate, gates[node])
                        gap = advance(gate, gates[node, side], side, x, y, real)
                        gates[node, 1 - side, WIDTH] = gates[node, side, WIDTH]
                        note_colour(gates[node, side], side, colour)
                        scores[node], parents[node] = score, parent
                        lengths[node], used = lengths[parent] + gap / 2, level + _BEAM
                        floor = max(floor, _weakest(scores, level)[1], score - _BEAM_DEPTH)
        if used <= level:
            break
        for node in range(level, used):
            best = node if scores[node] > scores[best] else best

    chain = _likely_chain(weights, _Tree(gates, parents, scores[:used], lengths), best)
    found = np.empty((len(chain) + 1, 2, END_FIELDS))
    for row in range(len(chain)):
        _copy(gates[chain[row]], found[row])
    last, length = found[-2], lengths[chain[-1]]
    for side in range(2):  # an imagined row earns nothing, so the best gate leaves it behind
        x, y, lags = imagined(last, side)
        if lags and not last[side, REAL]:
            _copy(last, found[-1])
            return found, length + advance(last, found[-1, side], side, x, y, False) / 2
    return found[:-1], length


@subkernel
def _likely_chain(weights: Weights, tree: _Tree, best: int) -> Indices:
    """The nodes that lead to the best, as far as they can be relied on."""
    chain, node, scores = np.empty(best // _BEAM + 1, np.intp), best, tree.scores
    for row in range(len(chain) - 1, -1, -1):
        chain[row], node = node, tree.parents[node]
    last = len(chain) - 1
    for rival in range(len(scores)):
        if scores[rival] > scores[best] - weights.rival_margin:
            node, fork = rival, last
            while node // _BEAM >= len(chain) or chain[node // _BEAM] != node:
                if _leaves(tree.gates, chain, tree.gates[node]):
                    fork = node // _BEAM - 1
                node = tree.parents[node]
            last = min(last, fork)
    end = 0
    for row in range(1, len(chain)):
        gain = scores[chain[row]] - scores[chain[end]] - weights.least_gain * (row - end)
        if tree.lengths[chain[end]] < _NEAR_M or (row <= last and gain > 0):
            end = row
    return chain[: end + 1]


@inline
def _leaves(gates: Floats, chain: Indices, gate: Floats) -> bool:
    """Whether the gate's middle is beside the chain's centre line: not on it, or past its end."""
    x, y = _middle(gate)
    least, is_past = math.inf, True
    for row in range(1, len(chain)):
        (ax, ay), (bx, by) = _middle(gates[chain[row - 1]]), _middle(gates[chain[row]])
        dx, dy = bx - ax, by - ay
        along = ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy)
        share = min(max(along, 0.0), 1.0)
        squared = (x - ax - share * dx) ** 2 + (y - ay - share * dy) ** 2
        if squared < least:
            least, is_past = squared, along > 1 and row == len(chain) - 1
    return least > _OTHER_WAY_M**2 and not is_past


@inline
def _middle(gate: Floats) -> tuple[float, float]:
    return (gate[0, X] + gate[1, X]) / 2, (gate[0, Y] + gate[1, Y]) / 2


@inline
def _cones_ahead(gate: Floats, positions: Floats, near: Indices, found: Indices) -> int:
    count = 0
    for cone in near:
        x, y = positions[cone, 0], positions[cone, 1]
        gap = min(squared_gap(gate, 0, x, y), squared_gap(gate, 1, x, y))
        if _SAME_CONE_M**2 < gap < _MAX_GAP_M**2 and is_ahead(gate, x, y):
            found[count] = cone
            count += 1
    return count


@inline
def _enclosed(
    gate: Floats, x: float, y: float, positions: Floats, colours: NDArray[np.uint8], ahead: Indices
) -> float:
    inside = 0.0
    for cone in ahead:
        px, py = positions[cone, 0], positions[cone, 1]
        if (
            cross(gate[1, X], gate[1, Y], x, y, px, py) > 1e-6
            and cross(x, y, gate[0, X], gate[0, Y], px, py) > 1e-6
        ):
            inside += 1.0 if colours[cone] <= _YELLOW else 0.5
    return inside


@inline
def _weakest(scores: Floats, level: int) -> tuple[int, float]:
    weakest = level
    for node in range(level + 1, level + _BEAM):
        weakest = node if scores[node] < scores[weakest] else weakest
    return weakest, scores[weakest]


@inline
def _slot(
    gates: Floats, scores: Floats, level: int, gate: Floats, side: int, x: float, y: float
) -> int:
    """Two ways to the same gate compete for one place in the beam."""
    for node in range(level, level + _BEAM):
        if scores[node] > -math.inf:
            kept = squared_gap(gates[node], 1 - side, gate[1 - side, X], gate[1 - side, Y])
            if kept + squared_gap(gates[node], side, x, y) == 0.0:
                return node
    return _weakest(scores, level)[0]


@inline
def _copy(source: Floats, target: Floats) -> None:
    for side in range(2):
        for field in range(END_FIELDS):
            target[side, field] = source[side, field]
