"""The two sides of a lane, and how far the car's body is from them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.protocols import Estimate
from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.outline import Outline
from fsai_sim.track.cones import BIG_CONE_RADIUS_M, CONE_RADIUS_M, Colour
from fsai_sim.track.lane import Route

GAPS = 4  # on each side: at the nose, and along the rest of the body
FAR_M = 10.0
_BEHIND_M, _AHEAD_M = 5.0, 6.5
_INTRUDING_M = 0.03, 1.3
_MAX_BULGE_M = 0.45
_PADDING = 24  # gates repeated before and after a lap
_AS_NEAR_M = 0.3
_NO_ROW, _BIG = np.zeros((0, 2)), int(Colour.BIG_ORANGE)


class Boundaries(NamedTuple):
    """Lines through the cones. On the outside of a bend they bulge, as the row of cones does."""

    posts: Floats  # x, y, and the bulge of the span that follows; the left boundary, then the right
    windows: Indices  # by gate and side: the first and last post that a car there can touch


def sure_cones(estimate: Estimate, least_sightings: int) -> tuple[Floats, NDArray[np.uint8]]:
    """The positions and colours of the cones that were seen often enough."""
    positions, colours = estimate.cones.positions, estimate.cones.colours
    if estimate.sightings is None:
        return positions, colours
    is_sure = estimate.sightings >= least_sightings
    return positions.compress(is_sure, axis=0), colours[is_sure]


def boundaries_of(route: Route, positions: Floats, colours: NDArray[np.uint8]) -> Boundaries:
    """Any of the given cones that stands inside the lane joins the nearer boundary."""
    cones = _with_extra_radius(positions, colours)
    return _joined(_side(route.left, 1.0, route, cones), _side(route.right, -1.0, route, cones))


def boundaries_beside(
    route: Route, rows: tuple[Floats, Floats] | None, positions: Floats, colours: NDArray[np.uint8]
) -> Boundaries:
    """From a planner's left and right row, with a gate for each point of the route."""
    cones, sides = _with_extra_radius(positions, colours), []
    for given, side in zip(rows or (_NO_ROW, _NO_ROW), (1.0, -1.0), strict=True):
        places = given @ (1, 1j)
        row = given.compress(places != np.concatenate([[math.inf], places[:-1]]), axis=0)
        if len(row) < 2:
            sides.append((np.zeros((0, 3)), np.tile([0, -1], (len(route.points), 1))))
        else:
            posts, windows = _side(row, side, route, cones)
            sides.append((posts, windows.take(_spans_abreast(route.points, row, route.closed), 0)))
    return _joined(*sides)


def _with_extra_radius(positions: Floats, colours: NDArray[np.uint8]) -> Floats:
    cones = np.empty((len(positions), 3))
    cones[:, :2], cones[:, 2] = positions, (colours == _BIG) * (BIG_CONE_RADIUS_M - CONE_RADIUS_M)
    return cones


def _side(row: Floats, side: float, route: Route, cones: Floats) -> tuple[Floats, Indices]:
    padding = _PADDING * route.closed
    ends = row.take(np.arange(-padding, len(row) + padding), axis=0, mode="wrap")
    posts, windows = _boundary(ends, side, cones)
    return posts, windows[padding : padding + len(row)]


def _joined(left: tuple[Floats, Indices], right: tuple[Floats, Indices]) -> Boundaries:
    windows = np.concatenate([left[1], right[1] + len(left[0])], axis=1).reshape(-1, 2, 2)
    return Boundaries(np.concatenate([left[0], right[0]]), windows)


