"""Which of a frame's detections are inside the lane, and how far."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats, distances_to_segments, lengths
from fsai_sim.track.cones import Colour
from fsai_sim.track.lane import Route

LEAST_COLOURED = 3  # cones in sight, among which one without a colour is odd
_MATCH_M, _LEAST_MATCHES = 0.8, 3
_ROW_CONE_M, _MAP_MOVED_M, _BESIDE_PATH_M, _AHEAD_M = 0.5, 1.5, 6.0, 45.0
_NARROW_M, _TOO_NARROW_M = 2.7, 2.2  # the rules ask for 3 m
_PAST_END_M, _IN_LINE_M = 4.0, 1.1  # the nose goes further than the path
_FIT_M = 0.6  # a figure that is drawn from the rules may miss its own cones by so much
_UNKNOWN = int(Colour.UNKNOWN)


@kernel
def intrusions(
    seen: Floats,
    colours: NDArray[np.uint8],
    colour_range_m: float,
    pose: tuple[float, float, float],
    mapped: Floats,
    path: Route,
    span: tuple[int, int],
    rows: tuple[Floats, Floats],
) -> tuple[Floats, Floats]:
    """Each detection's place on the map, and its depth in the lane: NaN past the path's end.

    `span` is the car's point of the path, and how many points were planned.
    """
    places, depths = _on_map(seen, pose, mapped), np.zeros(len(seen))
    coloured = 0
    for colour in colours:
        coloured += colour != _UNKNOWN
    for i in range(len(seen)):
        is_near = seen[i, 0] ** 2 + seen[i, 1] ** 2 < colour_range_m**2
        is_odd = is_near and colours[i] == _UNKNOWN and coloured >= LEAST_COLOURED
        depths[i] = _depth(places[i, 0], places[i, 1], is_odd, mapped, path, span, rows)
    return places, depths


@subkernel
def _on_map(seen: Floats, pose: tuple[float, float, float], mapped: Floats) -> Floats:
    """The frame is fitted to the map's cones, which takes out a crooked mount or a late stamp."""
    places, cos, sin = np.empty((len(seen), 2)), math.cos(pose[2]), math.sin(pose[2])
    count, own, theirs, product = 0, 0j, 0j, 0j
    origin = complex(pose[0], pose[1])
    for i in range(len(seen)):
        place = complex(seen[i, 0], seen[i, 1]) * complex(cos, sin)
        cone, gap = _nearest(mapped, place.real + pose[0], place.imag + pose[1])
        if gap < _MATCH_M:
            match = complex(mapped[cone, 0], mapped[cone, 1]) - origin
            count, own, theirs = count + 1, own + place, theirs + match
            product += match * place.conjugate()
    turn, shift = 1 + 0j, 0j
    if count >= _LEAST_MATCHES:
        turn = product - theirs * own.conjugate() / count + 1e-9
        turn /= abs(turn)
        shift = (theirs - turn * own) / count
    for i in range(len(seen)):
        place = origin + shift + turn * complex(seen[i, 0], seen[i, 1]) * complex(cos, sin)
        places[i, 0], places[i, 1] = place.real, place.imag
    return places


