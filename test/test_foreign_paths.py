"""The times and the frame of someone else's poses, whatever their clocks did and the car hit."""

import numpy as np
import pytest

from fsai_sim.analysis.bags.clock_repair import recording_times, steady_times
from fsai_sim.report.foreign_laps import lay_on_track
from fsai_sim.report.model import Run
from fsai_sim.support.geometry import Pose, distances_along
from fsai_sim.track.sources import load_track
from helpers import eufs_file, stadium

EPOCH_S, TIMES = 1_790_000_000, np.arange(3000) * 0.02
CIRCLE = 30 * np.column_stack([np.cos(TIMES / 4), np.sin(TIMES / 4)])


def timed(heard, stamps, kept=slice(None)):
    """The largest error of the poses' times, how many have one, and the notes."""
    heard = recording_times(heard[kept], np.arange(len(TIMES[kept])), CIRCLE[kept])
    order = np.argsort(heard, kind="stable")
    found = steady_times(heard[order], stamps[kept][order], CIRCLE[kept][order])
    true = TIMES[kept][order][found.rows]
    return np.abs(found.times_s - (true - true[0])).max(), len(true), " ".join(found.notes)


def clocks(pace=1.0):
    late = np.random.default_rng(0).uniform(0, 0.005, len(TIMES))
    return EPOCH_S + TIMES / pace + late, EPOCH_S + TIMES


@pytest.mark.parametrize("pace", [0.3, 1, 4])
@pytest.mark.parametrize("step_s", [30, -30, 2, -2, -EPOCH_S + 5])
@pytest.mark.parametrize("stepped", ["stamps", "recording", "both"])
def test_a_step_of_a_clock_is_no_time(stepped, step_s, pace):
    heard, stamps = clocks(pace)
    heard[1700:] += step_s * (stepped != "stamps")
    stamps[1700:] += step_s * (stepped != "recording")
    error, count, notes = timed(heard, stamps)
    assert (error < 1e-4, count) == (True, len(TIMES))
    assert (f"first by {step_s:+.1f} s at 34.0 s" in notes) == (stepped != "recording")


@pytest.mark.parametrize("step_s", [0.3, -0.3])
def test_nor_is_a_small_step_of_the_stamps(step_s):
    heard, stamps = clocks()
    stamps[1700:] += step_s
    assert timed(heard, stamps)[0] < 1e-4


@pytest.mark.parametrize("rows", [[0], [900], [-1], [0, 1, 2], list(range(500, 700))])
@pytest.mark.parametrize("stamp", [0, 7, 2 * EPOCH_S])
def test_stamps_that_are_zero_or_wild_change_no_other_time(rows, stamp):
    heard, stamps = clocks()
    stamps[rows] = stamp
    error, count, notes = timed(heard, stamps)
    assert (error < 0.01, count >= len(TIMES) - len(rows), bool(notes)) == (True, True, True)


def test_lost_late_and_unstamped_poses_keep_their_times():
    heard, stamps = clocks()
    whole = pytest.approx(0, abs=1e-4), len(TIMES), ""
    gap = "Its times include 1 gap(s), of 22.0 s in all, first at 20.0 s."
    assert timed(heard, stamps, np.r_[:1000, 2100:3000]) == (whole[0], 1900, gap)
    assert timed(heard, stamps, np.random.default_rng(0).permutation(3000)) == whole
    assert timed(heard, TIMES) == whole
    assert timed(heard, 0 * stamps) == (pytest.approx(0, abs=0.006), len(TIMES), "")
    heard[800] += 0.3
    assert timed(heard, stamps) == whole


@pytest.mark.parametrize("pace", [0.3, 1, 4])
@pytest.mark.parametrize("rows", [slice(2000, None), slice(500, 1500), slice(0, 400)])
@pytest.mark.parametrize("is_zero", [False, True])
def test_poses_whose_stamps_freeze_are_timed_by_their_recording(is_zero, rows, pace):
    heard, stamps = clocks(pace)
    stamps[rows] = 0 if is_zero else stamps[rows][0]
    error, count, notes = timed(heard, stamps)
    assert (error < 0.03, count, "by their recording" in notes) == (True, len(TIMES), True)


def test_neither_a_boot_in_1970_nor_a_paused_simulator_adds_time():
    (heard, stamps), places = clocks(), CIRCLE[np.maximum(np.arange(3000), 500)]
    heard[:200] -= EPOCH_S - 40
    stamps[:200] -= EPOCH_S - 40
    np.testing.assert_allclose(steady_times(heard, stamps, places).times_s, TIMES, atol=1e-4)
    paused = np.r_[:1000, [1000] * 500, 1000:2500]
    found = steady_times(clocks()[0], TIMES[paused], CIRCLE[paused])
    np.testing.assert_allclose(found.times_s, TIMES[:2500], atol=1e-4)


