"""What users made with release 89393da still opens."""

import csv
import json
import re
import shutil

import pytest

from fsai_sim.analysis.columns import load_bag
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.runner import run_race
from fsai_sim.report.run import load_run
from fsai_sim.sim.results.result import read_result
from helpers import ROOT, fsai, is_clean, result_of

RELEASED = ROOT / "test/released"
RACES = "race", "recorded", "mpc_race", "policy_race"


def succeeds(folder, *arguments):
    done = fsai(*arguments, cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", RACES)
def test_a_stored_configuration_repeats_its_race(name):
    stored = read_result(RELEASED / name / "result.json")
    again = run_race(prepare_race(load_config(RELEASED / name / "config.yaml")))
    assert (is_clean(again), again.controller) == (True, stored.controller)
    assert again.lap_times_s == pytest.approx(stored.lap_times_s, rel=0.01)


@pytest.mark.parametrize("name", ["race", "recorded"])
def test_a_run_folder_opens_whole(name, tmp_path):
    run, stored = load_run(RELEASED / name), read_result(RELEASED / name / "result.json")
    assert (run.notes, run.outcome["total_s"]) == ([], stored.total_s)
    assert run.telemetry["t"][-1] >= stored.sim_s
    assert any(view.cones and view.plan for view in run.views)
    assert "report.html" in succeeds(tmp_path, "report", RELEASED / name)


def test_a_bag_is_exported_and_replayed(tmp_path):
    assert {"odom", "command", "scan", "track"} <= set(load_bag(RELEASED / "recorded"))
    succeeds(tmp_path, "export", RELEASED / "recorded", "--out", "csv", "--topic", "odom")
    assert (tmp_path / "csv/odom.csv").read_text().count("\n") > 100
    said = fsai("replay", RELEASED / "recorded", "--tolerance", 0.02, cwd=tmp_path).stdout
    assert " of 456 commands" in said
    # Today's driver moves off sooner and stops harder. In between, it is the released one.
    spans = [tuple(map(float, span)) for span in re.findall(r"([\d.]+)-([\d.]+) s,", said)]
    assert [(start, end) for start, end in spans if end > 0.7 and start < 6.9] == []


def test_a_config_and_presets():
    files = {"vehicle": str(RELEASED / "car.yaml"), "sensors": str(RELEASED / "sensors.yaml")}
    wet, own = load_config(RELEASED / "wet.yaml"), load_config(None, [files])
    assert (wet.laps, wet.vehicle.tyre.D, wet.tuning) == (3, 0.6, {"cornering_share": 0.7})
    assert (own.vehicle.mass_kg, own.vehicle.tyre.D, own.vehicle.drive.axles) == (280, 0.9, "rear")
    assert (own.sensors.cones.range_m, own.sensors.cones.miss_rate) == (25, 0)
    fuzzy = {"controller": "fuzzy", "tuning": {"preset": str(RELEASED / "fuzzy.yaml")}}
    tuning = prepare_race(load_config(None, [fuzzy])).config.tuning
    assert (tuning["inference"], tuning["steer_gain"]) == ("strongest", 2)


def test_a_city_run_and_its_layout(tmp_path):
    succeeds(tmp_path, "report", RELEASED / "city")
    succeeds(tmp_path, "city", "--config", RELEASED / "city/config.yaml", "--out", "again")
    succeeds(
        tmp_path, "city", "--layout", RELEASED / "city/layout.yaml", "--seconds", 1, "--cars", 3
    )
    folders = tmp_path / "again", RELEASED / "city"
    again, stored = (json.loads((folder / "result.json").read_text()) for folder in folders)
    assert again.pop("filtered_choices") == 0
    assert again | {"wall_s": 0, "config": 0} == stored | {"wall_s": 0, "config": 0}


@pytest.mark.parametrize("release", [RELEASED, ROOT / "test/released_38205f7"])
def test_a_policy_races_and_its_checkpoint_resumes(release, tmp_path):
    pytest.importorskip("torch")
    policy = str(release / "training/policy.onnx")
    assert result_of(policy=policy, rules__timeout_s=1).reason == "timeout"  # it has learnt nothing
    shutil.copytree(release / "training", tmp_path / "run")
    succeeds(tmp_path, "train", "race", "--resume", "--out", "run", "--steps", 4000)
    with (tmp_path / "run/curve.csv").open() as file:
        assert [int(row["steps"]) for row in csv.DictReader(file)] == [2048, 4096]


def test_a_sweep_runs_against_its_stored_results(tmp_path):
    sweep = "sweep", RELEASED / "sweep.yaml", "--baseline", RELEASED / "sweep", "-j", 1
    done = fsai(*sweep, cwd=tmp_path)
    assert done.stdout.count("2/2") >= 2
    # Today's fuzzy rules are more careful than those of the baseline, and the gate says so.
    assert re.findall(r"FAILED: (\w+): totals with penalties", done.stdout) == ["fuzzy"]
    assert (done.returncode, done.stderr) == (1, "")
