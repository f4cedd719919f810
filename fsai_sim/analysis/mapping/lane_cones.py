"""Which of a drive's objects are the track's cones, and on which side of the car they stood."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial import KDTree

from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import (
    Floats,
    Pose,
    distances_along,
    distances_to_segments,
    lengths,
)
from fsai_sim.track.build import build_track
from fsai_sim.track.car_size import CarSize
from fsai_sim.track.colouring import with_colours
from fsai_sim.track.cones import Colour, ConeMap, Cones
from fsai_sim.track.events import find_skidpad_without_colours
from fsai_sim.track.model import Track

_STEP_M, _MOVED_M = 0.5, 0.3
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
    """Only a closed lane tells every cone from what stands beside it.

    Beyond an open one the track goes on, so whatever the car had a good look at is kept too.
    """
    objects = drive.objects
    try:
        sided = _coloured_by_side(drive)
        lane = build_track(name, ConeMap(sided, _ORIGIN), vehicle, thorough=True).lane
        gaps_m = _gaps_to(lane.segments(), objects.positions)
        is_marker = np.isin(objects.colours, (Colour.ORANGE, Colour.BIG_ORANGE))
        is_edge = (gaps_m < _ON_EDGE_M) & (sided.colours != Colour.UNKNOWN)
        on_lane = is_edge | (is_marker & (gaps_m < _MARKER_M))
        is_cone = on_lane if lane.closed else on_lane | _seen_clearly(drive)
        colours = np.where(on_lane | is_marker, sided.colours, Colour.UNKNOWN).astype(np.uint8)
        cones = Cones(objects.positions[is_cone], colours[is_cone])
        track = build_track(name, ConeMap(cones, _ORIGIN), vehicle, thorough=True)
    except InputError as error:
        is_cone = _seen_clearly(drive)
        cones = Cones(objects.positions[is_cone], objects.colours[is_cone])
        return LaneCones(is_cone, cones, None, str(error))
    return LaneCones(is_cone, cones, track)


def driven_path(poses: Floats) -> tuple[Floats, Floats]:
    """Evenly spaced points, and the unit vector along each. It follows a bend through a gap."""
    along = distances_along(poses[:, :2])
    moved = np.flatnonzero(np.diff(along // _MOVED_M, prepend=-1))
    # At rest the pose wanders by millimetres, which add up.
    poses = poses[moved][np.append(True, lengths(np.diff(poses[moved, :2], axis=0)) > _MOVED_M / 3)]
    along = distances_along(poses[:, :2])
    if along[-1] < 4 * _STEP_M:
        raise InputError("the car does not move")
    headings = np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
    curve, wanted = (
        CubicHermiteSpline(along, poses[:, :2], headings),
        np.arange(0, along[-1], _STEP_M),
    )
    directions = curve(wanted, 1)
    return curve(wanted), directions / lengths(directions)[:, None]


def _coloured_by_side(drive: MappedDrive) -> Cones:
    """Objects far from the path, or seldom seen, have no colour. The detector's is kept."""
    places, detected = drive.objects.positions, drive.objects.colours
    path, directions = driven_path(drive.poses)
    gaps_m, nearest = KDTree(path).query(places)
    offsets, along = places - path[nearest], directions[nearest]
    is_left = along[:, 0] * offsets[:, 1] > along[:, 1] * offsets[:, 0]
    # The car may stop before the last cones, or start after the first.
    is_abreast = np.abs(np.sum(offsets * along, axis=1)) < 2 * _STEP_M
    sides = [places[is_abreast & (is_left == side)] for side in (True, False)]
    if min(map(len, sides)) < 3:
        raise InputError("the car did not pass 3 cones on each side")
    width_m = sum(float(np.median(KDTree(side).query(path)[0])) for side in sides)
    is_near = is_abreast & (gaps_m < _WIDTHS_FROM_PATH * width_m)
    seen = drive.detections.objects
    sightings = np.bincount(seen[seen >= 0], minlength=len(places))
    is_near &= sightings >= _FEWEST_SIGHTINGS * np.median(sightings[is_near])
    colours = np.where(is_left, Colour.BLUE, Colour.YELLOW)
    has_side = np.isin(detected, (Colour.BLUE, Colour.YELLOW))
    if np.sum(colours[has_side & is_near] != detected[has_side & is_near]) > has_side.sum() / 2:
        detected = np.where(has_side, 1 - detected, detected)  # driven the other way round
    if not has_side.any() and find_skidpad_without_colours(places[is_near]):
        return with_colours(ConeMap(drive.objects, _ORIGIN)).cones
    colours = np.where(is_near, colours, Colour.UNKNOWN)
    return Cones(places, np.where(detected == Colour.UNKNOWN, colours, detected).astype(np.uint8))


def _gaps_to(edges: Floats, points: Floats) -> Floats:
    nearest = KDTree((edges[:, :2] + edges[:, 2:]) / 2).query(points, k=min(len(edges), 6))[1]
    ends = edges[nearest]
    return np.asarray(distances_to_segments(points[:, None], ends[..., :2], ends[..., 2:]).min(1))


def _seen_clearly(drive: MappedDrive) -> NDArray[np.bool_]:
    _, places, _, objects = drive.detections
    is_ahead = np.abs(np.arctan2(places[:, 1], places[:, 0])) < _CLEAR_RAD
    looks = objects[(objects >= 0) & is_ahead & (lengths(places) < _CLEAR_M)]
    return np.bincount(looks, minlength=len(drive.objects)) >= _CLEAR_LOOKS
