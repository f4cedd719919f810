"""PacSim's YAML. An open course is the polygon of `left` and `right`, and to leave it is a DNF."""

import math

import numpy as np
import yaml
from scipy.spatial import KDTree

from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.track.cones import Colour
from fsai_sim.track.events import find_skidpad
from fsai_sim.track.model import Track

_CLASSES = {Colour.ORANGE: "small-orange", Colour.BIG_ORANGE: "big-orange"}
_ORIGIN = Pose(0.0, 0.0, 0.0)
_BEHIND_START_M, _PAST_FINISH_M = 5.0, 100.0
_ACCELERATION_GATE_M, _SKIDPAD_GATE_M = 4.0, 3.0  # to either side
_SKIDPAD_EXIT_GATE_M, _SKIDPAD_END_M = 10.2, 26.0
_Entry = dict[str, object]


def pacsim_frame(track: Track) -> Pose | None:
    """Its check of a skidpad's direction is by the sign of y."""
    line = _line_of(track)
    is_there = max(abs(line.x), abs(line.y), 20 * abs(line.yaw)) < 0.1
    return None if track.event == "circuit" or is_there else line


def pacsim_text(track: Track) -> str:
    frame, cones = pacsim_frame(track) or _ORIGIN, track.cones
    tree, unused = KDTree(cones.positions), dict.fromkeys(range(len(cones)))

    def entry(point: Floats, kind: str) -> _Entry:
        return {"position": [*frame.to_local(point).tolist(), 0.0], "class": kind}

    def cone(index: int) -> _Entry:
        colour = Colour(cones.colours[index])
        return entry(cones.positions[index], _CLASSES.get(colour, colour.label))

    def lane_entry(point: Floats) -> _Entry:
        distance, index = tree.query(point)
        if distance > 1e-6 or index not in unused:
            return entry(point, "invisible")
        del unused[index]
        return cone(index)

    rows = _skidpad_outline(track) if track.event == "skidpad" else _edges(track)
    left, right = ([lane_entry(point) for point in row] for row in rows)
    x, y, yaw = map(float, frame.inverse().compose(track.file_start or track.start))
    document = {
        "version": 1.0,
        "lanesFirstWithLastConnected": track.lane.closed,
        "start": {"position": [x, y, 0.0], "orientation": [0.0, 0.0, yaw]},
        "earthToTrack": {"position": [0.0, 0.0, 0.0], "orientation": [0.0, 0.0, 0.0]},
        "left": left,
        "right": right,
        "unknown": [cone(index) for index in unused],
        "time_keeping": [entry(end, kind) for gate, kind in _gates(track) for end in gate],
    }
    return yaml.safe_dump({"track": document}, sort_keys=False, default_flow_style=None)


def _line_of(track: Track) -> Pose:
    pad = track.event == "skidpad" and find_skidpad(track.cones)
    if pad:
        return pad.entered_from(np.array(track.start[:2])).crossing
    return track.lane.pose_at(track.timing_stations[0])


def _edges(track: Track) -> list[Floats]:
    """In driving order: a lap from its start, and an open lane with room to start and to stop."""
    lane = track.lane
    if lane.closed:
        rows = (row[:-1] for row in lane.rows())
        return [np.roll(row, -np.argmin(lengths(row - track.start[:2])), axis=0) for row in rows]
    first, last = lane.span_m
    start = lane.nearest_station(np.array((track.file_start or track.start)[:2]))
    stop = max(last + _BEHIND_START_M, track.timing_stations[-1] + _PAST_FINISH_M)
    half_width = float(np.median(lane.widths_m)) / 2
    before, after = (
        lane.pose_at(station).to_parent(np.array([[0, half_width], [0, -half_width]]))
        for station in (min(start, first) - _BEHIND_START_M, min(stop, lane.stations[-1] - 2))
    )
    return [np.vstack(parts) for parts in zip(before, lane.rows(), after, strict=True)]


def _skidpad_outline(track: Track) -> list[Floats]:
    """Each side runs up the entry, round the outside of its circle, and along the exit."""
    line, cones = _line_of(track), track.cones
    half_width = float(np.median(track.lane.widths_m)) / 2
    radius = track.length_m / (4 * math.tau)
    begin = line.to_local(np.array((track.file_start or track.start)[:2]))[0] - _BEHIND_START_M
    meet = math.sqrt((radius + half_width) ** 2 - (radius - half_width) ** 2)
    outline = []
    for side, colour in (1, Colour.YELLOW), (-1, Colour.BLUE):
        ring = cones.of(colour)
        x, y = (line.to_local(ring) * (1, side) - (0, radius)).T
        outer = (np.abs(np.hypot(x, y) - radius - half_width) < 1) & (y + radius > half_width + 0.3)
        turned = np.arctan2(-x, -y) % math.tau
        along = np.array([begin, -meet, meet, _SKIDPAD_END_M])
        straights = line.to_parent(np.column_stack([along, np.full(4, side * half_width)]))
        outline.append(
            np.vstack([straights[:2], ring[outer][np.argsort(turned[outer])], straights[2:]])
        )
    return outline


def _gates(track: Track) -> list[tuple[Floats, str]]:
    def gate(pose: Pose, reach: float) -> Floats:
        return pose.to_parent(np.array([[0, reach], [0, -reach]]))

    if track.event == "skidpad":  # the second tells it that the car has left the circles
        line = _line_of(track)
        leaving = gate(line.ahead(_SKIDPAD_EXIT_GATE_M), _SKIDPAD_GATE_M)
        return [(gate(line, _SKIDPAD_GATE_M), "timekeeping"), (leaving, "invisible")]
    if track.event == "acceleration":
        poses = map(track.lane.pose_at, track.timing_stations)
        return [(gate(pose, _ACCELERATION_GATE_M), "timekeeping") for pose in poses]
    return [(ends, "timekeeping") for ends in track.timing_lines()]