@inline
def _nearest(points: Floats, x: float, y: float) -> tuple[int, float]:
    nearest, least = 0, math.inf
    for i in range(len(points)):
        squared = (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2
        nearest, least = (i, squared) if squared < least else (nearest, least)
    return nearest, math.sqrt(least)


@inline
def _depth(
    x: float,
    y: float,
    is_odd: bool,
    mapped: Floats,
    path: Route,
    span: tuple[int, int],
    rows: tuple[Floats, Floats],
) -> float:
    points, (first, planned) = path.points, span
    end = first + min(round(_AHEAD_M / path.spacing), planned if path.closed else planned - first)
    abreast, least = first, math.inf
    for i in range(first, end):
        squared = (points[i % planned, 0] - x) ** 2 + (points[i % planned, 1] - y) ** 2
        abreast, least = (i, squared) if squared < least else (abreast, least)
    is_past = abreast == end - 1
    if abreast == first or (is_past and least > _PAST_END_M**2):
        return math.nan
    if least > _BESIDE_PATH_M**2:
        return 0.0
    from_x, from_y, depth = points[abreast % planned, 0], points[abreast % planned, 1], math.inf
    if is_past:
        before = (abreast - 1) % planned
        dx, dy = from_x - points[before, 0], from_y - points[before, 1]
        aside = abs(dx * (y - from_y) - dy * (x - from_x)) / path.spacing
        is_at_end = least < _IN_LINE_M**2  # no edge comes so near, whatever its colour
        return _IN_LINE_M if is_at_end or (is_odd and aside < _IN_LINE_M) else math.nan
    for side in range(2):
        cone, gap = _nearest(rows[side], x, y)
        if _ROW_CONE_M <= gap < _MAP_MOVED_M:  # the map may have moved since the rows were drawn
            own = _nearest(mapped, rows[side][cone, 0], rows[side][cone, 1])[0]
            if len(mapped) and math.hypot(mapped[own, 0] - x, mapped[own, 1] - y) < _ROW_CONE_M:
                return 0.0
        if gap < _ROW_CONE_M:  # the planner may have taken what is in the lane for its edge
            width = _from_row(rows[1 - side], path.closed, x, y, x, y)
            if width < _TOO_NARROW_M:
                return _NARROW_M - width
            if is_odd or width < _NARROW_M:
                return (1 - 2 * side) * _right_of_neighbours(rows[side], cone)
            return 0.0
        depth = min(depth, _from_row(rows[side], path.closed, x, y, from_x, from_y))
    return depth


@inline
def _from_row(row: Floats, closed: bool, x: float, y: float, from_x: float, from_y: float) -> float:
    """The distance from a row to (x, y), or zero if the row lies between the two points."""
    least, way_x, way_y = math.inf, from_x - x, from_y - y
    for i in range(0 if closed else 1, len(row)):
        ax, ay, bx, by = row[i - 1, 0] - x, row[i - 1, 1] - y, row[i, 0] - x, row[i, 1] - y
        dx, dy = bx - ax, by - ay
        parts_ends = (way_x * ay - way_y * ax) * (way_x * by - way_y * bx) < 0
        if parts_ends and (dy * ax - dx * ay) * (dx * (way_y - ay) - dy * (way_x - ax)) < 0:
            return 0.0
        share = min(max(-(ax * dx + ay * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
        least = min(least, (ax + share * dx) ** 2 + (ay + share * dy) ** 2)
    return math.sqrt(least)


@inline
def _right_of_neighbours(row: Floats, cone: int) -> float:
    """How far a cone is from the line between the one before it and the one after."""
    after = cone
    while after < len(row) - 1 and row[after, 0] == row[cone, 0] and row[after, 1] == row[cone, 1]:
        after += 1
    before = max(cone - 1, 0)
    dx, dy = row[after, 0] - row[before, 0], row[after, 1] - row[before, 1]
    across = dy * (row[cone, 0] - row[before, 0]) - dx * (row[cone, 1] - row[before, 1])
    return float(across / math.sqrt(dx * dx + dy * dy + 1e-12))


def depths_in_figure(
    places: Floats, colours: NDArray[np.uint8], rows: tuple[Floats, Floats]
) -> Floats:
    """For a lane of one width that crosses itself, where one pass's rows run through the next."""
    middle, half_width = (rows[0] + rows[1]) / 2, lengths(rows[0] - rows[1]).min() / 2
    away = [distances_to_segments(place, middle[:-1], middle[1:]).min() for place in places]
    return np.asarray(np.maximum(half_width - np.array(away) - _FIT_M * (colours != _UNKNOWN), 0.0))