@kernel
def _spans_abreast(points: Floats, row: Floats, closed: bool) -> Indices:
    """For each point, the cone before it. It goes on in order, so a lane may cross itself."""
    spans, found = len(row) - (not closed), np.empty(len(points), np.intp)
    at, least = 0, math.inf
    for span in range(spans):
        gap = _from_span(row, span, points[0, 0], points[0, 1])
        if gap < least - _AS_NEAR_M:
            at, least = span, gap
    for i in range(len(points)):
        x, y, first = points[i, 0], points[i, 1], at
        end = first + 4 if closed else min(first + 4, spans)
        least = _from_span(row, at, x, y)
        for span in range(first + 1, end):
            gap = _from_span(row, span % spans, x, y)
            if gap < least:
                at, least = span % spans, gap
        found[i] = at
    return found


@inline
def _from_span(row: Floats, span: int, x: float, y: float) -> float:
    end, dx, dy = (span + 1) % len(row), x - row[span, 0], y - row[span, 1]
    span_x, span_y = row[end, 0] - row[span, 0], row[end, 1] - row[span, 1]
    share = min(max((dx * span_x + dy * span_y) / (span_x**2 + span_y**2 + 1e-12), 0.0), 1.0)
    return math.sqrt((dx - share * span_x) ** 2 + (dy - share * span_y) ** 2)


@kernel
def _boundary(ends: Floats, side: float, cones: Floats) -> tuple[Floats, Indices]:
    posts, post_at = np.empty((1, 3)), np.zeros(len(ends), np.intp)
    posts[0, 0], posts[0, 1] = ends[0, 0], ends[0, 1]
    count = len(posts)
    for gate in range(1, len(ends)):
        x, y, first = posts[count - 1, 0], posts[count - 1, 1], count
        next_x, next_y = ends[gate, 0], ends[gate, 1]
        length = math.hypot(next_x - x, next_y - y)
        if length > 1e-6:
            if count + len(cones) >= len(posts):
                posts = _with_room(posts, count, len(ends) + count + len(cones))
            cos, sin = (next_x - x) / length, (next_y - y) / length
            for cone in range(len(cones)):
                dx, dy = cones[cone, 0] - x, cones[cone, 1] - y
                along, inwards = cos * dx + sin * dy, side * (sin * dx - cos * dy) + cones[cone, 2]
                if 0.05 < along < length - 0.05 and _INTRUDING_M[0] < inwards < _INTRUDING_M[1]:
                    right = side * inwards
                    post = x + along * cos + right * sin, y + along * sin - right * cos, along
                    count = _insert(posts, first, count, post)
            count = _insert(posts, first, count, (next_x, next_y, length))
        post_at[gate] = count - 1

    boundary, along_m, turns = np.zeros((count, 3)), np.zeros(count), np.zeros(count)
    for i in range(count):
        boundary[i, 0], boundary[i, 1] = posts[i, 0], posts[i, 1]
        if i:
            in_x, in_y = posts[i, 0] - posts[i - 1, 0], posts[i, 1] - posts[i - 1, 1]
            along_m[i] = along_m[i - 1] + math.hypot(in_x, in_y)
            if i + 1 < count:
                out_x, out_y = posts[i + 1, 0] - posts[i, 0], posts[i + 1, 1] - posts[i, 1]
                turns[i] = -side * math.atan2(
                    in_x * out_y - in_y * out_x, in_x * out_x + in_y * out_y
                )
    for i in range(count - 1):
        bulge = min(turns[i], turns[i + 1]) * (along_m[i + 1] - along_m[i]) / 8
        boundary[i, 2] = min(max(bulge, 0.0), _MAX_BULGE_M)
    windows, behind, ahead = np.empty((len(ends), 2), np.intp), 0, 0
    for gate in range(len(ends)):
        here, onward = along_m[post_at[gate]], along_m[post_at[min(gate + 1, len(ends) - 1)]]
        while along_m[behind] < here - _BEHIND_M:
            behind += 1
        while ahead < count - 1 and along_m[ahead] < onward + _AHEAD_M:
            ahead += 1
        windows[gate, 0], windows[gate, 1] = max(behind - 1, 0), ahead
    return boundary, windows


