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
    usual_gaps,
    worth,
)
from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.track.cones import Colour

_MAX_MOVES = 60
_SAME_CONE_M, _BACKWARDS_M = 0.3, 2.5
_GIVE_UP, _BEAM_DEPTH = 4.0, 4.0  # below the best score of fewer moves, and of as many
_NEAR_M = 7.0  # so far the best guess stands, since the car must drive on to see more
_OTHER_WAY_M = 1.5
_YELLOW, _UNKNOWN = int(Colour.YELLOW), int(Colour.UNKNOWN)


class Effort(NamedTuple):
    beam: int = 6  # how many ways are kept after each move
    max_gap: float = 17.0


class _Tree(NamedTuple):
    """The beam's nodes, level by level."""

    gates: Floats
    parents: Indices
    scores: Floats
    lengths: Floats  # of the lane, from the car


class _Cones(NamedTuple):
    positions: Floats
    colours: NDArray[np.uint8]
    near: Indices
    worths: Floats  # of each near cone, to the left row and to the right


@kernel
def search_gates(
    weights: Weights,
    effort: Effort,
    first: Floats,
    behind_m: float,
    reach: float,
    positions: Floats,
    colours: NDArray[np.uint8],
    inspected: NDArray[np.bool_],
) -> tuple[Floats, float]:
    """The best gates on from `first`, as (gate, side, field), and their length past the car."""
    beam, max_gap = effort
    near, count, looked_at, blank = np.empty(len(positions), np.intp), 0, 0, 0
    for cone in range(len(positions)):
        if squared_gap(first, 0, positions[cone, 0], positions[cone, 1]) < (reach + max_gap) ** 2:
            near[count], count = cone, count + 1
            looked_at += inspected[cone]
            blank += inspected[cone] and colours[cone] == _UNKNOWN
    wrong = (first[0, MISCOLOURED] + first[1, MISCOLOURED]) / 2
    cones = _Cones(positions, colours, near[:count], np.empty((len(positions), 2)))
    colourless = blank / max(looked_at, 1)
    for cone in cones.near:
        for side in range(2):
            shown = colours[cone], inspected[cone]
            cones.worths[cone, side] = worth(weights, *shown, side, colourless, wrong)

    nodes = beam * (_MAX_MOVES + 1)
    gates, parents = np.empty((nodes, 2, END_FIELDS)), np.empty(nodes, np.intp)
    tree = _Tree(gates, parents, np.empty(nodes), np.empty(nodes))
    ahead, gains = np.empty(count, np.intp), np.empty(2 * count + 2)
    copy_gate(first, gates[0])
    parents[0], tree.lengths[0] = -1, -behind_m
    best, used = _grow(weights, effort, tree, cones, reach, ahead, gains)
    lengths = tree.lengths
    chain = _likely_chain(weights, beam, _Tree(gates, parents, tree.scores[:used], lengths), best)
    found = np.empty((len(chain) + 1, 2, END_FIELDS))
    for row in range(len(chain)):
        copy_gate(gates[chain[row]], found[row])
    last, length = found[-2], lengths[chain[-1]]
    for side in range(2):  # an imagined row earns nothing, so the best gate leaves it behind
        x, y, lags = imagined(last, side)
        if lags and not last[side, REAL]:
            copy_gate(last, found[-1])
            return found, length + advance(last, found[-1, side], side, x, y, False) / 2
    return found[:-1], length


@inline
def _grow(
    weights: Weights,
    effort: Effort,
    tree: _Tree,
    cones: _Cones,
    reach: float,
    ahead: Indices,
    gains: Floats,
) -> tuple[int, int]:
    """Fills the tree from its root. Returns the best node, and how many are in use."""
    (gates, parents, scores, lengths), beam, best, used = tree, effort.beam, 0, 1
    for node in range(beam):
        scores[node] = -math.inf if node else 0.0
    for level in range(beam, len(scores), beam):
        floor, places = scores[best] - _GIVE_UP, range(level, level + beam)
        for node in places:
            scores[node] = -math.inf
        for parent in range(level - beam, level):
            if scores[parent] < scores[best] - _GIVE_UP or lengths[parent] > reach:
                continue
            gate = gates[parent]
            options = ahead[
                : _cones_ahead(gate, cones.positions, cones.near, effort.max_gap, ahead)
            ]
            moves = gains[: 2 * len(options) + 2]
            _most_gains(weights, gate, cones, options, moves)
            while True:  # the likeliest move first, so that most need no closer look
                move = _highest(moves)
                score, moves[move] = scores[parent] + moves[move], -math.inf
                if not score > floor:
                    break
                side, real, colour = move & 1, move >> 1 < len(options), _UNKNOWN
                if real:
                    cone = options[move >> 1]
                    x, y = cones.positions[cone, 0], cones.positions[cone, 1]
                    colour = cones.colours[cone]
                else:
                    x, y, _ = imagined(gate, side)
                score -= shape_cost(weights, gate, side, x, y, real)
                if not score > floor:
                    continue
                score -= weights.left_inside * _enclosed(gate, x, y, cones, options)
                node = _slot(gates, scores, places, gate, side, x, y)
                if score > scores[node]:
                    copy_gate(gate, gates[node])
                    gap = advance(gate, gates[node, side], side, x, y, real)
                    gates[node, 1 - side, WIDTH] = gates[node, side, WIDTH]
                    note_colour(gates[node, side], side, colour)
                    scores[node], parents[node] = score, parent
                    lengths[node], used = lengths[parent] + gap / 2, level + beam
                    floor = max(floor, _weakest(scores, places)[1], score - _BEAM_DEPTH)
        if used <= level:
            break
        for node in places:
            best = node if scores[node] > scores[best] else best
    return best, used


