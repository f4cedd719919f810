"""The lane's edges as a car can know them: the detected cones, remembered and joined up.

Cones are kept in the odometry's frame, as rows of a table. Neighbours of one colour are joined,
nearest first, and each row of cones then runs on through those whose colour is not yet known.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.cones import Colour

MOST_CONES = 160
X, Y, SIGHTINGS, BLUENESS, UNSEEN = range(5)  # the columns; the last counts frames
_BLUE, _YELLOW, _UNKNOWN = int(Colour.BLUE), int(Colour.YELLOW), int(Colour.UNKNOWN)
_SAME_CONE_M = 0.6
_NEAR_M = 6.0  # a cone this near may have left the view, and is kept
_MOST_UNSEEN = 6
_USUAL_GAP_M, _LONGEST_GAP_M = 6.0, 11.0  # the longer is for one cone that is missing
# Cosines of the sharpest bend: in a row of one colour, and into a cone that has none or a gap.
_KNOWN_BEND, _GUESSED_BEND = math.cos(math.radians(80)), math.cos(math.radians(35))
_RUN_ON_M, _BINS = 4.0, 220
_ALONG = math.sin(math.radians(15))


@kernel
def remember_cones(
    table: Floats,
    count: int,
    pose: tuple[float, float, float],
    positions: Floats,
    colours: NDArray[np.uint8],
    least_weight: float,
) -> int:
    """Takes in one frame of detections, made from `pose`. Returns the count of rows now.

    The more the poses drift, the more weight a new sighting needs.
    """
    x, y, cos, sin = pose[0], pose[1], math.cos(pose[2]), math.sin(pose[2])
    known = count
    for row in range(count):
        table[row, UNSEEN] += 1.0
    for i in range(len(positions)):
        at_x = x + cos * positions[i, 0] - sin * positions[i, 1]
        at_y = y + sin * positions[i, 0] + cos * positions[i, 1]
        match, least = count, _SAME_CONE_M**2
        for row in range(known):
            gap = (table[row, X] - at_x) ** 2 + (table[row, Y] - at_y) ** 2
            if gap < least:
                match, least = row, gap
        if match == len(table):
            continue
        if match == count:
            for column in range(table.shape[1]):
                table[count, column] = 0.0
            count += 1
        table[match, SIGHTINGS] += 1.0
        weight = max(1.0 / table[match, SIGHTINGS], least_weight)
        table[match, X] += weight * (at_x - table[match, X])
        table[match, Y] += weight * (at_y - table[match, Y])
        if colours[i] in (_BLUE, _YELLOW):
            table[match, BLUENESS] += 1.0 if colours[i] == _BLUE else -1.0
        elif colours[i] != _UNKNOWN:  # an orange cone that was once taken for blue has no side
            table[match, BLUENESS] = math.trunc(table[match, BLUENESS] / 2)
        table[match, UNSEEN] = 0.0
    kept = 0
    for row in range(count):
        dx, dy = table[row, X] - x, table[row, Y] - y
        is_passed = dx * dx + dy * dy < _NEAR_M**2 and cos * dx + sin * dy < 0.5
        if table[row, UNSEEN] < min(_MOST_UNSEEN, 2 * table[row, SIGHTINGS]) or (
            is_passed and table[row, SIGHTINGS] > 1
        ):
            for column in range(table.shape[1]):
                table[kept, column] = table[row, column]
            kept += 1
    return kept


@kernel
def join_cones(table: Floats, count: int, x: float, y: float, yaw: float, edges: Floats) -> int:
    """Fills rows of `edges` (x1, y1, x2, y2), and returns how many."""
    links = np.full((count, 2), -1, np.intp)
    pairs, gaps = _close_pairs(table, count)
    order, found, waiting = _nearest_first(gaps), 0, len(gaps)
    cos, sin = math.cos(yaw), math.sin(yaw)
    for sweep in range(4):  # each later one carries the rows on by a cone or more
        kept, before = 0, found
        for pair in order[:waiting]:
            a, b = pairs[pair, 0], pairs[pair, 1]
            if links[a, 1] >= 0 or links[b, 1] >= 0 or links[a, 0] == b:
                continue
            order[kept], kept = pair, kept + 1
            is_sure = table[a, BLUENESS] * table[b, BLUENESS] > 0 and gaps[pair] < _USUAL_GAP_M
            is_alone = max(links[a, 0], links[b, 0]) < 0
            if not is_sure and (
                sweep == 0 or (is_alone and not _is_beside(table, a, b, (x, y, cos, sin)))
            ):
                continue
            least = _KNOWN_BEND if is_sure else _GUESSED_BEND
            if _bend(table, links, a, b) > least and _bend(table, links, b, a) > least:
                links[a, int(links[a, 0] >= 0)], links[b, int(links[b, 0] >= 0)] = b, a
                found = _add(edges, found, table[a, X], table[a, Y], table[b, X], table[b, Y])
        waiting = 0 if sweep and found == before else kept
    # At the start, the cones beside the car have never been in view.
    for a in range(count):
        if links[a, 0] >= 0 and links[a, 1] < 0:
            at_x, at_y = table[a, X], table[a, Y]
            dx, dy = at_x - table[links[a, 0], X], at_y - table[links[a, 0], Y]
            scale = _RUN_ON_M / math.hypot(dx, dy)
            is_backwards = scale * (dx * cos + dy * sin) < -0.8 * _RUN_ON_M
            if is_backwards and math.hypot(at_x - x, at_y - y) < _NEAR_M:
                found = _add(edges, found, at_x, at_y, at_x + scale * dx, at_y + scale * dy)
    return found


@subkernel
def _close_pairs(table: Floats, count: int) -> tuple[Indices, Floats]:
    """Of cones that were seen more than once, and are not of opposite sides."""
    most = count * count // 2
    pairs, gaps, found = np.empty((most, 2), np.intp), np.empty(most), 0
    needed = 1.0
    for a in range(count):
        needed = max(needed, min(table[a, SIGHTINGS], 2.0))  # in the first frame, none has been
    for a in range(count):
        for b in range(a):
            gap = (table[a, X] - table[b, X]) ** 2 + (table[a, Y] - table[b, Y]) ** 2
            is_seen = min(table[a, SIGHTINGS], table[b, SIGHTINGS]) >= needed
            if is_seen and gap < _LONGEST_GAP_M**2 and table[a, BLUENESS] * table[b, BLUENESS] >= 0:
                pairs[found, 0], pairs[found, 1], gaps[found] = a, b, math.sqrt(gap)
                found += 1
    return pairs[:found], gaps[:found]


@subkernel
def _nearest_first(gaps: Floats) -> Indices:
    """A counting sort, to 5 cm: a comparison sort took most of a frame's time."""
    starts, order = np.zeros(_BINS + 2, np.intp), np.empty(len(gaps), np.intp)
    for gap in gaps:
        starts[int(gap * (_BINS / _LONGEST_GAP_M)) + 1] += 1
    for place in range(_BINS + 1):
        starts[place + 1] += starts[place]
    for pair in range(len(gaps)):
        place = int(gaps[pair] * (_BINS / _LONGEST_GAP_M))
        order[starts[place]] = pair
        starts[place] += 1
    return order


