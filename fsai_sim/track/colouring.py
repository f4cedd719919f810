"""Blue and yellow, for a map whose cones have no colours."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, angles_between, lengths, signed_area
from fsai_sim.track.cones import Colour, ConeMap, Cones, spaced_out
from fsai_sim.track.events import Skidpad, find_skidpad_without_colours
from fsai_sim.track.file_settings import REVERSE_FLAG
from fsai_sim.track.lane import Lane
from fsai_sim.track.lane_search import MAX_SEARCHED_CONES, search_lane

_SAME_PLACE_M = 0.7  # a SLAM's map holds some cones twice
# Of a closed lane, and an open one.
_LEAST_SHARE, _WIDEST_M = {True: 0.7, False: 0.8}, {True: 16.0, False: 8.0}
_MOST_WIDENING = 2.0
_SMOOTH_TURN = math.radians(70)
_NEAR_LANE_M, _LONGEST_GAP_M = 6.0, 16.0
_CUSTOMARY = np.array([1.0, 0.3])  # a car at the origin faces +x, or else +y
_FEWEST = 6
_NO_LANE = (
    "the points have no colours, and do not stand in two rows as a lane's cones do; if they are a "
    "path or a drive's log, --set track_file.path_width_m=4 places cones along it"
)


def with_colours(source: ConeMap) -> ConeMap:
    """Unchanged, if it has blue and yellow cones."""
    cones = source.cones
    plain = cones.colours == (
        Colour.UNKNOWN if len(cones.of(Colour.UNKNOWN)) >= _FEWEST else Colour.ORANGE
    )
    if len(cones.of(Colour.BLUE, Colour.YELLOW)) >= _FEWEST or plain.sum() < _FEWEST:
        return source
    points, colours = cones.positions[plain], cones.colours.copy()
    if np.ptp(points, axis=0).max() < 0.5:
        raise InputError("all points lie within 0.5 m; if they are degrees, name them lat and lon")
    places = points[spaced_out(points, _SAME_PLACE_M)]
    if len(places) > MAX_SEARCHED_CONES:
        raise InputError(f"more cones without colours than the limit of {MAX_SEARCHED_CONES:,}")
    if len(places) < _FEWEST or _is_one_line(points):
        raise InputError(_NO_LANE)
    if pad := find_skidpad_without_colours(places):
        found, way = _skidpad_colours(source, pad, places), "enters the skidpad"
    else:
        found, way = _lane_colours(source, places)
    colours[plain] = found[KDTree(places).query(points)[1]]
    strays = int(np.sum(colours[plain] == Colour.UNKNOWN))
    note = (
        "the cones have no colours: they are now blue on the left and yellow on the right"
        + f" ({strays} off the lane stay unknown)" * bool(strays)
        + f", for a car that {way}; {REVERSE_FLAG} turns it round"
    )
    return replace(source, cones=Cones(cones.positions, colours), warnings=(*source.warnings, note))


def _is_one_line(points: Floats) -> bool:
    """In the file's order. One edge after the other would turn sharply, or go round twice."""
    steps = np.diff(points, axis=0)
    steps = steps[lengths(steps) > 0]
    turns, gaps = angles_between(steps[:-1], steps[1:]), lengths(steps)
    is_smooth = np.abs(turns).max() < _SMOOTH_TURN and gaps.max() < 3 * np.median(gaps)
    return bool(is_smooth and abs(turns.sum()) < 3 * math.pi)


def _lane_colours(source: ConeMap, places: Floats) -> tuple[NDArray[np.uint8], str]:
    found = search_lane(places, np.ones((len(places), 2), bool), _LONGEST_GAP_M)
    lane = found and Lane(places[found.gates[:, 0]], places[found.gates[:, 1]], found.closed)
    if not (found and lane and _is_plausible(lane, len(np.unique(found.gates)) / len(places))):
        raise InputError(_NO_LANE)
    is_forwards, way = _direction(source, lane)
    colours = np.full(len(places), Colour.UNKNOWN, np.uint8)
    left, right = found.gates.T if is_forwards else found.gates.T[::-1]
    colours[left], colours[right] = Colour.BLUE, Colour.YELLOW
    return colours, way


def _is_plausible(lane: Lane, share: float) -> bool:
    """The two sides of a path's long loop would pass for a lane, but for their distance."""
    if share < _LEAST_SHARE[lane.closed] or min(map(len, lane.rows())) < 3:
        return False
    narrow, usual, wide = np.percentile(lane.widths_m, [10, 50, 90])
    return bool(usual < _WIDEST_M[lane.closed] and wide < _MOST_WIDENING * narrow)


def _direction(source: ConeMap, lane: Lane) -> tuple[bool, str]:
    """Whether the car drives the lane as it was found, and the reason in words."""
    start = np.array(source.start[:2] if source.start else (0.0, 0.0))
    along = lane.pose_at(lane.nearest_station(start))
    if source.start:
        return math.cos(along.yaw - source.start.yaw) > 0, "heads as the file's does"
    if not lane.closed:
        first, last = lengths(lane.left[[0, -1]] + lane.right[[0, -1]])
        return bool(first <= last), "starts at the end nearer the origin"
    if source.origin_may_be_start and lengths(along.to_local(start)) < _NEAR_LANE_M:
        return _is_customary(along.yaw), "leaves the origin towards +x, or else +y"
    return signed_area(lane.route.points) > 0, "laps anticlockwise"


def _skidpad_colours(source: ConeMap, pad: Skidpad, places: Floats) -> NDArray[np.uint8]:
    along, across = pad.crossing.to_local(places).T
    straights = along[(np.abs(across) < pad.half_width + 1) & (np.abs(along) > pad.radius)]
    exit_is_ahead = np.ptp(np.append(straights, 0)) and straights.max() + straights.min() > 0
    if not (exit_is_ahead if len(straights) else _is_customary(pad.crossing.yaw)):
        pad = pad.turned_round()
    pad = pad.entered_from(np.array(source.start[:2] if source.start else (0.0, 0.0)))
    local = pad.crossing.to_local(places)
    outwards = pad.from_centre_line(local)
    colours = np.where((outwards > 0) == (local[:, 1] < 0), Colour.BLUE, Colour.YELLOW)
    on_ring = np.abs(np.abs(outwards) - pad.half_width) < 0.5
    in_straight = np.abs(local[:, 1]) < pad.half_width + 1
    others = np.where(in_straight, Colour.ORANGE, Colour.UNKNOWN)
    return np.where(on_ring, colours, others).astype(np.uint8)


def _is_customary(yaw: float) -> bool:
    return bool(_CUSTOMARY @ (math.cos(yaw), math.sin(yaw)) > 0)
