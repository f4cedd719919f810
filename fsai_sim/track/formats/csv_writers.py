"""The CSV files of EUFS and FSDS."""

from collections.abc import Iterable

import numpy as np

from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.formats.vocabulary import START_TAG
from fsai_sim.track.model import Track
from fsai_sim.track.staging import MARKER_GROUP_M

_BESIDE_LANE_M, _PAIR_GAP_M = 0.3, 0.5


def eufs_text(track: Track) -> str:
    return eufs_rows(_in_driving_order(track, track.cones), track.file_start or track.start)


def eufs_rows(cones: Iterable[tuple[Colour, float, float]], start: Pose) -> str:
    x, y, yaw = map(float, start)
    rows = ["tag,x,y,direction,x_variance,y_variance,xy_covariance"]
    rows += [f"{colour.label},{cx!r},{cy!r},0,0,0,0" for colour, cx, cy in cones]
    return "\n".join([*rows, f"car_start,{x!r},{y!r},{yaw!r},0,0,0", ""])


def fsds_frame(track: Track) -> Pose | None:
    """FSDS starts the car's centre at the origin, facing +x. The frame for that, if needed."""
    start = (track.file_start or track.start).ahead(track.cog_to_rear_m)
    return start if max(map(abs, start)) > 1e-6 else None


def fsds_cones(track: Track) -> Cones:
    """FSDS times laps at the mean of all big orange cones, of which it needs 2 or 4."""
    cones, ends = track.cones, track.timing_lines()[0]
    line = track.lane.pose_at(
        track.lane.nearest_station(ends.mean(axis=0), track.timing_stations[0])
    )
    half_width = float(line.to_local(ends[0])[1])
    big = np.flatnonzero(cones.colours == Colour.BIG_ORANGE)
    along, across = line.to_local(cones.positions[big]).T
    near = (np.abs(along) < MARKER_GROUP_M) & (np.abs(across) < 2 * half_width)
    sides = [
        big[on][np.argsort(np.abs(along[on]))] for on in (near & (across > 0), near & (across <= 0))
    ]
    pairs = min(2, *map(len, sides))
    colours = cones.colours.copy()
    colours[np.setdiff1d(big, [side[:pairs] for side in sides])] = Colour.ORANGE
    if pairs:
        return Cones(cones.positions, colours)
    reach = half_width + _BESIDE_LANE_M
    added = np.array([(x * _PAIR_GAP_M / 2, y * reach) for x in (-1, 1) for y in (1, -1)])
    positions = np.vstack([cones.positions, line.to_parent(added)])
    return Cones(positions, np.append(colours, [Colour.BIG_ORANGE] * 4).astype(np.uint8))


def fsds_text(track: Track) -> str:
    """FSDS reads the first three columns, and passes over the header. Its users' tools read all."""
    frame = fsds_frame(track) or Pose(0.0, 0.0, 0.0)
    rows = ["cone_type,X,Y,Z,std_X,std_Y,std_Z,right,left"]
    for colour, *position in _in_driving_order(track, fsds_cones(track)):
        x, y = frame.to_local(np.array(position)).tolist()
        name = "small_orange" if colour is Colour.ORANGE else colour.label
        left = _is_left(track, colour, np.array(position))
        rows.append(f"{name},{x!r},{y!r},0.0,0.0,0.0,0.0,{int(not left)},{int(left)}")
    # FSDS passes over this row too. Without it, we would put the rear axle at the origin.
    rows.append(f"{START_TAG},{-track.cog_to_rear_m!r},0.0,0.0,0.0,0.0,0.0,0,0")
    return "\n".join([*rows, ""])


def _in_driving_order(track: Track, cones: Cones) -> list[tuple[Colour, float, float]]:
    """By colour, then from the start onwards: other simulators join cones in the file's order."""
    lane = track.lane
    stations = lane.stations[lane.nearest_points(cones.positions)]
    if lane.closed:
        stations = (stations - track.start_station) % lane.length_m
    return [
        (
            Colour(cones.colours[index]),
            float(cones.positions[index, 0]),
            float(cones.positions[index, 1]),
        )
        for index in np.lexsort((stations, cones.colours))
    ]


def _is_left(track: Track, colour: Colour, position: Floats) -> bool:
    if colour in (Colour.BLUE, Colour.YELLOW):
        return colour is Colour.BLUE
    lane = track.lane
    return bool(lane.pose_at(lane.nearest_station(position)).to_local(position)[1] > 0)
