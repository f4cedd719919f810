"""From blue and yellow cones in any order to the lane that they mark."""

import math

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import (
    Floats,
    angles_between,
    distances_along,
    distances_to_segments,
    lengths,
)
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.lane import Lane
from fsai_sim.track.lane_search import MAX_SEARCHED_CONES, search_lane
from fsai_sim.track.stray_cones import miscoloured, spikes, with_outer_bends
from fsai_sim.track.strips import MAX_BRIDGE_M, find_strips, follow_chains

MAX_LANE_M = 100_000.0
_MAX_BRIDGE_TURN = math.radians(60)
_MAX_END_GATE = 1.5  # of the median: a longer one at an end reaches out of the lane
_ORANGE_REACH = 0.25  # of the lane's width
_STRAY_PASSES = 4
_FEWEST_GATES = 20  # of a track of its own; fewer are a fragment
_START_REACH_M = 10.0
_WIDEST_CROSSING_M = 45.0
_MOST_STRAYS, _PINCHED = 0.05, 0.4  # of the cones, and of the median width


def recover_lane(
    cones: Cones, thorough: bool = False, start: Floats | None = None
) -> tuple[Lane, list[str]]:
    """The lane, and warnings about what had to be left out of it.

    Where the cones mark several, it is the one at the point `start`, or else the longest.
    If `thorough`, it also takes in what triangles miss: wide, sharp bends, and crossings.
    """
    blue, yellow = cones.of(Colour.BLUE), cones.of(Colour.YELLOW)
    if min(len(blue), len(yellow)) < 3:
        raise InputError(
            f"a lane needs at least 3 blue and 3 yellow cones; found {len(blue)} and {len(yellow)}"
        )
    sided = np.vstack([blue, yellow])
    lane, others = _triangulated(cones, blue, yellow, start)
    if thorough:
        lane = with_outer_bends(lane, _without(blue, lane.left), _without(yellow, lane.right))
    unused = _without(sided, np.vstack([lane.left, lane.right]))
    is_doubtful = len(unused) > _MOST_STRAYS * len(sided) or _is_pinched(lane)
    if thorough and is_doubtful and len(sided) <= MAX_SEARCHED_CONES:
        is_blue = np.arange(len(sided)) < len(blue)
        found = search_lane(sided, np.column_stack([is_blue, ~is_blue]), _WIDEST_CROSSING_M)
        if found and found.closed and len(np.unique(found.gates)) > (1 - _MOST_STRAYS) * len(sided):
            whole = Lane(sided[found.gates[:, 0]], sided[found.gates[:, 1]], True)
            # A figure of eight is smoother than its two loops; two tracks joined up are not.
            circuits = [each for each in (lane, *others) if each.closed]
            if len(circuits) < 2 or _bending(whole) < sum(map(_bending, circuits)):
                lane, unused = whole, np.delete(sided, found.gates.ravel(), axis=0)
    if not len(unused):
        return lane, []
    x, y = min(unused.tolist())
    where = f"{len(unused)} of the blue and yellow cones, such as at ({x:.1f}, {y:.1f})"
    if len(_without(unused, _cones_of(others))) > len(sided) / 2:
        raise InputError(f"no single lane: check the colours of {where}")
    return lane, [f"no part of the lane: {where}"]


def _bending(lane: Lane) -> float:
    return float(np.sum(lane.curvature**2) * lane.route.spacing)


def _is_pinched(lane: Lane) -> bool:
    return bool(lane.widths_m.min() < _PINCHED * np.median(lane.widths_m))


def _triangulated(
    cones: Cones, blue: Floats, yellow: Floats, start: Floats | None
) -> tuple[Lane, list[Lane]]:
    left = _without(blue, blue[miscoloured(blue, yellow)])
    right = _without(yellow, yellow[miscoloured(yellow, blue)])
    lane, others = _trace(left, right, start)
    for _ in range(_STRAY_PASSES):
        strays = spikes(lane)
        if not len(strays):
            break
        left, right = _without(left, strays), _without(right, strays)
        lane, others = _trace(left, right, start)

    # Orange cones stand in for blue and yellow ones at the timing line.
    orange = cones.of(Colour.ORANGE, Colour.BIG_ORANGE)
    reach = _ORANGE_REACH * float(np.median(lane.widths_m))
    extra_left, extra_right = (_filling_gaps(orange, row, reach) for row in lane.rows())
    if len(extra_left) or len(extra_right):
        return _trace(np.vstack([left, extra_left]), np.vstack([right, extra_right]), start)
    return lane, others


