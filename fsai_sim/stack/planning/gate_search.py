"""A beam search for the lane ahead, as a row of gates: each a left and a right cone.

Each move takes one end of the newest gate on to another cone, and is scored: a cone of the right
colour earns, and a sharp turn, a long gap, an odd width or a cone left inside the lane costs.
Where one row has run out, an imagined cone across from the other may stand in.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.trigonometry import wrap

# Each end of a gate: its place, its row's direction, how far that is to be trusted, whether real.
X, Y, HEADING, FIRMNESS, REAL = range(5)
END_FIELDS = 5
_BEAM, _MAX_MOVES = 5, 60
_MAX_GAP_M, _USUAL_GAP_M, _SAME_CONE_M = 11.0, 5.0, 0.3
_NARROW_M = 2.4
_RIGHT_COLOUR, _WRONG_COLOUR, _ORANGE, _TOO_FAR_TO_TELL, _NO_COLOUR = 1.6, -3.0, 0.9, 0.8, 0.2
_IMAGINED, _LEFT_INSIDE = -0.8, -2.0
_GIVE_UP = 4.0  # below the best score so far
_BLUE, _YELLOW, _UNKNOWN = int(Colour.BLUE), int(Colour.YELLOW), int(Colour.UNKNOWN)


@kernel
def search_gates(
    first: Floats,
    width: float,
    reach: float,
    positions: Floats,
    colours: NDArray[np.uint8],
    inspected: NDArray[np.bool_],
) -> Floats:
    """The best gates on from `first`, over at most `reach` metres: (gate, side, field)."""
    nodes = _BEAM * (_MAX_MOVES + 1)
    gates, parents = np.empty((nodes, 2, END_FIELDS)), np.full(nodes, -1)
    scores, lengths = np.full(nodes, -math.inf), np.zeros(nodes)
    _copy(first, gates[0])
    scores[0], best = 0.0, 0
    ahead = np.empty(len(positions), np.intp)
    for level in range(_BEAM, nodes, _BEAM):
        for parent in range(level - _BEAM, level):
            if scores[parent] < scores[best] - _GIVE_UP or lengths[parent] > reach:
                continue
            gate = gates[parent]
            count = _cones_ahead(gate, positions, ahead)
            for side in range(2):
                for option in range(count + 1):
                    real = option < count
                    if real:
                        cone = ahead[option]
                        x, y = positions[cone, 0], positions[cone, 1]
                        gain = _worth(colours[cone], inspected[cone], side)
                    else:
                        x, y, gain = _imagined(gate, side, width)
                    floor = _weakest(scores, level)[1]
                    if scores[parent] + gain <= floor:
                        continue
                    score = scores[parent] + gain - _shape_cost(gate, side, x, y, width)
                    if score <= floor:
                        continue
                    score -= _turn_cost(gate, side, x, y) * (1.0 if real else 0.3)
                    score += _LEFT_INSIDE * _enclosed(gate, x, y, positions, colours, ahead, count)
                    node = _slot(gates, scores, level, gate, side, x, y)
                    if score > scores[node]:
                        gap = _advance(gate, gates[node], side, x, y, real)
                        scores[node], parents[node] = score, parent
                        lengths[node] = lengths[parent] + gap / 2
        leader = level + int(np.argmax(scores[level : level + _BEAM]))
        if scores[leader] == -math.inf:
            break
        best = leader if scores[leader] > scores[best] else best

    chain = [best]
    while parents[chain[-1]] >= 0:
        chain.append(parents[chain[-1]])
    found = np.empty((len(chain), 2, END_FIELDS))
    for row in range(len(chain)):
        _copy(gates[chain[-1 - row]], found[row])
    return found


@inline
def _cross(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> float:
    """Positive where (x, y) is to the left of the line from a to b."""
    return (bx - ax) * (y - ay) - (by - ay) * (x - ax)


@inline
def _squared_gap(gate: Floats, side: int, x: float, y: float) -> float:
    return float((x - gate[side, X]) ** 2 + (y - gate[side, Y]) ** 2)


@inline
def _is_ahead(gate: Floats, x: float, y: float) -> bool:
    return _cross(gate[0, X], gate[0, Y], gate[1, X], gate[1, Y], x, y) > 0.0


@inline
def _cones_ahead(gate: Floats, positions: Floats, found: NDArray[np.intp]) -> int:
    count = 0
    for cone in range(len(positions)):
        x, y = positions[cone, 0], positions[cone, 1]
        gap = min(_squared_gap(gate, 0, x, y), _squared_gap(gate, 1, x, y))
        if _SAME_CONE_M**2 < gap < _MAX_GAP_M**2 and _is_ahead(gate, x, y):
            found[count] = cone
            count += 1
    return count


@inline
def _worth(colour: int, inspected: bool, side: int) -> float:
    if colour == _UNKNOWN:
        return _NO_COLOUR if inspected else _TOO_FAR_TO_TELL
    if colour != _BLUE and colour != _YELLOW:
        return _ORANGE
    return _RIGHT_COLOUR if colour == (_YELLOW if side else _BLUE) else _WRONG_COLOUR


@inline
def _imagined(gate: Floats, side: int, width: float) -> tuple[float, float, float]:
    other, outwards = gate[1 - side], -width if side else width
    x = other[X] - outwards * math.sin(other[HEADING])
    y = other[Y] + outwards * math.cos(other[HEADING])
    lags = other[REAL] > 0 and _is_ahead(gate, x, y) and _squared_gap(gate, side, x, y) > 1.0
    return x, y, _IMAGINED if lags else -math.inf


@inline
def _shape_cost(gate: Floats, side: int, x: float, y: float, width: float) -> float:
    own, other = gate[side], gate[1 - side]
    gap, span = (
        math.sqrt(_squared_gap(gate, side, x, y)),
        math.sqrt(_squared_gap(gate, 1 - side, x, y)),
    )
    along = ((other[X] - own[X]) * (x - own[X]) + (other[Y] - own[Y]) * (y - own[Y])) / (gap * gap)
    along = min(max(along, 0.0), 1.0)
    room = math.sqrt(
        _squared_gap(gate, 1 - side, own[X] + along * (x - own[X]), own[Y] + along * (y - own[Y]))
    )
    narrow = max(_NARROW_M - room, 0.0) * (1.0 if other[REAL] else 0.2)
    long_gap = max(gap - _USUAL_GAP_M, 0.0)
    long_gate = max(span - math.sqrt(width * width + 16.0), 0.0)
    return 0.02 * gap + 0.01 * span + 0.08 * long_gap**2 + 0.1 * long_gate**2 + 3.0 * narrow**2


@inline
def _turn_cost(gate: Floats, side: int, x: float, y: float) -> float:
    """Between cones that stand close, noise alone turns the row."""
    own = gate[side]
    turn = abs(wrap(math.atan2(y - own[Y], x - own[X]) - own[HEADING]))
    firmness = min(own[FIRMNESS], math.sqrt(_squared_gap(gate, side, x, y)) / 1.5)
    return firmness * turn * min(turn, 1.0)


@inline
def _enclosed(
    gate: Floats,
    x: float,
    y: float,
    positions: Floats,
    colours: NDArray[np.uint8],
    ahead: NDArray[np.intp],
    count: int,
) -> float:
    inside = 0.0
    for option in range(count):
        px, py = positions[ahead[option], 0], positions[ahead[option], 1]
        if (
            _cross(gate[1, X], gate[1, Y], x, y, px, py) > 1e-6
            and _cross(x, y, gate[0, X], gate[0, Y], px, py) > 1e-6
        ):
            inside += 1.0 if colours[ahead[option]] <= _YELLOW else 0.5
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
            kept = _squared_gap(gates[node], 1 - side, gate[1 - side, X], gate[1 - side, Y])
            if kept + _squared_gap(gates[node], side, x, y) == 0.0:
                return node
    return _weakest(scores, level)[0]


@inline
def _copy(source: Floats, target: Floats) -> None:
    for side in range(2):
        for field in range(END_FIELDS):
            target[side, field] = source[side, field]


@inline
def _advance(gate: Floats, target: Floats, side: int, x: float, y: float, real: bool) -> float:
    own, end, gap = gate[side], target[side], math.sqrt(_squared_gap(gate, side, x, y))
    _copy(gate, target)
    sure = real and own[REAL] > 0
    # A step from or to an imagined cone says little of the row's direction.
    heading = math.atan2(y - own[Y], x - own[X]) if sure else gate[1 - side, HEADING]
    end[X], end[Y], end[REAL], end[FIRMNESS] = x, y, real, 1.0 if sure else 0.5
    end[HEADING] = own[HEADING] + min(gap / 1.5, 1.0) * wrap(heading - own[HEADING])
    return gap
