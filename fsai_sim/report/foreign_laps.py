"""Lays a run that had no referee on a track, and times its laps there."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fsai_sim.report.foreign_frame import IDENTITY, frame_on, outside_lane_m
from fsai_sim.report.model import Run
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.build import build_track
from fsai_sim.track.cones import Cones
from fsai_sim.track.formats.centre_line import cones_along_path
from fsai_sim.track.locate import locate
from fsai_sim.track.model import Track

_DRIVEN_WIDTH_M = 4.0
_OFF_TRACK_M = 1.0


def lay_on_track(run: Run, tracks: Sequence[Track], laid: Sequence[Run] = ()) -> None:
    """On the first that its path fits; or else its own cones, or its own first lap.

    `laid` are the runs that are on their tracks already.
    """
    rows, path, first = run.telemetry, _path_of(run), _first_pose(run)

    def lines_on(track: Track) -> list[Floats]:
        return [_path_of(each) for each in laid if each.track is track and "x" in each.telemetry]

    fits = ((t, frame) for t in tracks if (frame := frame_on(t, path, first, lines_on(t))))
    track, frame = next(fits, None) or (run.track or _first_lap(run, path), IDENTITY)
    if tracks and track not in tracks:
        run.notes.append(f"The bag's path does not match the track {tracks[0].name}.")
    elif frame is not IDENTITY:
        moved = frame.compose(first)
        run.notes.append(
            f"Its path is moved and turned to fit the track, where it starts at "
            f"({moved.x:.1f}, {moved.y:.1f})."
        )
    run.track = track
    rows["x"], rows["y"] = frame.to_parent(path).T
    rows["yaw"] = rows["yaw"] + frame.yaw
    if track:
        _time_laps(run, track)
        if (outside_m := outside_lane_m(track.lane, _path_of(run)[-1:])[0]) > _OFF_TRACK_M:
            run.notes.append(f"Its path ends {outside_m:.1f} m outside the lane.")


def _path_of(run: Run) -> Floats:
    return np.column_stack([run.telemetry["x"], run.telemetry["y"]])


def _first_pose(run: Run) -> Pose:
    return Pose(*(float(run.telemetry[key][0]) for key in Pose._fields))


def _first_lap(run: Run, path: Floats) -> Track | None:
    """A track with no cones to draw."""
    with suppress(InputError):
        source = cones_along_path(path, _DRIVEN_WIDTH_M)
        start = _first_pose(run)
        track = build_track("its first lap", replace(source, start=start), run.vehicle)
        if track.lane.closed:
            run.notes.append("It has no track: its laps are timed 6 m ahead of where it started.")
            return replace(track, cones=Cones.from_rows([]), edges=np.empty((0, 4)))
    return None


def _time_laps(run: Run, track: Track) -> None:
    """At the nose of our default car, taking its poses for the rear axle's."""
    rows, lane, nose_m = run.telemetry, track.lane, run.vehicle.body.nose_m
    noses = np.column_stack(
        [rows["x"] + nose_m * np.cos(rows["yaw"]), rows["y"] + nose_m * np.sin(rows["yaw"])]
    )
    start = track.start_station + nose_m
    station = lane.nearest_station(noses[0], start if track.event == "skidpad" else None)
    line = track.timing_stations[0]
    if lane.closed:  # the first line that is still ahead
        station = line - (line - station) % lane.length_m
    stations = np.empty(len(noses))
    for row, (x, y) in enumerate(noses.tolist()):
        station = stations[row] = locate(lane.route, x, y, station)[0]
    furthest = np.maximum.accumulate(stations)
    lines = (
        np.arange(line, furthest[-1], lane.length_m)
        if lane.closed
        else np.array(track.timing_stations)
    )
    crossings = np.interp(
        lines[(lines <= furthest[-1]) & (lines >= furthest[0])], furthest, rows["t"]
    )
    rows["progress"] = stations - start
    most = len(crossings) if lane.closed else len(lines) - 1
    rows["lap"] = np.minimum(np.searchsorted(crossings, rows["t"]), most).astype(float)
    laps = np.diff(crossings).round(3).tolist()
    unknown = dict.fromkeys(["reason", "cones_hit", "off_course", "penalty_s", "total_s"])
    run.outcome = {"status": "recorded", "lap_times_s": laps, **unknown}
