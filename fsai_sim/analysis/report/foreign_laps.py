"""Lays a run that had no referee on a track, and times its laps there."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fsai_sim.analysis.report.model import Run
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Pose, distances_along, lengths
from fsai_sim.track.build import build_track
from fsai_sim.track.cones import Cones
from fsai_sim.track.formats.centre_line import cones_along_path
from fsai_sim.track.lane import Lane
from fsai_sim.track.locate import locate
from fsai_sim.track.model import Track

_IDENTITY = Pose(0.0, 0.0, 0.0)
_FITTED_POINTS, _FITTING_STEPS = 300, 30
_ON_LANE_SHARE = 0.9
_DRIFT, _MOST_DRIFT_M = 0.01, 3.0  # of odometry: for each metre, and in all
_DRIVEN_WIDTH_M = 4.0


def lay_on_track(run: Run, tracks: Sequence[Track]) -> None:
    """On the first that its path fits; or else its own cones, or its own first lap."""
    rows = run.telemetry
    path = np.column_stack([rows["x"], rows["y"]])
    first = _first_pose(run)
    spread = np.searchsorted(rows["progress"], np.linspace(0, rows["progress"][-1], _FITTED_POINTS))
    fits = (
        (t, f)
        for t in tracks
        for f in _frames(t, path[spread], first)
        if _fits(t.lane, f.to_parent(path[spread]))
    )
    track, frame = next(fits, None) or (run.track or _first_lap(run, path), _IDENTITY)
    if tracks and track not in tracks:
        run.notes.append(f"Its path does not lie on {tracks[0].name}, from any likely start.")
    elif frame is not _IDENTITY:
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


def _first_pose(run: Run) -> Pose:
    return Pose(*(float(run.telemetry[key][0]) for key in Pose._fields))


def _frames(track: Track, points: Floats, first: Pose) -> Iterator[Pose]:
    """Its frame may be the track's; or it began at the track's start, less exactly than we do."""
    yield _IDENTITY
    frame, lane = track.start.compose(first.inverse()), track.lane
    yield frame
    for share in np.linspace(0.2, 1, _FITTING_STEPS):  # the start is nearest to right
        laid = frame.to_parent(points[: int(min(2 * share, 1) * len(points))])
        ours, theirs = (p @ (1, 1j) for p in (laid, lane.route.points[lane.nearest_points(laid)]))
        turn = np.angle(np.vdot(ours - ours.mean(), theirs - theirs.mean()))
        shift = theirs.mean() - ours.mean() * np.exp(1j * turn)
        frame = Pose(shift.real, shift.imag, float(turn)).compose(frame)
    yield frame


def _fits(lane: Lane, points: Floats) -> bool:
    nearest = lane.nearest_points(points)
    off_centre = lengths(points - lane.route.points[nearest])
    goes_forwards = np.sum(np.diff(nearest) > 0) > np.sum(np.diff(nearest) < 0)
    drift_m = np.minimum(_DRIFT * distances_along(points), _MOST_DRIFT_M)
    on_lane = off_centre < np.median(lane.widths_m) / 2 + drift_m
    return bool(goes_forwards and np.mean(on_lane) > _ON_LANE_SHARE)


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
