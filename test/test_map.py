from itertools import islice

import numpy as np
import pytest
from real_drives import DRIVES, changed, needs_drives, two_laps
from scipy.spatial import KDTree

from fsai_sim.analysis.mapping.driven import driven_path
from fsai_sim.analysis.mapping.lane_cones import find_lane_cones
from fsai_sim.analysis.mapping.smoothing import smooth_drive
from fsai_sim.analysis.mapping.verdict import judge_map
from fsai_sim.stack import Colour, Pose
from fsai_sim.stack.slam.graph import mapper
from fsai_sim.support.geometry import interpolate_rows
from fsai_sim.track.formats import read_cone_map
from fsai_sim.track.sources import load_track
from helpers import fsai

pytestmark = needs_drives


def test_two_real_laps_become_a_track_that_mpc_laps_clean(tmp_path):
    done = fsai("map", DRIVES / "two_laps", "--out", "m", cwd=tmp_path)
    assert done.returncode == 0
    assert "/lidar/cones" in done.stdout
    assert "MAPPED" in done.stdout
    folder = tmp_path / "m"
    track = load_track(folder / "track.csv")
    assert track.lane.closed
    assert 190 <= len(track.cones) <= 245
    assert len(track.cones.of(Colour.BLUE, Colour.YELLOW)) == len(track.cones)
    assert (folder / "poses.csv").read_text().startswith("t,x,y,yaw\n1750000000.0")
    poses = np.loadtxt(folder / "poses.csv", delimiter=",", skiprows=1)
    assert np.allclose(poses[0, 1:], 0)

    # With the detections as they were recorded, and no calibration.
    frames = {each.cones.tick: each.cones.positions for each in two_laps()[1]}
    times, poses[:, 3] = np.array(list(frames)) / 100, np.unwrap(poses[:, 3])
    at = interpolate_rows(times - times[0], poses[:, 0] - poses[0, 0], poses[:, 1:])
    seen = zip(at, frames.values(), strict=True)
    near = np.vstack([Pose(*pose).to_parent(each[np.hypot(*each.T) < 10]) for pose, each in seen])
    assert np.mean(KDTree(track.cones.positions).query(near)[0] < 0.5) > 0.9
    path = driven_path(poses[:, 1:])[0]
    lap = round(2 * track.length_m)
    assert KDTree(path[: lap + 10]).query(path[lap:])[0].max() < 1.2

    files = {"track": str(folder / "track.csv"), "sensors": str(folder / "sensors.yaml")}
    raced = fsai("race", "--controller=mpc", *(f"--{k}={v}" for k, v in files.items()), cwd=folder)
    assert "(0 cones hit, 0 off course)" in raced.stdout
    assert (folder / "map.png").read_bytes().startswith(b"\x89PNG")
    again = fsai("map", DRIVES / "two_laps", "--out", "m", cwd=tmp_path)
    assert again.returncode == 2
    assert "--force" in again.stderr


def test_part_of_a_lap_of_clouds_finds_its_cones_and_says_that_it_is_open(tmp_path):
    done = fsai("map", DRIVES / "clouds", "--out", "m", cwd=tmp_path)
    assert done.returncode == 1
    assert "The loop did not close" in done.stdout
    labels = np.loadtxt(DRIVES / "clouds_cones.csv", delimiter=",", skiprows=1)
    cones = read_cone_map(tmp_path / "m/track.csv", 2.0, None).cones.positions
    assert np.mean(KDTree(cones).query(labels)[0] < 0.5) >= 0.95
    assert len(cones) <= 1.25 * len(labels)


def mapped(end_s, **changes):
    briefing = two_laps()[0]
    drive = smooth_drive(islice(changed(**changes), 50 * end_s), briefing)
    lane = find_lane_cones(drive, "changed", briefing.vehicle)
    return lane, judge_map(drive, lane)


def test_a_worse_car_gives_the_same_lane():
    lane, verdict = mapped(48, mirror=True, start_s=9, yaw_deg=-3, bias=0.01, noise_m=0.08, gap_s=1)
    assert not verdict.fault
    assert 205 <= len(lane.cones) <= 230
    assert lane.track.length_m == pytest.approx(212, abs=3)


def test_a_map_that_holds_every_cone_twice_is_not_called_closed(monkeypatch):
    monkeypatch.setattr(mapper, "find_closure", lambda *_: None)
    monkeypatch.setattr("fsai_sim.stack.slam.graph.graph.SAME_CONE_M", 0.0)
    assert "did not close" in mapped(45, noise_m=0.1)[1].fault
