"""`fsai falsify`, with a formula in place of the races, and then with real ones."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from xml.etree import ElementTree

import pytest

pytest.importorskip("optuna")

from fsai_sim.experiments.falsify.account import account_of
from fsai_sim.experiments.falsify.failures import distinct_failures
from fsai_sim.experiments.falsify.folder import FalsifyFolder
from fsai_sim.experiments.falsify.plan import FalsifyPlan
from fsai_sim.experiments.falsify.results import write_results
from fsai_sim.experiments.falsify.search import Falsifier
from fsai_sim.experiments.sweep.plan import load_sweep
from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.tune.trials import Budget
from fsai_sim.experiments.workers.race_processes import Raced
from fsai_sim.race.config import load_config
from fsai_sim.sim.referee.status import Clearance
from fsai_sim.support.errors import InputError
from helpers import child_environment, eufs_file, fsai, stadium
from long_runs import FSAI, await_races

PLACE = "grid: {track: 'random:1', seed: 0..1}\n"
HIT = Outcome("finished", cones_hit=1)


class Formula:
    def __init__(self, outcome_of):
        self.outcome_of = outcome_of

    def race(self, configs, with_files=False):
        for key, text in configs.items():
            yield key, Raced(self.outcome_of(json.loads(text)) or Outcome("finished"), {})


def searched(folder, text, outcome_of, trials=20, options=None):
    (folder / "ours.yaml").write_text(PLACE + text)
    plan = FalsifyPlan(folder / "ours.yaml", options=options)
    out = FalsifyFolder(folder / "out", "", plan.identity, False)
    with closing(out), ThreadPoolExecutor(1) as threads:
        search = Falsifier(plan, out, Formula(outcome_of), threads, False)
        list(search.run(Budget(trials=trials)))
        failures = distinct_failures(plan, search, out, lambda *_: None)
        write_results(plan, out, accounts := [account_of(plan, each) for each in failures])
    return {each.failure.name: each for each in accounts}


def longest(config, kind):
    return max((each["for_s"] for each in config["events"] if each.get(kind)), default=0)


def test_two_bugs_are_told_apart_and_each_is_shrunk_to_its_limit(tmp_path):
    def outcome_of(config):
        if any(each.get("neighbour", {}).get("gap_m", 9) < 6 for each in config["events"]):
            return Outcome("dnf", f"slam_error: IndexError: <b>{config['seed']}")
        return longest(config, "drop") > 0.42 and HIT

    found = searched(tmp_path, "", outcome_of)
    assert found.keys() == {"dropout", "slam_error"}
    assert found["dropout"].limits[0].startswith("survives 0.4 s of dropout; fails at 0.45 s ")
    assert found["slam_error"].headline.startswith("slam error: IndexError: <b>")
    (limit,) = found["slam_error"].limits
    assert limit == "survives next door with neighbour.gap_m at 6; fails at 5.5"
    stored = {name: load_config(each.failure.path / "config.yaml") for name, each in found.items()}
    assert [len(each.events) for each in stored.values()] == [1, 1]
    suite = load_sweep(tmp_path / "out/regression.yaml")
    assert {job.labels["failure"]: job.config.events for job in suite.jobs} == {
        name: config.events for name, config in stored.items()
    }
    assert "&lt;b&gt;" in (tmp_path / "out/falsify.html").read_text()


def test_a_stack_that_fails_anyway_is_not_blamed_on_a_fault_or_a_scenario(tmp_path):
    found = searched(tmp_path, "max_failures: 3", lambda _: HIT, options=[{"scenario": "rain"}])
    assert {name: (each.events, each.failure.trials) for name, each in found.items()} == {
        "no_event": ([], [0, 1, 2])
    }


def test_a_dnfs_reason_is_told_in_words(tmp_path):
    (found,) = searched(tmp_path, "max_failures: 1", lambda _: Outcome("dnf", "no_lane")).values()
    assert "DNF (no lane)" in found.text


def test_a_tuning_files_search_is_shrunk_too(tmp_path):
    text = """
base:
  events: [{at: {time_s: 9}, for_s: 0.3, drop: cones}, {at: {time_s: 7}, for_s: 1, freeze: imu}]