@inline
def _most_gains(
    weights: Weights, gate: Floats, cones: _Cones, options: Indices, gains: Floats
) -> None:
    """The most that each move could gain: two for each cone, then two for imagined ones."""
    for side in range(2):
        own, (cos, sin) = gate[side], cos_and_sin(gate[side, HEADING])
        usual = usual_gaps(gate, side)
        for option in range(len(options)):
            cone = options[option]
            x, y = cones.positions[cone, 0], cones.positions[cone, 1]
            gain = cones.worths[cone, side] - gap_cost(weights, gate, side, x, y, usual)
            is_onwards = cos * (x - own[X]) + sin * (y - own[Y]) >= -_BACKWARDS_M
            gains[2 * option + side] = gain if is_onwards else -math.inf
        x, y, lags = imagined(gate, side)
        cost = weights.imagined + gap_cost(weights, gate, side, x, y, usual)
        gains[2 * len(options) + side] = -cost if lags else -math.inf


@inline
def _highest(values: Floats) -> int:
    highest, most = 0, values[0]
    for index in range(1, len(values)):
        highest, most = (index, values[index]) if values[index] > most else (highest, most)
    return highest


@subkernel
def _likely_chain(weights: Weights, beam: int, tree: _Tree, best: int) -> Indices:
    """The nodes that lead to the best, as far as they can be relied on."""
    chain, node, scores = np.empty(best // beam + 1, np.intp), best, tree.scores
    for row in range(len(chain) - 1, -1, -1):
        chain[row], node = node, tree.parents[node]
    last = len(chain) - 1
    for rival in range(len(scores)):
        if scores[rival] > scores[best] - weights.rival_margin:
            node, fork = rival, last
            while node // beam >= len(chain) or chain[node // beam] != node:
                if _leaves(tree.gates, chain, tree.gates[node]):
                    fork = node // beam - 1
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
    x, y = middle_of(gate)
    least, is_past = math.inf, True
    for row in range(1, len(chain)):
        (ax, ay), (bx, by) = middle_of(gates[chain[row - 1]]), middle_of(gates[chain[row]])
        dx, dy = bx - ax, by - ay
        along = ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy)
        share = min(max(along, 0.0), 1.0)
        squared = (x - ax - share * dx) ** 2 + (y - ay - share * dy) ** 2
        if squared < least:
            least, is_past = squared, along > 1 and row == len(chain) - 1
    return least > _OTHER_WAY_M**2 and not is_past


@inline
def middle_of(gate: Floats) -> tuple[float, float]:
    return (gate[0, X] + gate[1, X]) / 2, (gate[0, Y] + gate[1, Y]) / 2


@inline
def _cones_ahead(
    gate: Floats, positions: Floats, near: Indices, max_gap: float, found: Indices
) -> int:
    count = 0
    for cone in near:
        x, y = positions[cone, 0], positions[cone, 1]
        gap = min(squared_gap(gate, 0, x, y), squared_gap(gate, 1, x, y))
        found[count] = cone  # without a branch, which the processor could not predict
        count += (gap > _SAME_CONE_M**2) & (gap < max_gap**2) & is_ahead(gate, x, y)
    return count


@inline
def _enclosed(gate: Floats, x: float, y: float, cones: _Cones, ahead: Indices) -> float:
    inside, positions, colours = 0.0, cones.positions, cones.colours
    for cone in ahead:
        px, py = positions[cone, 0], positions[cone, 1]
        is_inside = cross(gate[1, X], gate[1, Y], x, y, px, py) > 1e-6
        is_inside &= cross(x, y, gate[0, X], gate[0, Y], px, py) > 1e-6
        inside += is_inside * (1.0 if colours[cone] <= _YELLOW else 0.5)
    return inside


@inline
def _weakest(scores: Floats, level: range) -> tuple[int, float]:
    weakest = level.start
    for node in level:
        weakest = node if scores[node] < scores[weakest] else weakest
    return weakest, scores[weakest]


@inline
def _slot(
    gates: Floats, scores: Floats, level: range, gate: Floats, side: int, x: float, y: float
) -> int:
    """Two ways to the same gate compete for one place in the beam."""
    for node in level:
        if scores[node] > -math.inf:
            kept = squared_gap(gates[node], 1 - side, gate[1 - side, X], gate[1 - side, Y])
            if kept + squared_gap(gates[node], side, x, y) == 0.0:
                return node
    return _weakest(scores, level)[0]


@inline
def copy_gate(source: Floats, target: Floats) -> None:
    for side in range(2):
        for field in range(END_FIELDS):
            target[side, field] = source[side, field]
