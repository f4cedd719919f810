"""`fsai tune` on a team's own controller, with real races."""

import csv
import signal
import subprocess

import pytest

from fsai_sim.race.config import load_config
from helpers import child_environment, eufs_file, fsai, stadium
from long_runs import FSAI, await_races, loopback_cluster

pytest.importorskip("optuna")

OURS = """
import os, time
from fsai_sim.controllers.lookahead import LookaheadController

class Ours(LookaheadController):
    def reset(self, briefing):
        if (speed := briefing.tuning["max_speed_mps"]) == 1:
            os._exit(7)
        if speed == 2:
            raise ValueError("too slow for us")
        if speed == 3:
            time.sleep(1000)
        super().reset(briefing)
"""
FILE = """
base: {controller: "ours:Ours", map: known, vcu.ready_s: 0.2, tuning.max_speed_mps: 5}
grid: {track: oval.csv}
held_back: {track: longer.csv}
search:
  tuning.max_speed_mps: [1, 2, 5, 9]
  tuning.cornering_share: 0.6..0.8
budget: {trials: 10}
"""


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A team's folder, with a search in `local` that was killed once."""
    folder = tmp_path_factory.mktemp("team")
    eufs_file(folder / "oval.csv", *stadium())
    eufs_file(folder / "longer.csv", *stadium(42, 10))
    (folder / "ours.py").write_text(OURS)
    (folder / "ours.yaml").write_text(FILE)
    arguments = "tune", "ours.yaml", "--out", "local", "-j", "1"
    with subprocess.Popen([*FSAI, *arguments], cwd=folder, env=child_environment()) as first:
        await_races(first, folder / "local/search.jsonl", 2)
        first.kill()
    resumed = fsai(*arguments, cwd=folder)
    assert (resumed.returncode, "going on from" in resumed.stdout) == (0, True), resumed.stderr
    return folder


def test_crashes_are_bad_trials_and_the_winner_races_as_it_was_tested(team):
    trials = rows_of(team / "local/trials.csv")
    assert [int(row["trial"]) for row in trials] == list(range(10))
    for speed, cause in (("1", "exit status 7"), ("2", "too slow for us")):
        rows = [row for row in trials if row["tuning.max_speed_mps"] == speed]
        assert {(float(row["cost"]), cause in row["failure"]) for row in rows} == {(3, True)}
    start, winner = rows_of(team / "local/held_back.csv")
    assert float(winner["mean_lap"]) < 0.9 * float(start["mean_lap"])
    assert load_config(team / "local/best.yaml").tuning["max_speed_mps"] == 9
    race = fsai("race", "--config", "local/best.yaml", "--track", "longer.csv", cwd=team)
    assert f"{float(winner['mean_lap']):.3f} s" in race.stdout
    assert (team / "local/tuning.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_hang_is_a_bad_trial_and_ctrl_c_is_not(team):
    (team / "hangs.yaml").write_text(FILE.replace("[1, 2, 5, 9]", "[3, 9]") + "timeout_s: 20\n")
    arguments = "tune", "hangs.yaml", "--out", "hangs", "--trials", "5", "-j", "2"
    with subprocess.Popen([*FSAI, *arguments], cwd=team, env=child_environment()) as first:
        await_races(first, team / "hangs/search.jsonl", 2)
        first.send_signal(signal.SIGINT)
        assert first.wait(10) == 1
    assert fsai(*arguments, cwd=team).returncode == 0
    failures = {row["failure"] for row in rows_of(team / "hangs/trials.csv")}
    assert failures == {"", "no result within timeout_s (20 s)"}


@pytest.mark.slow
def test_a_cluster_gives_the_same_search_although_it_is_stopped(team, tmp_path):
    with loopback_cluster(tmp_path) as (address, workers, start):
        command = *FSAI, "tune", "ours.yaml", "--scheduler", address, "--out", "far"
        first = start(team, *command)
        await_races(first, team / "far/search.jsonl", 2)
        first.send_signal(signal.SIGINT)
        assert first.wait(20) == 1
        workers[0].kill()
        assert start(team, *command).wait(200) == 0
    for name in ("trials.csv", "held_back.csv", "best.yaml"):
        assert (team / "far" / name).read_text() == (team / "local" / name).read_text()