search: {events.0.for_s: 0.1..2 step 0.1, sensors.cones.miss_rate: 0..0.5}
"""
    (only,) = searched(tmp_path, text, lambda c: longest(c, "drop") > 0.75 and HIT, 8).values()
    assert only.limits == ["survives 0.7 s of drop cones; fails at 0.8 s"]
    assert len(only.events) == 1


def test_the_margin_leads_to_a_failure_that_lies_at_no_extreme(tmp_path):
    def outcome_of(config):
        cones = config["sensors"]["cones"]
        gap_m = abs(cones["miss_rate"] - 0.3) + abs(cones["wrong_colour_rate"] - 0.6) - 0.04
        return HIT if gap_m < 0 else Outcome("finished", clearance=Clearance(gap_m, 0, 0, 0, 0))

    text = "search: {sensors.cones: {miss_rate: 0..1, wrong_colour_rate: 0..1}}\nmax_failures: 1"
    assert searched(tmp_path, text, outcome_of, 200)


def test_starting_again_keeps_a_users_files_and_the_searchs_inputs(tmp_path):
    searched(tmp_path, "max_failures: 1", lambda _: HIT)
    found = (out := tmp_path / "out") / "failures/no_event"
    for read in out / "regression.yaml", found / "config.yaml":
        with pytest.raises(InputError, match="choose another --out"):
            FalsifyFolder(out, "", {}, True, [read])
        assert read.exists()
    (found / "notes.txt").write_text("mine")
    FalsifyFolder(out, "", {}, True).close()
    assert [path.name for path in found.iterdir()] == ["notes.txt"]


def test_the_regression_suite_runs_in_another_checkout(tmp_path, monkeypatch):
    (ours := tmp_path / "ours").mkdir()
    monkeypatch.chdir(ours)
    eufs_file(ours / "oval.csv", *stadium())
    (ours / "car.yaml").write_text("mass_kg: 290")
    options = [{"track": "oval.csv", "actual": "car.yaml"}]
    searched(ours, "max_failures: 1", lambda _: HIT, options=options)
    monkeypatch.chdir(moved := ours.rename(tmp_path / "moved"))
    (job,) = load_sweep(moved / "out/regression.yaml").jobs
    assert job.config.track == str(moved / "oval.csv")


def test_thresholds_replace_the_need_to_be_clean(tmp_path):
    assert not searched(tmp_path, "thresholds: {max_cones_per_race: 1}", lambda _: HIT, 3)
    assert ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite").get("failures") == "0"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("faults: {fog: }", "unknown fault 'fog'"),
        ("faults: {dropout: {drop: radar}}", "faults.dropout.*unknown sensor 'radar'"),
        ("faults: {dropout: {for_s: 1...2}}", "dropout: for_s: expected a range"),
        ("base: {handovers: [{time_s: 8, set: {tracker: mcp}}]}", "unknown tracker 'mcp'"),
        ("search: {seed: 0..9}", "the grid decides it"),
        ("thresholds: {max_lap_ratio: 1.1}", "needs a baseline"),
    ],
)
def test_a_bad_file_is_refused_before_any_race(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(PLACE + text)
    with pytest.raises(InputError, match=cause):
        FalsifyPlan(tmp_path / "bad.yaml")


@pytest.mark.slow
def test_a_real_bug_is_found_although_the_search_is_killed_and_then_repeats(tmp_path):
    eufs_file(tmp_path / "oval.csv", *stadium())
    (tmp_path / "ours.yaml").write_text("faults: {dropout: {for_s: 0.1..1.5 step 0.1}}")
    stack = "--track", "oval.csv", "--planner", "rare_bugs:PathInCarFrame"
    arguments = "falsify", "ours.yaml", *stack, "--max-failures", "1", "--out", "out"
    with subprocess.Popen([*FSAI, *arguments], cwd=tmp_path, env=child_environment()) as first:
        await_races(first, tmp_path / "out/search.jsonl", 1)
        first.kill()
    resumed = fsai(*arguments, cwd=tmp_path)
    assert (resumed.returncode, "s of dropout; fails at" in resumed.stdout) == (1, True)
    found = tmp_path / "out/failures/dropout"
    fsai("race", "--config", found / "config.yaml", "--out", "again", cwd=tmp_path)
    assert (found / "telemetry.csv").read_bytes() == (tmp_path / "again/telemetry.csv").read_bytes()
    assert fsai("sweep", "out/regression.yaml", cwd=tmp_path).returncode == 1
