"""How likely it is that one end of a gate moves on to a given cone.

A gate carries what the lane has been like so far: its width, and each row's spacing, bend and
share of wrong colours. So a practice track is judged by its own gaps, and not by the rules'.
"""

import math
from typing import NamedTuple

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import angle_of, cos_and_sin, wrap
from fsai_sim.track.cones import Colour

# Each end of a gate. FIRMNESS is how far its row's HEADING is to be trusted, and BEND is in 1/m.
X, Y, HEADING, FIRMNESS, REAL, BEND, SPACING, WIDTH, MISCOLOURED = range(9)
END_FIELDS = 9
_NARROW_M, _CLOSE_M = 2.4, 1.5  # between cones that stand close, noise alone turns the row
_TWIN_M = 0.8
_WIDTHS_M, _SPACINGS_M = (2.8, 7.0), (3.5, 13.0)
_WIDTH_RATE, _COLOUR_RATE, _WIDER_RATE, _CLOSER_RATE = 0.25, 0.06, 0.5, 0.12
_BLUE, _YELLOW, _UNKNOWN = int(Colour.BLUE), int(Colour.YELLOW), int(Colour.UNKNOWN)


class Weights(NamedTuple):
    """Near those that benchmarks/gate_search.py fits on generated circuits, but more wary."""

    # What a cone earns.
    right_colour: float = 1.95
    orange: float = 1.3
    too_far_to_tell: float = 1.75
    no_colour: float = 0.85  # where the others have one
    # What a move costs.
    twin: float = 0.8  # beside the last cone, as the big orange ones stand, it tells nothing new
    wrong_colour: float = 1.7
    forgiveness: float = 13.0  # of a wrong colour, in a row that has had many
    imagined: float = 0.7
    left_inside: float = 1.5
    gap: float = 0.025
    long_gap: float = 0.95
    span: float = 0.009
    long_span: float = 0.9
    narrow: float = 7.0
    odd_width: float = 0.6
    turn: float = 0.55
    change_of_turn: float = 0.4
    splay: float = 0.9
    unmarked_turn: float = 0.8  # over a long gap: corners have their cones closer
    # Where the lane is to end.
    least_gain: float = 0.38  # of each further move
    rival_margin: float = 0.55


