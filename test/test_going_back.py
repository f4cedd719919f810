import json
import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from test_sweep import rows_of, write

from fsai_sim.controllers.driver import Driver
from fsai_sim.experiments.sweep.failures import choose_failures
from fsai_sim.experiments.sweep.folder import SweepFolder
from fsai_sim.experiments.sweep.plan import load_sweep
from fsai_sim.experiments.sweep.rows import Outcome, Row
from fsai_sim.race import stage_log
from fsai_sim.race.config import load_config
from fsai_sim.race.debugger import Breakpoint
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.going_on import changes_from, successors_of
from fsai_sim.race.outputs import load_outputs
from fsai_sim.race.runner import run_race
from fsai_sim.sim import Simulation
from fsai_sim.stack.planning.centre_line import CentreLinePlanner
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import parse_assignments
from fsai_sim.support.terminal_text import ProgressLine
from helpers import child_environment, eufs_file, fsai, race_of, raced, read_telemetry, stadium

TRACK = "random:1"


class Planner(CentreLinePlanner):
    def step(self, observation, estimate):
        assert observation.ground_truth is None
        return super().step(observation, estimate)


class FailsEarly(CentreLinePlanner):
    def step(self, observation, estimate):
        raise ValueError("too soon")


def from_8_s(**changes):
    return {"track": TRACK, "handovers": [{"time_s": 8, "set": changes}]}


def telemetry_lines(folder):
    return (folder / "telemetry.csv").read_text().splitlines()


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return raced(tmp_path_factory.mktemp("first"), track=TRACK)


def test_a_handover_to_the_same_stack_changes_nothing(first, tmp_path):
    again = raced(tmp_path, **from_8_s(controller="lookahead"))
    assert telemetry_lines(again) == telemetry_lines(first)


@pytest.mark.parametrize(
    "changes",
    [
        {"slam": "truth"},
        pytest.param({"slam": "graph"}, marks=pytest.mark.slow),
        pytest.param({"tracker": "pure_pursuit"}, marks=pytest.mark.slow),
        {"tuning.cornering_share": 0.4},
        {"controller": "fuzzy"},
    ],
)
def test_a_new_driver_takes_over_the_moving_car(first, tmp_path, changes):
    before, after = telemetry_lines(first), telemetry_lines(raced(tmp_path, **from_8_s(**changes)))
    assert after[:802] == before[:802]
    assert after[802:900] != before[802:900]
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["status"], result["cones_hit"], result["unsafe_stop"]) == ("finished", 0, False)


def test_the_true_map_is_kept_from_the_first_driver_and_scored_in_its_frame(tmp_path):
    eufs_file(track := tmp_path / "oval.csv", *stadium(), ("car_start,5.0,0.0,0.0",))
    settings = from_8_s(slam="truth", planner="centre_line") | {"track": str(track)}
    raced(run := tmp_path / "run", planner="test_going_back:Planner", **settings)
    outputs, rows = load_outputs(run), read_telemetry(run)
    assert outputs.map_frame != (0, 0, 0)
    x, y, _ = outputs.map_frame.compose(outputs.poses[12.0])
    assert (x, y) == pytest.approx((rows["x"][1200], rows["y"][1200]), abs=1e-5)