def _trace(left: Floats, right: Floats, start: Floats | None) -> tuple[Lane, list[Lane]]:
    """The lane; and the other tracks, if the start tells it from them."""
    # Sorted, so that ties fall the same way whatever the order of the file's rows.
    points = np.vstack([side[np.lexsort(side.T)] for side in (left, right)])
    loops, pieces = [], []
    for pairs, closed in find_strips(points, np.arange(len(points)) < len(left)):
        gates = points[np.array(pairs)]  # gate, end, coordinate
        if closed:
            loops.append(gates)
        else:
            pieces.append(_trimmed(gates))
    found = [(gates, True) for gates in loops if _has_two_rows(gates)]
    found += _bridged([gates for gates in pieces if _has_two_rows(gates)])
    lanes = [Lane(gates[:, 0].copy(), gates[:, 1].copy(), closed) for gates, closed in found]
    if not lanes:
        raise InputError("found no lane with blue cones on the left and yellow on the right")
    if max(distances_along(each.left + each.right)[-1] / 2 for each in lanes) > MAX_LANE_M:
        raise InputError("the lane is longer than the limit of 100 km; positions must be in metres")
    tracks = [each for each in lanes if len(each.left) >= _FEWEST_GATES]
    if start is None or (lane := _nearest(tracks, start)) is None:
        return max(lanes, key=lambda each: len(each.left)), []
    others = [each for each in tracks if each is not lane]
    if not lane.closed and (circuits := [each for each in others if each.closed]):
        # Through a gap in an edge, the lane may have turned off between two tracks.
        taken = _cones_of(circuits)
        lane, rest = _trace(_without(left, taken), _without(right, taken), start)
        return lane, circuits + rest
    return lane, others


def _cones_of(lanes: list[Lane]) -> Floats:
    return np.vstack([np.empty((0, 2)), *(row for lane in lanes for row in lane.rows())])


def _nearest(lanes: list[Lane], point: Floats) -> Lane | None:
    def distance(lane: Lane) -> float:
        middle = (lane.left + lane.right) / 2
        ahead = np.vstack([middle[1:], middle[0 if lane.closed else -1]])
        return float(distances_to_segments(point, middle, ahead).min())

    near = [lane for lane in lanes if distance(lane) < _START_REACH_M]
    return min(near, key=distance, default=None)


def _has_two_rows(gates: Floats) -> bool:
    return all(len(np.unique(gates[:, end], axis=0)) >= 2 for end in (0, 1))


def _trimmed(gates: Floats) -> Floats:
    spans = lengths(gates[:, 0] - gates[:, 1])
    inside = np.flatnonzero(spans <= _MAX_END_GATE * np.median(spans))
    return gates[inside[0] : inside[-1] + 1]


def _bridged(pieces: list[Floats]) -> list[tuple[Floats, bool]]:
    """Join pieces whose ends face each other across a stretch without cones, shortest first."""
    if not pieces:
        return []
    middles = [piece.mean(axis=1) for piece in pieces]
    entries = KDTree([middle[0] for middle in middles])
    bridges = []
    for source, middle in enumerate(middles):
        leaving = middle[-1] - middle[max(len(middle) - 3, 0)]
        for target in entries.query_ball_point(middle[-1], MAX_BRIDGE_M):
            entry, entering = middles[target][0], middles[target][:3][-1] - middles[target][0]
            gap = entry - middle[-1]
            turns = angles_between(np.array([leaving, gap]), np.array([gap, entering]))
            if np.abs(turns).max() < _MAX_BRIDGE_TURN:
                bridges.append((float(lengths(gap)), source, target))
    following: dict[int, int] = {}
    entered = set()
    for _, source, target in sorted(bridges):
        if source not in following and target not in entered:
            following[source] = target
            entered.add(target)
    alone = set(range(len(pieces))) - entered - set(following)
    return [(pieces[index], False) for index in sorted(alone)] + [
        (np.vstack([pieces[index] for index in order]), closed)
        for order, closed in follow_chains(following)
    ]


def _without(points: Floats, unwanted: Floats) -> Floats:
    return points[KDTree(unwanted).query(points)[0] > 0] if len(unwanted) else points


def _filling_gaps(orange: Floats, row: Floats, reach: float) -> Floats:
    """The orange cones that stand on this edge, clear of its own cones."""
    distances, nearest = KDTree(row).query(orange, k=min(len(row), 4))
    offsets = [
        distances_to_segments(
            orange[:, None], row[nearest], row[np.clip(nearest + step, 0, len(row) - 1)]
        )
        for step in (-1, 1)
    ]
    offset = np.minimum(*offsets).min(axis=1)
    return orange[(offset < reach) & (distances[:, 0] > np.maximum(2 * offset, 0.5))]
