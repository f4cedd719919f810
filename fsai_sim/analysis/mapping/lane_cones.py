"""Which of a drive's objects are the track's cones, and on which side of the car they stood."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.analysis.mapping.driven import STEP_M, driven_path, one_lap
from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Pose, distances_to_segments, lengths
from fsai_sim.track.build import build_track
from fsai_sim.track.car_size import CarSize
from fsai_sim.track.colouring import with_colours
from fsai_sim.track.cones import Colour, ConeMap, Cones
from fsai_sim.track.events import find_skidpad_without_colours
from fsai_sim.track.lane import Lane
from fsai_sim.track.model import Track

_BESIDE_SKIDPAD_M = 2.6  # from the path, in a lane of 3 m
_WIDTHS_FROM_PATH, _ON_EDGE_M, _MARKER_M = 1.2, 0.6, 2.0
_FEWEST_SIGHTINGS = 0.15  # of the median, among the objects by the path
# A good look at an object: how near, how far off straight ahead, and in how many frames.
_CLEAR_M, _CLEAR_RAD, _CLEAR_LOOKS = 15.0, np.radians(50), 2
_ORIGIN = Pose(0.0, 0.0, 0.0)


class LaneCones(NamedTuple):
    is_cone: NDArray[np.bool_]  # of each object
    cones: Cones
    track: Track | None
    fault: str = ""  # why there is no track


def find_lane_cones(drive: MappedDrive, name: str, vehicle: CarSize) -> LaneCones:
    """Beyond an open lane the track goes on, so whatever the car had a good look at is kept too."""
    objects = drive.objects
    try:
        sided = _coloured_as_skidpad(drive) or _coloured_by_side(drive)
        rough = build_track(name, ConeMap(sided, _ORIGIN), vehicle, thorough=True)
        gaps_m = _gaps_to(rough.lane.segments(), objects.positions)
        is_marker = np.isin(sided.colours, (Colour.ORANGE, Colour.BIG_ORANGE))
        is_edge = (gaps_m < _ON_EDGE_M) & (sided.colours != Colour.UNKNOWN)
        is_cone = on_lane = is_edge | (is_marker & (gaps_m < _MARKER_M))
        colours = np.where(on_lane | is_marker, sided.colours, Colour.UNKNOWN).astype(np.uint8)
        if rough.lane.closed:
            guessed = is_edge & (objects.colours == Colour.UNKNOWN)
            colours[guessed] = _colours_in(rough.lane, objects.positions[guessed])
        elif rough.event == "circuit":
            is_cone = on_lane | _seen_clearly(drive)
        else:
            is_cone = on_lane | (_seen_clearly(drive) & _in_line(rough.lane, objects.positions))
        cones = Cones(objects.positions[is_cone], colours[is_cone])
        track = build_track(name, ConeMap(cones, _ORIGIN), vehicle, thorough=True)
    except InputError as error:
        is_cone = _seen_clearly(drive)
        cones = Cones(objects.positions[is_cone], objects.colours[is_cone])
        return LaneCones(is_cone, cones, None, str(error))
    return LaneCones(is_cone, cones, track)


def _coloured_as_skidpad(drive: MappedDrive) -> Cones | None:
    """None if it is not one, or if the detector has coloured it."""
    places, colours = drive.objects.positions, drive.objects.colours.copy()
    is_near = KDTree(driven_path(drive.poses)[0]).query(places)[0] < _BESIDE_SKIDPAD_M
    is_near &= _is_seen_often(drive, is_near)
    has_sides = len(drive.objects.of(Colour.BLUE, Colour.YELLOW))
    if has_sides or not find_skidpad_without_colours(places[is_near]):
        return None
    near = Cones(places[is_near], colours[is_near])
    colours[is_near] = with_colours(ConeMap(near, _ORIGIN)).cones.colours
    return Cones(places, colours)


def _coloured_by_side(drive: MappedDrive) -> Cones:
    """Objects far from the path, or seldom seen, have no colour. The detector's is kept."""
    places, detected = drive.objects.positions, drive.objects.colours
    path, directions = driven_path(one_lap(drive.poses))
    gaps_m, nearest = KDTree(path).query(places)
    offsets, along = places - path[nearest], directions[nearest]
    is_left = along[:, 0] * offsets[:, 1] > along[:, 1] * offsets[:, 0]
    # The car may stop before the last cones, or start after the first.
    is_abreast = np.abs(np.sum(offsets * along, axis=1)) < 2 * STEP_M
    sides = [places[is_abreast & (is_left == side)] for side in (True, False)]
    if min(map(len, sides)) < 3:
        raise InputError("the car did not pass 3 cones on each side")
    width_m = sum(float(np.median(KDTree(side).query(path)[0])) for side in sides)
    is_near = is_abreast & (gaps_m < _WIDTHS_FROM_PATH * width_m)
    is_near &= _is_seen_often(drive, is_near)
    colours = np.where(is_left, Colour.BLUE, Colour.YELLOW)
    has_side = np.isin(detected, (Colour.BLUE, Colour.YELLOW))
    if np.sum(colours[has_side & is_near] != detected[has_side & is_near]) > has_side.sum() / 2:
        detected = np.where(has_side, 1 - detected, detected)  # driven the other way round
    colours = np.where(is_near, colours, Colour.UNKNOWN)
    return Cones(places, np.where(detected == Colour.UNKNOWN, colours, detected).astype(np.uint8))


def _is_seen_often(drive: MappedDrive, is_near: NDArray[np.bool_]) -> NDArray[np.bool_]:
    seen = drive.detections.objects
    sightings = np.bincount(seen[seen >= 0], minlength=len(drive.objects))
    return sightings >= _FEWEST_SIGHTINGS * np.median(sightings[is_near] if is_near.any() else 0)


def _colours_in(lane: Lane, places: Floats) -> NDArray[np.uint8]:
    """By the nearer edge: a car that leaves the lane passes some cones on the wrong side."""
    left_m, right_m = (
        _gaps_to(np.hstack([row, np.roll(row, -1, axis=0)]), places) for row in lane.rows()
    )
    return np.where(left_m < right_m, Colour.BLUE, Colour.YELLOW).astype(np.uint8)


def _in_line(lane: Lane, places: Floats) -> NDArray[np.bool_]:
    """With an edge of a skidpad's or an acceleration's straight, however far along."""
    first, last = (lane.left + lane.right)[[0, -1]] / 2
    axis = Pose(first[0], first[1], float(np.arctan2(last[1] - first[1], last[0] - first[0])))
    aside_m = np.abs(axis.to_local(places)[:, 1]) - np.median(lane.widths_m) / 2
    return np.asarray(np.abs(aside_m) < _ON_EDGE_M)


def _gaps_to(edges: Floats, points: Floats) -> Floats:
    nearest = KDTree((edges[:, :2] + edges[:, 2:]) / 2).query(points, k=min(len(edges), 6))[1]
    ends = edges[nearest]
    return np.asarray(distances_to_segments(points[:, None], ends[..., :2], ends[..., 2:]).min(1))


def _seen_clearly(drive: MappedDrive) -> NDArray[np.bool_]:
    _, places, _, objects = drive.detections
    is_ahead = np.abs(np.arctan2(places[:, 1], places[:, 0])) < _CLEAR_RAD
    looks = objects[(objects >= 0) & is_ahead & (lengths(places) < _CLEAR_M)]
    return np.bincount(looks, minlength=len(drive.objects)) >= _CLEAR_LOOKS
