"""`fsai replay` on a team's bag and on a race's run folder, and the report of what it writes."""

import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from team_bags import simulated_drive, team_records, write_bag

from browser import MARKUP, needs_chromium, opened, picture
from fsai_sim.analysis.drives.recorded_drive import RecordedDrive
from fsai_sim.cli.main import app
from fsai_sim.experiments.replay import real_drive, run
from fsai_sim.report.run import load_run
from fsai_sim.support.errors import InputError
from helpers import ROOT, eufs_file, raced, stadium

TWO_LAPS = ROOT.parent / "shared/drives/two_laps"
QUICK = "--controller", "lookahead", "--slam", "odometry"
DRIVER = """
from fsai_sim.controllers.lookahead import LookaheadController

class Ours(LookaheadController):
    def step(self, observation):
        command = super().step(observation)
        return command._replace(brake={brake}) if 3 < observation.time_s < 3.5 else command
"""


@pytest.fixture
def fsai(tmp_path, monkeypatch, capsys):
    """In this process, whose signals stay pytest's. It returns the status and what was printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "StopRequest", lambda: None)

    def call(*arguments):
        status = app(args=list(map(str, arguments)), standalone_mode=False)
        return status or 0, " ".join("".join(capsys.readouterr()).split())

    return call


@pytest.fixture(scope="module")
def oval(tmp_path_factory):
    return str(eufs_file(tmp_path_factory.mktemp("track") / "oval.csv", *stadium()))


@pytest.fixture(scope="module")
def drive(oval):
    """It begins at speed."""
    return simulated_drive(22, track=oval, laps=3)[100:]


@pytest.fixture(scope="module")
def bag(tmp_path_factory, drive):
    return write_bag(tmp_path_factory.mktemp("team") / "bag", team_records(drive))


@pytest.fixture(scope="module")
def race(tmp_path_factory, oval):
    return raced(tmp_path_factory.mktemp("race"), track=oval, conditions="race_day")


def result_in(folder):
    return json.loads((folder / "result.json").read_text())


def test_a_teams_bag_becomes_a_run_folder(fsai, bag, tmp_path):
    status, said = fsai("replay", bag, "--controller", "lookahead", "--slam", "ekf")
    (folder,) = (tmp_path / "runs").iterdir()
    assert (status, "cones: /lidar/cones" in said, "PASSED" in said) == (0, True, True)
    result = result_in(folder)
    assert [check["name"] for check in result["checks"]] == ["detections", "loop", "plan"]
    assert " ".join(result["scores"]["times"]["step_ms"]) == "detector slam planner tracker all"
    read = load_run(folder)
    assert (len(read.drive.cones), read.notes) == (result["scores"]["map"]["cones"], [])


@pytest.mark.parametrize(
    ("asked", "slam"),
    [({}, "graph"), ({"planner": "racing_line"}, "graph"), ({"slam": "local_ekf"}, "local_ekf")],
)
def test_a_bundled_stack_maps_a_real_drive_with_the_graph_slam(bag, asked, slam):
    layers = [{"controller": "lookahead", **asked}]
    assert real_drive.configure(RecordedDrive(bag), layers).slam == slam


def test_a_driver_that_reads_rays_gets_them_from_the_cones(fsai, bag, drive, tmp_path):
    assert "NOTHING CHECKED" in fsai("replay", bag, "--controller", "fuzzy", "-o", "run")[1]
    steering = load_run(tmp_path / "run").telemetry["steer_cmd"]
    turning = [now.odometry.yaw_rate for now in drive]
    assert np.corrcoef(steering[:1000], turning[:1000])[0, 1] > 0.5


@pytest.mark.slow
@needs_chromium
def test_its_page_has_the_checks_and_the_pictures(fsai, bag, tmp_path):
    fsai("replay", bag, "--slam", "ekf", "-o", MARKUP)
    fsai("report", MARKUP)
    with opened(tmp_path / "report.html") as page:
        assert MARKUP in page.inner_text(".drive")
        assert "came round" in page.inner_text(".checks")
        assert min(len(picture(page, each)) for each in ("paths", "laps", "replay")) > 10_000


def test_a_failed_stage_is_named_with_its_time_and_the_rest_is_kept(fsai, bag, tmp_path):
    status, said = fsai("replay", bag, *QUICK, "--tracker", "stages:tracker_raise", "-o", "run")
    assert (status, "At 2.02 s, the tracker stages:tracker_raise failed" in said) == (1, True)
    assert load_run(tmp_path / "run").telemetry["t"][-1] == 2.0
    status, said = fsai("replay", bag, *QUICK, "--planner", "stages:ExitsAtReset", "-o", "early")
    assert (status, "Before its first step, the planner" in said) == (1, True)
    assert fsai("report", "run", "early")[0] == 0


def test_the_replay_goes_on_where_the_stack_would_give_up(fsai, drive, tmp_path):
    at_rest, one = drive[0].odometry._replace(vx=0.0, vy=0.0, yaw_rate=0.0), np.array([[9.0, 9.0]])
    standing = [
        replace(now, odometry=at_rest, cones=now.cones._replace(positions=one))
        for now in drive[:300]
    ]
    write_bag(tmp_path / "bag", team_records(standing))
    _, said = fsai("replay", "bag", *QUICK, "-o", "run")
    assert "would have given up for lack of a lane" in said
    assert result_in(tmp_path / "run")["duration_s"] > 5.5


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--controller inspection", "drives only inspection_a"),
        ("--controller none", "cannot run none"),
        ("--slam truth", "needs the true track"),
        ("--detector lidar", "needs clouds"),
        ("--set sensors.gnss.enabled=true", "sensors.gnss is on"),
        ("--out commands.csv", "needs a folder"),
    ],
)
def test_what_a_real_drive_lacks_is_refused_and_leaves_nothing(
    fsai, bag, tmp_path, arguments, reason
):
    with pytest.raises(InputError, match=reason):
        fsai("replay", bag, *arguments.split())
    assert list(tmp_path.iterdir()) == []


def test_nothing_of_the_users_is_overwritten(fsai, bag, race, tmp_path):
    (tmp_path / "notes.txt").write_text("ours")
    with pytest.raises(InputError, match="is not empty"):
        fsai("replay", bag, *QUICK, "-o", tmp_path)
    for source, out in (bag, bag), (bag, bag.parent), (race, race):
        with pytest.raises(InputError, match="holds what is replayed"):
            fsai("replay", source, *QUICK, "-o", out, "--force")


def test_a_races_folder_differs_by_zero_and_can_be_scored_too(fsai, race, tmp_path):
    status, said = fsai("replay", race, "-o", "run")
    assert (status, ": 0 of " in said) == (0, True)
    assert (tmp_path / "run/commands.csv").read_text().count("\n") > 500
    assert result_in(tmp_path / "run")["scores"]["plan"]["followed"] == 1
    with pytest.raises(InputError, match="seed: a replay repeats the race"):
        fsai("replay", race, "--set", "seed=3")


def test_a_race_on_wheel_motors_is_compared_by_its_torques(fsai, oval, tmp_path):
    car = {"wheel_motors": True, "allocator": True}
    raced(tmp_path / "race", track=oval, vehicle__drive=car, rules__timeout_s=4)
    status, said = fsai("replay", "race")
    assert (status, ": 0 of " in said, "wheel torque 0 Nm" in said) == (0, True, True)
    status, said = fsai("replay", "race", "--set", "vehicle.drive.allocator=false")
    assert (status, "wheel torque 0 Nm" in said) == (1, False)


def test_the_skidpads_second_circle_is_no_failed_loop(fsai, tmp_path):
    raced(tmp_path / "race", mission="skidpad", slam="ekf")
    fsai("replay", "race", "-o", "run")
    result = result_in(tmp_path / "run")
    assert [check["verdict"] for check in result["checks"]] == ["passed", "not_known", "passed"]


def test_a_class_that_has_changed_is_compared_with_what_it_once_did(
    fsai, oval, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "changing.py").write_text(DRIVER.format(brake=0.25))
    raced(tmp_path / "race", track=oval, controller="changing:Ours")
    (tmp_path / "changing.py").write_text(DRIVER.format(brake=0.5))
    del sys.modules["changing"]
    status, said = fsai("replay", "race", "--tolerance", 0.01)
    assert (status, "24 of " in said, "3.02-3.48 s" in said) == (1, True, True)
    (tmp_path / "changing.py").unlink()
    del sys.modules["changing"]
    assert "3.02-3.48 s" in fsai("replay", "race", "--controller", "lookahead")[1]


def test_a_race_that_cannot_be_repeated_is_not_said_to_be_the_same(fsai, race, tmp_path):
    copy = shutil.copytree(race, tmp_path / "copy")
    rows = (copy / "telemetry.csv").read_text().splitlines()
    moved = [f"{row.split(',')[0]},99,{row.split(',', 2)[2]}" for row in rows[301:]]
    (copy / "telemetry.csv").write_text("\n".join([*rows[:301], *moved, ""]))
    status, said = fsai("replay", copy)
    assert (status, "leaves the recorded path at 3.00 s" in said) == (1, True)


@pytest.mark.slow
@pytest.mark.skipif(not TWO_LAPS.exists(), reason="the shared drives are absent")
def test_the_real_two_laps_close(fsai, tmp_path):
    assert fsai("replay", TWO_LAPS, "--slam", "graph", "-o", "run")[0] == 0
    loop = result_in(tmp_path / "run")["scores"]["loop"]
    assert loop["gap_m"] < 2.5  # a match to the wrong cones gives 8
    assert loop["on_first_map"] > 0.85
    assert loop["from_first_path_m"]["worst"] < 1.2