@subkernel
def _with_room(posts: Floats, count: int, more: int) -> Floats:
    larger = np.empty((count + more, 3))
    for i in range(count):
        for column in range(3):
            larger[i, column] = posts[i, column]
    return larger


@inline
def _insert(posts: Floats, first: int, end: int, post: tuple[float, float, float]) -> int:
    """Keeps the rows from `first` in the order of their last column. Returns their new end."""
    at = end
    while at > first and posts[at - 1, 2] > post[2]:
        for column in range(3):
            posts[at, column] = posts[at - 1, column]
        at -= 1
    posts[at, 0], posts[at, 1], posts[at, 2] = post
    return end + 1


@inline
def measure_gaps(
    boundaries: Boundaries, gate: int, body: Outline, x: float, y: float, yaw: float, gaps: Floats
) -> None:
    """Fills a row for each gap: from the body to a cone's base, then its slope by x, y and yaw."""
    cos, sin, posts = math.cos(yaw), math.sin(yaw), boundaries.posts
    for index in range(2):
        side, row = 1.0 - 2 * index, 2 * index
        first, last = boundaries.windows[gate, index, 0], boundaries.windows[gate, index, 1]
        for end, along in enumerate((body.nose, -body.tail)):
            arm_x = cos * along - sin * side * body.half_width
            arm_y = sin * along + cos * side * body.half_width
            gap, by_x, by_y = _from_boundary(posts, first, last, side, x + arm_x, y + arm_y)
            _note(gaps, row + end, gap, by_x, by_y, by_y * arm_x - by_x * arm_y)
        for post in range(first, last + 1):
            dx, dy = posts[post, 0] - x, posts[post, 1] - y
            along, outwards = cos * dx + sin * dy, side * (cos * dy - sin * dx)
            gap = outwards - body.half_width
            abreast = -body.tail < along < body.nose and outwards > -body.half_width
            if abreast and gap - CONE_RADIUS_M < gaps[row + 1, 0]:
                _note(gaps, row + 1, gap, side * sin, -side * cos, -side * along)


@inline
def _note(gaps: Floats, row: int, gap: float, by_x: float, by_y: float, by_yaw: float) -> None:
    gaps[row, 0], gaps[row, 1], gaps[row, 2], gaps[row, 3] = gap - CONE_RADIUS_M, by_x, by_y, by_yaw


@inline
def _from_boundary(
    posts: Floats, first: int, last: int, side: float, x: float, y: float
) -> tuple[float, float, float]:
    """Positive inside the lane, with its slope. Nothing is known past the ends."""
    nearest, best, best_share = math.inf, -1, 0.0
    for post in range(first, last):
        span_x, span_y = posts[post + 1, 0] - posts[post, 0], posts[post + 1, 1] - posts[post, 1]
        dx, dy = x - posts[post, 0], y - posts[post, 1]
        share = min(max((dx * span_x + dy * span_y) / (span_x**2 + span_y**2), 0.0), 1.0)
        squared = (dx - share * span_x) ** 2 + (dy - share * span_y) ** 2
        if squared < nearest:
            nearest, best, best_share = squared, post, share
    if best < 0 or best + best_share <= first or best + best_share >= last:
        return FAR_M, 0.0, 0.0
    span_x, span_y = posts[best + 1, 0] - posts[best, 0], posts[best + 1, 1] - posts[best, 1]
    dx = x - posts[best, 0] - best_share * span_x
    dy = y - posts[best, 1] - best_share * span_y
    gap = math.copysign(max(math.sqrt(nearest), 1e-9), side * (span_y * dx - span_x * dy))
    bulge = 4 * posts[best, 2]
    lean = bulge * (1 - 2 * best_share) / (span_x**2 + span_y**2)
    return (
        gap + bulge * best_share * (1 - best_share),
        dx / gap + lean * span_x,
        dy / gap + lean * span_y,
    )