def run_along(path, is_foreign=True, track=None):
    x, y = path.T.copy()
    yaw, along = np.arctan2(np.gradient(y), np.gradient(x)), distances_along(path)
    rows = {"t": along / 8, "x": x, "y": y, "yaw": yaw, "progress": along}
    return Run("run", None, track, rows, is_foreign=is_foreign)


def sliding(track, driven_m, slide_m):
    """Along the lane from the start, and then off it at an angle."""
    stations = track.start_station + np.arange(2, driven_m, 0.1)
    straight = np.arange(0, 1, 0.1)[:, None] * [1, 0]
    slide = np.arange(0.1, slide_m, 0.1)[:, None] * [0.7, -0.7]
    off = track.lane.pose_at(stations[-1]).to_parent(slide)
    return np.vstack([track.start.to_parent(straight), track.lane.points_at(stations), off])


@pytest.mark.parametrize("name", ["random:1", "random:2", "acceleration"])
@pytest.mark.parametrize("frame", [Pose(0, 0, 0), Pose(300, -40, 2.0)], ids=["same", "own"])
def test_a_slide_stays_where_it_was(name, frame):
    track, rng = load_track(name), np.random.default_rng(0)
    for _ in range(12):
        is_compared = rng.random() < 0.5  # with a run that has the same poses
        slide_m = rng.uniform(5, 150 if is_compared else 45)
        path = sliding(track, rng.uniform(6, 120), slide_m)
        theirs = run_along(frame.to_parent(path))
        lay_on_track(theirs, [track], [run_along(path, False, track)] * is_compared)
        laid = np.column_stack([theirs.telemetry["x"], theirs.telemetry["y"]])
        assert (theirs.track is track, np.abs(laid - path).max() < 1e-6) == (True, True)


def test_a_start_that_is_askew_is_put_right_and_its_slide_is_kept():
    track = load_track("random:1")
    path = sliding(track, track.lane.length_m, 20)
    theirs = run_along(Pose(50, 5, 1.0).to_parent(path))
    theirs.telemetry["yaw"][0] += 0.1
    lay_on_track(theirs, [track])
    laid = np.column_stack([theirs.telemetry["x"], theirs.telemetry["y"]])
    assert np.abs(laid - path).max() < 0.5
    assert "m outside the lane" in theirs.notes[-1]


def mid_lap(track, from_m, driven_m):
    """A line that weaves by half a metre."""
    stations = track.start_station + from_m + np.arange(0, driven_m, 0.1)
    return track.lane.points_at(stations) + 0.5 * np.sin(stations / 9)[:, None] * [1, 0]


@pytest.mark.parametrize("name", ["random:1", "competition:3"])
@pytest.mark.parametrize(("from_m", "driven_m"), [(60, 200), (170, 900)])
def test_a_bag_that_begins_mid_lap_is_laid_where_it_was_driven(name, from_m, driven_m):
    track = load_track(name)
    path = mid_lap(track, from_m, driven_m)
    theirs = run_along(Pose(*path[0], 1.0).to_local(path))
    lay_on_track(theirs, [track])
    laid = np.column_stack([theirs.telemetry["x"], theirs.telemetry["y"]])
    assert (theirs.track is track, np.abs(laid - path).max() < 1) == (True, True)
    laps = theirs.outcome["lap_times_s"]
    assert len(laps) == max((from_m + driven_m - 10) // track.lane.length_m - 1, 0)
    assert laps == pytest.approx([track.lane.length_m / 8] * len(laps), rel=0.01)


def test_part_of_a_lap_that_fits_in_two_places_is_not_placed(tmp_path):
    track = load_track(eufs_file(tmp_path / "oval.csv", *stadium(straight=120, radius=9)))
    theirs = run_along(Pose(50, 5, 1.0).to_parent(mid_lap(track, 30, 170)))
    lay_on_track(theirs, [track])
    assert theirs.track is not track


def test_a_lap_of_another_track_is_not_laid_on_this_one():
    other = load_track("random:2")
    theirs = run_along(sliding(other, other.lane.length_m, 0))
    lay_on_track(theirs, [load_track("random:1")])
    assert "The bag's path does not match the track random:1." in theirs.notes