def test_a_failure_in_the_shadow_waits_for_the_handover(first, tmp_path):
    raced(tmp_path, **from_8_s(planner="test_going_back:FailsEarly"))
    assert telemetry_lines(tmp_path)[:802] == telemetry_lines(first)[:802]
    assert "too soon" in json.loads((tmp_path / "result.json").read_text())["error"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"seed": 1}, "seed: cannot change in mid-race"),
        ({}, "--from: name a stage"),
        ({"tuning": {"nonsense": 1}}, "from 8 s: tuning: unknown key `nonsense`"),
        ({"planner": "none"}, "cannot take over"),
        ({"detector": "lidar"}, "needs sensors.lidar3d.enabled=True from the start"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        successors_of(prepare_race(load_config(None, [changes_from(8, load_config(), [changes])])))


def test_a_change_to_the_world_becomes_an_event():
    layer = changes_from(8, load_config(), [{"grip": 0.8}, {"tracker": "mpc"}])
    config = prepare_race(load_config(None, [layer])).config
    assert [(each.at.time_s, each.set) for each in config.events] == [(8, {"grip": 0.8})]
    assert [(each.time_s, each.set) for each in config.handovers] == [(8, {"tracker": "mpc"})]


@pytest.mark.slow
def test_the_command_goes_on_and_its_folder_repeats_it(first, tmp_path):
    changes = "--tracker", "pure_pursuit", "--set", "actual.steering.lag_s=0.12"
    ran = fsai(
        "race", "--config", first / "config.yaml", "--from", 8, *changes, "-o", "b", cwd=tmp_path
    )
    assert ran.returncode == 0, ran.stderr
    assert "launch" not in ran.stdout
    config = load_config(tmp_path / "b/config.yaml")
    assert len(config.events) == len(config.handovers) == 1
    assert telemetry_lines(tmp_path / "b")[:801] == telemetry_lines(first)[:801]
    laps = json.loads((tmp_path / "b/result.json").read_text())["lap_times_s"]
    assert list(run_race(prepare_race(config)).lap_times_s) == laps


def test_one_s_enters_the_users_code_and_q_saves_the_race(tmp_path):
    words = "race", "--planner", "test_going_back:Planner", "--break-at", "7", "-o", "run"
    process = subprocess.Popen(
        [sys.executable, "-m", "fsai_sim", *words],
        cwd=tmp_path,
        env=child_environment(PYTHONBREAKPOINT=""),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    shown = b""
    while b"(Pdb)" not in shown:
        more = os.read(process.stdout.fileno(), 4096)
        assert more, shown
        shown += more
    typed = b"p observation.time_s, type(estimate).__name__\n" + b"s\n" * (
        1 + (sys.version_info >= (3, 13))
    )
    for _ in range(5):  # one that comes before the prompt reads is lost
        if select.select([process.stdout], [], [], 0.5)[0]:
            break
        process.send_signal(signal.SIGINT)
    text = process.communicate(typed + b"q\ny\n", timeout=20)[0].decode()
    assert "--KeyboardInterrupt--" in text
    assert "(7.0, 'Estimate')" in text
    assert f"{Path(__file__).name}({Planner.step.__code__.co_firstlineno})step()" in text
    assert "Traceback" not in text
    assert json.loads((tmp_path / "run/result.json").read_text())["reason"] == "interrupted"


@pytest.mark.parametrize("kind", ["detector", "slam", "planner", "tracker", "controller"])
def test_a_pause_has_the_inputs_and_leaves_the_race_as_it_was(first, kind, monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "breakpointhook", lambda: seen.append(dict(sys._getframe(1).f_locals)))
    race = race_of(track=TRACK)
    result = run_race(race, pause=Breakpoint(5, kind, race.config, ProgressLine()))
    (names,) = seen
    assert names["observation"].time_s == 5
    assert kind == "slam" or kind in type(names["stage"]).__name__.lower()
    assert ("trajectory" in names) == (kind == "tracker")
    assert (
        list(result.lap_times_s) == json.loads((first / "result.json").read_text())["lap_times_s"]
    )


def test_the_outputs_are_what_the_stages_answered(tmp_path):
    settings = {"track": TRACK, "map": "known", "planner": "racing_line"}
    outputs = load_outputs(raced(tmp_path, **settings))
    sim, driver = Simulation(race_of(**settings)), Driver("lookahead")
    driver.reset(sim.briefing)
    while sim.tick <= 500:
        sim.step(command := driver.step(sim.observation))
    trajectory, cones = driver.stack.trajectory, driver.detections
    assert outputs.poses[5.0] == driver.stack.estimate.odometry.pose
    np.testing.assert_allclose(
        outputs.detections[cones.tick / 100].positions, cones.positions, atol=1e-4
    )
    assert list(outputs.detections[cones.tick / 100].colours) == list(cones.colours)
    path = outputs.paths[5.0]
    np.testing.assert_allclose(path.points, trajectory.points[: len(path.points)], atol=1e-4)
    np.testing.assert_allclose(path.speeds, trajectory.speeds[: len(path.points)], atol=1e-4)
    np.testing.assert_allclose(outputs.commands[5.01], command, atol=0.005)  # the VCU rounds
    assert len(outputs.maps[max(outputs.maps)].positions) == len(sim.race.track.cones.positions)


def test_outputs_that_are_cut_short_of_another_format_or_absent(first, tmp_path):
    (tmp_path / "telemetry.csv").write_bytes((first / "telemetry.csv").read_bytes())
    with pytest.raises(InputError, match=r"race its config\.yaml again"):
        load_outputs(tmp_path)
    data = (first / "stages.bin").read_bytes()
    (tmp_path / "stages.bin").write_bytes(data[: len(data) // 2])
    assert 0 < len(load_outputs(tmp_path).paths) < len(load_outputs(first).paths)
    (tmp_path / "stages.bin").write_bytes(data.replace(b":1}", b":2}", 1))
    with pytest.raises(InputError, match="format"):
        load_outputs(tmp_path)


def test_a_long_log_is_thinned_and_still_reaches_the_end(first, tmp_path, monkeypatch):
    monkeypatch.setattr(stage_log, "_THINNING_BYTES", 20_000)
    thinned, whole = load_outputs(raced(tmp_path, track=TRACK)), load_outputs(first)
    assert len(thinned.paths) < len(whole.paths) / 3
    assert max(thinned.paths) > max(whole.paths) / 2


def test_each_rows_command_gives_that_rows_configuration(tmp_path, oval):
    base = {"tuning.max_cut_m": 1e-05, "sensors": {"preset": "default", "cones": {"range_m": 14}}}
    grid = {"track": ["*.csv"], "vehicle": ["ads_dv_2026"], "tracker": ["lookahead"], "seed": [3]}
    odd = {"a": "it's $(x) `y`\n=1", "b": ["1e3", "no", None, 1e-7], "c.d": {"": "ü"}}
    plan = load_sweep(write(tmp_path, base=base, grid=grid))
    other = load_sweep(write(tmp_path, base={"controller": "stages:Straight", "tuning": odd}))
    dropout = {"at": {"time_s": 9}, "for_s": 1, "drop": "cones"}
    both = load_sweep(write(tmp_path, base={"events": [dropout]}, grid={"scenario": ["rain"]}))
    for job in *plan.jobs, *other.jobs, *both.jobs:
        assert job.command.isprintable()
        _, _, track, seed, *words = shlex.split(job.command)
        layers = parse_assignments([track[2:], seed[2:], *words[1::2]])
        assert prepare_race(load_config(None, layers)).config == prepare_race(job.config).config


def test_failures_are_kept_in_turns():
    hit, clean = Outcome("finished", cones_hit=1), Outcome("finished")
    races = [("a", hit), ("a", hit), ("a", hit), ("b", clean), ("b", hit)]
    rows = [Row({}, name, "random", 0, outcome, None) for name, outcome in races]
    assert choose_failures(rows, 3) == [0, 4, 1]


def test_a_sweep_keeps_links_and_clears_its_failures(tmp_path):
    grid = {"controller": ["lookahead", "stages:Straight"], "seed": [0, 1]}
    fsai("sweep", write(tmp_path, grid=grid, keep_failures=1), "--out", "out", "-j1", cwd=tmp_path)
    rows = rows_of(out := tmp_path / "out")
    assert [bool(row["run_folder"]) for row in rows] == [False, False, True, False]
    kept = out / rows[2]["run_folder"]
    assert f'href="{rows[2]["run_folder"]}/"' in (out / "leaderboard.html").read_text()
    assert load_outputs(kept).detections
    fsai(*shlex.split(rows[2]["command"])[1:], "-o", "again", cwd=tmp_path)
    assert telemetry_lines(tmp_path / "again") == telemetry_lines(kept)
    assert (
        prepare_race(load_config(kept / "config.yaml")).config
        == prepare_race(load_config(tmp_path / "again/config.yaml")).config
    )

    copy = shutil.copytree(kept, kept.with_name(f"{kept.name}-mine"))
    with pytest.raises(InputError, match="would be replaced"):
        SweepFolder(out, "sweep", True, [kept / "track.csv"])
    (kept / "notes.txt").write_text("mine")
    SweepFolder(out, "sweep", force=True).complete()
    assert [path.name for path in kept.iterdir()] == ["notes.txt"]
    assert telemetry_lines(copy) == telemetry_lines(tmp_path / "again")