@inline
def _is_beside(table: Floats, a: int, b: int, car: tuple[float, float, float, float]) -> bool:
    """Whether two cones run along the car from near it, as the first blue and the big orange do."""
    (x, y, cos, sin), dx, dy = car, table[b, X] - table[a, X], table[b, Y] - table[a, Y]
    near = a if dx * cos + dy * sin > 0 else b
    is_along = (dx * sin - dy * cos) ** 2 < _ALONG**2 * (dx * dx + dy * dy)
    return bool(is_along and (table[near, X] - x) ** 2 + (table[near, Y] - y) ** 2 < _NEAR_M**2)


@inline
def _bend(table: Floats, links: Indices, a: int, b: int) -> float:
    """The cosine of the turn at `a`, from its one neighbour on to `b`."""
    before = links[a, 0]
    if before < 0:
        return 1.0
    in_x, in_y = table[a, X] - table[before, X], table[a, Y] - table[before, Y]
    out_x, out_y = table[b, X] - table[a, X], table[b, Y] - table[a, Y]
    return float(in_x * out_x + in_y * out_y) / math.sqrt(
        (in_x**2 + in_y**2) * (out_x**2 + out_y**2)
    )


@inline
def _add(edges: Floats, found: int, x1: float, y1: float, x2: float, y2: float) -> int:
    edges[found, 0], edges[found, 1], edges[found, 2], edges[found, 3] = x1, y1, x2, y2
    return found + 1