@inline
def cross(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> float:
    """Positive where (x, y) is to the left of the line from a to b."""
    return (bx - ax) * (y - ay) - (by - ay) * (x - ax)


@inline
def squared_gap(gate: Floats, side: int, x: float, y: float) -> float:
    return float((x - gate[side, X]) ** 2 + (y - gate[side, Y]) ** 2)


@inline
def is_ahead(gate: Floats, x: float, y: float) -> bool:
    return cross(gate[0, X], gate[0, Y], gate[1, X], gate[1, Y], x, y) > 0.0


@inline
def worth(
    weights: Weights, colour: int, inspected: bool, side: int, colourless: float, wrong: float
) -> float:
    """`colourless` and `wrong` are the shares of cones with no colour, and with the other row's."""
    if colour == _UNKNOWN:
        telling = (1 - colourless) * inspected
        return telling * weights.no_colour + (1 - telling) * weights.too_far_to_tell
    if colour > _YELLOW:
        return weights.orange
    if colour == side:
        return weights.right_colour
    kept = math.exp(-weights.forgiveness * wrong) if wrong else 1.0
    return (1 - kept) * weights.no_colour - kept * weights.wrong_colour


@inline
def imagined(gate: Floats, side: int) -> tuple[float, float, bool]:
    """A cone across from the other row's, and whether this row lags so far as to need one."""
    other = gate[1 - side]
    outwards = -other[WIDTH] if side else other[WIDTH]
    cos, sin = cos_and_sin(other[HEADING])
    x, y = other[X] - outwards * sin, other[Y] + outwards * cos
    return x, y, other[REAL] > 0 and is_ahead(gate, x, y) and squared_gap(gate, side, x, y) > 1.0


@inline
def usual_gaps(gate: Floats, side: int) -> tuple[float, float]:
    """One over the distance to the next cone: from this row's last, and from the other's."""
    along = (gate[0, SPACING] + gate[1, SPACING]) / 2
    return 1 / along, 1 / math.sqrt(gate[side, WIDTH] ** 2 + along * along)


@inline
def gap_cost(
    weights: Weights, gate: Floats, side: int, x: float, y: float, usual: tuple[float, float]
) -> float:
    """It grows slowly, because a gap of twice the usual is one missing cone."""
    gap = math.sqrt(squared_gap(gate, side, x, y))
    span = math.sqrt(squared_gap(gate, 1 - side, x, y))
    return (
        weights.gap * gap
        + weights.twin * (gap < _TWIN_M)
        + weights.span * span
        + weights.long_gap * max(gap * usual[0] - 1, 0.0)
        + weights.long_span * max(span * usual[1] - 1, 0.0)
    )


@inline
def shape_cost(weights: Weights, gate: Floats, side: int, x: float, y: float, real: bool) -> float:
    own, other = gate[side], gate[1 - side]
    dx, dy = x - own[X], y - own[Y]
    gap, heading = math.sqrt(dx * dx + dy * dy), angle_of(dx, dy)
    along = ((other[X] - own[X]) * dx + (other[Y] - own[Y]) * dy) / (gap * gap)
    nearest = min(max(along, 0.0), 1.0)
    room = math.sqrt(squared_gap(gate, 1 - side, own[X] + nearest * dx, own[Y] + nearest * dy))
    cost = weights.narrow * (max(_NARROW_M - room, 0.0) * (1.0 if other[REAL] else 0.2)) ** 2

    turn, firm = wrap(heading - own[HEADING]), min(gap / _CLOSE_M, 1.0)
    turning = weights.turn * _robust(turn) + weights.change_of_turn * _robust(
        turn - min(max(own[BEND] * gap, -0.8), 0.8)
    )
    cost += min(own[FIRMNESS], firm) * turning * (1.0 if real else 0.3)
    if real:
        cost += weights.splay * firm * other[FIRMNESS] * _robust(wrap(heading - other[HEADING]))
        usual = (own[SPACING] + other[SPACING]) / 2
        cost += weights.unmarked_turn * own[FIRMNESS] * _robust(turn) * max(gap / usual - 1, 0.0)
        odd = _width_at(gate, side, x, y) - own[WIDTH]
        cost += weights.odd_width * math.log(1 + odd * odd) * (1.0 if along > 0 else 0.3)
    return cost


@inline
def advance(gate: Floats, end: Floats, side: int, x: float, y: float, real: bool) -> float:
    """Moves `end`, a copy of the gate's, on to (x, y). Returns how far that is."""
    own, other, gap = gate[side], gate[1 - side], math.sqrt(squared_gap(gate, side, x, y))
    sure = real and own[REAL] > 0
    # A step from or to an imagined cone says little of the row's direction.
    heading = angle_of(x - own[X], y - own[Y]) if sure else other[HEADING]
    turn = min(gap / _CLOSE_M, 1.0) * wrap(heading - own[HEADING])
    end[X], end[Y], end[REAL], end[FIRMNESS] = x, y, real, 1.0 if sure else 0.5
    end[HEADING], end[BEND] = own[HEADING] + turn, sure * own[REAL] * turn / max(gap, 2.0)
    if sure:
        change = min(max(gap, _SPACINGS_M[0]), _SPACINGS_M[1]) - own[SPACING]
        end[SPACING] += change * (_WIDER_RATE if change > 0 else _CLOSER_RATE)
    if real and other[REAL] > 0:
        width = min(max(_width_at(gate, side, x, y), _WIDTHS_M[0]), _WIDTHS_M[1])
        end[WIDTH] += _WIDTH_RATE * min(max(width - own[WIDTH], -1.5), 1.5)
    return gap


@inline
def note_colour(end: Floats, side: int, colour: int) -> None:
    if colour <= _YELLOW:
        end[MISCOLOURED] += _COLOUR_RATE * ((colour != side) - end[MISCOLOURED])


@inline
def _robust(angle: float) -> float:
    return abs(angle) * min(abs(angle), 1.0)


@inline
def _width_at(gate: Floats, side: int, x: float, y: float) -> float:
    """Square to whichever row has a step abreast of the other's cone."""
    own, other = gate[side], gate[1 - side]
    dx, dy = x - own[X], y - own[Y]
    if (other[X] - x) * dx + (other[Y] - y) * dy > 0:
        cos, sin = cos_and_sin(other[HEADING])
        across = cos * (y - other[Y]) - sin * (x - other[X])
    else:
        across = -cross(own[X], own[Y], x, y, other[X], other[Y]) / math.sqrt(dx * dx + dy * dy)
    return float(-across if side else across)
