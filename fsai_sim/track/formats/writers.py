"""A track as the text of an EUFS, FSDS or PacSim file."""

import math
from collections.abc import Callable, Iterable

import numpy as np
import yaml

from fsai_sim.support.geometry import Floats, Pose, wrap_angle
from fsai_sim.track.cones import Colour
from fsai_sim.track.formats.vocabulary import FACES_Y_COMMENT
from fsai_sim.track.model import Track
from fsai_sim.track.staging import SNAP_RAD, start_at_origin


def eufs_text(track: Track) -> str:
    return eufs_rows(_in_driving_order(track), track.file_start or track.start)


def eufs_rows(cones: Iterable[tuple[Colour, float, float]], start: Pose) -> str:
    x, y, yaw = map(float, start)
    rows = ["tag,x,y,direction,x_variance,y_variance,xy_covariance"]
    rows += [f"{colour.label},{cx!r},{cy!r},0,0,0,0" for colour, cx, cy in cones]
    return "\n".join([*rows, f"car_start,{x!r},{y!r},{yaw!r},0,0,0", ""])


def fsds_frame(track: Track) -> Pose | None:
    """FSDS files have no start: it is the origin. The frame that makes it so, if one is needed."""
    start = track.file_start or track.start
    implied = start_at_origin(track.lane) if track.event == "circuit" else Pose(0.0, 0.0, start.yaw)
    if implied is not None and max(map(abs, implied.inverse().compose(start))) < 1e-6:
        return None
    return start._replace(yaw=start.yaw - math.pi / 2)


def fsds_text(track: Track) -> str:
    moved = fsds_frame(track)
    frame = moved or Pose(0.0, 0.0, 0.0)
    rows = ["cone_type,X,Y,Z,std_X,std_Y,std_Z,right,left"]
    for colour, *position in _in_driving_order(track):
        x, y = frame.to_local(np.array(position)).tolist()
        name = "small_orange" if colour is Colour.ORANGE else colour.label
        left = _is_left(track, colour, np.array(position))
        rows.append(f"{name},{x!r},{y!r},0.0,0.0,0.0,0.0,{int(not left)},{int(left)}")
    along = track.lane.pose_at(track.start_station).yaw
    if moved and abs(wrap_angle(track.start.yaw - along)) >= SNAP_RAD:
        rows.append(FACES_Y_COMMENT)
    return "\n".join([*rows, ""])


def pacsim_text(track: Track) -> str:
    def entry(name: str, x: float, y: float) -> dict[str, object]:
        return {"position": [float(x), float(y), 0.0], "class": name}

    names = {Colour.ORANGE: "small-orange", Colour.BIG_ORANGE: "big-orange"}
    lists: dict[str, list[dict[str, object]]] = {"left": [], "right": [], "unknown": []}
    for colour, x, y in _in_driving_order(track):
        key = {Colour.BLUE: "left", Colour.YELLOW: "right"}.get(colour, "unknown")
        lists[key].append(entry(names.get(colour, colour.label), x, y))
    x, y, yaw = map(float, track.file_start or track.start)
    document = {
        "version": 1.0,
        "lanesFirstWithLastConnected": track.lane.closed,
        "start": {"position": [x, y, 0.0], "orientation": [0.0, 0.0, yaw]},
        "earthToTrack": {"position": [0.0, 0.0, 0.0], "orientation": [0.0, 0.0, 0.0]},
        **lists,
        "time_keeping": [
            entry("timekeeping", *end) for line in track.timing_lines() for end in line
        ],
    }
    return yaml.safe_dump({"track": document}, sort_keys=False, default_flow_style=None)


WRITERS: dict[str, Callable[[Track], str]] = {
    "eufs": eufs_text,
    "fsds": fsds_text,
    "pacsim": pacsim_text,
}


def _in_driving_order(track: Track) -> list[tuple[Colour, float, float]]:
    """By colour, then from the start onwards: other simulators join cones in the file's order."""
    lane, cones = track.lane, track.cones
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
