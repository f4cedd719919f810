"""The tuning file and the search, with a formula in place of the races."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import yaml

from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.tune.costs import Costs, Scale
from fsai_sim.experiments.tune.folder import TuningFolder
from fsai_sim.experiments.tune.parameters import read_parameters, settings_at
from fsai_sim.experiments.tune.plan import TuningPlan
from fsai_sim.experiments.tune.results import summary, trials_csv
from fsai_sim.experiments.tune.search import Search
from fsai_sim.experiments.tune.trials import Budget, Trial, best_of, is_hopeless, rounds
from fsai_sim.experiments.tune.verdict import judge_winner
from fsai_sim.experiments.workers.race_processes import Raced
from fsai_sim.race.config import load_config
from fsai_sim.support.errors import InputError
from helpers import ROOT, eufs_file, stadium

SEARCH = {"tuning.cornering_share": "0.2..1.2", "tuning.speed_horizon": "log 0.2..3"}


def write(folder, **changes):
    tree = {
        "base": {"tuning.cornering_share": 0.3},
        "grid": {"track": "random", "seed": "0..5"},
        "held_back": {"seed": "10..11"},
        "search": SEARCH,
    }
    (folder / "ours.yaml").write_text(yaml.safe_dump(tree | changes, sort_keys=False))
    return folder / "ours.yaml"


def lap(seconds, **faults):
    return Outcome("finished", lap_times_s=[seconds], **faults)


class Formula:
    """Quickest at a cornering share of 0.8, and off the track from 1."""

    def __init__(self, delay_s=0.0):
        self.raced, self.delay_s = [], delay_s

    def race(self, configs):
        for key, text in configs.items():
            time.sleep(random.random() * self.delay_s)
            config = json.loads(text)
            self.raced.append(config["seed"])
            share = config["tuning"]["cornering_share"]
            seconds = (20 + 10 * config["seed"]) * (1 + abs(share - 0.8))
            yield key, lap(seconds) if share < 1 else Outcome("dnf", "lost")


class ReadsNothing:
    def __init__(self, formula):
        self.formula = formula

    def race(self, configs):
        return ((key, Raced(outcome, {})) for key, outcome in self.formula.race(configs))


def search(file, out, runner=None, force=False, **budget):
    plan = TuningPlan(file)
    folder = TuningFolder(out, file, plan.identity, force)
    with closing(folder), ThreadPoolExecutor(plan.file.trials_at_once) as threads:
        running = Search(plan, folder, ReadsNothing(runner or Formula()), threads, remote=False)
        list(running.run(Budget(**budget)))
        return (
            plan,
            folder.trials,
            judge_winner(running, best_of(folder.trials).point, plan.held_back),
        )


@pytest.mark.parametrize(
    ("given", "start", "meaning"),
    [
        ("0..1", 0.5, "numbers from 0 to 1"),
        ("0..1", None, "numbers from 0 to 1"),
        ("1..9", 3, "whole numbers from 1 to 9, in steps of 1"),
        ("1.0..9.0", 3, "numbers from 1 to 9"),
        ("0..10 step 2", None, "whole numbers from 0 to 10, in steps of 2"),
        ("-.5 ..\u00a0+.5  step 0.1", 0.0, "numbers from -0.5 to 0.5, in steps of 0.1"),
        ("Log 1e-3..1E2", 1.0, "numbers from 0.001 to 100, on a log scale"),
        ([None, "ekf", [1, 2]], "ekf", "one of null, ekf, [1, 2]"),
    ],
)
def test_a_range_as_people_type_it(given, start, meaning):
    (parameter,) = read_parameters({"tuning": {"x": given}}, {"tuning": {"x": start}})
    assert parameter.describe() == meaning


def test_items_of_lists_and_mirrored_settings():
    start = {"tuning": {"rules": [["red", 0.5], ["green", -0.5]], "far": 9}}
    name = "tuning.rules.0.1, -tuning.rules.1.1"
    parameters = read_parameters({name: "0..1"}, start)
    settings = settings_at({name: 0.7}, parameters, start)
    assert settings == {"tuning.rules": [["red", 0.7], ["green", -0.7]]}
    assert parameters[0].start == start["tuning"]["rules"][0][1] == 0.5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"search": {}}, "search: expected from 1"),
        ({"search": {"tuning.cornering": "0..1"}}, "unknown key `cornering`"),
        ({"search": {"yaw_damping": "0..1"}}, "is tuning.yaw_damping"),
        ({"search": {"tuning.yaw_damping": "6..9"}}, "Expected `float` <= 5"),
        ({"search": {"tuning.yaw_damping": "2..1"}}, "from the lower"),
        ({"search": {"tuning.yaw_damping": "0,5..1,5"}}, "expected a range"),
        ({"search": {"tuning.yaw_damping": "0...5"}}, "expected a range"),
        ({"search": {"tuning.yaw_damping": 1}}, "expected a range"),
        ({"search": {"tuning.yaw_damping": "log 0..1"}}, "above 0"),
        ({"search": {"tuning.yaw_damping": "0..1 step 0.3"}}, "must divide"),
        ({"search": {"tuning.yaw_damping": ["0..1", 2]}}, "without brackets"),
        ({"search": {"tuning.yaw_damping": ["0..1"]}}, "without brackets"),
        ({"search": {"tuning.yaw_damping": [1, 1]}}, "each given once"),
        ({"search": {"tuning.yaw_damping, tuning.yaw_damping": "0..1"}}, "given twice"),
        ({"search": {"sensors.rays.angles_deg.99": "0..1"}}, "no item 99"),
        ({"search": {"seed": "0..9"}}, "the grid decides it"),
        ({"grid": {"tuning.speed_horizon": [1, 2]}}, "the grid decides it"),
        ({"grid": {"seed": "0..1000"}}, "limit of 1,000"),
        ({"held_back": None}, "held_back: give tracks"),
        ({"held_back": {"seed": "5..6"}}, "held_back: random with seed 5 is in the grid too"),
        ({"held_back": {"track": "gone.csv"}}, "held_back: .*gone.csv"),
        ({"budget": {}}, "give trials or minutes"),
        ({"costs": {"cones": 1}}, "unknown key `cones`"),
        ({"minimise": "detector.recall"}, "unknown figure"),
        ({"base": {"controller": "gone:Gone"}}, "No module named"),
        ({"format": 3}, "format 3"),
    ],
)
def test_a_faulty_file_is_refused_before_any_race(tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"ours.yaml: .*{cause}"):
        TuningPlan(write(tmp_path, **changes))


def test_the_shipped_and_the_documented_files_load(tmp_path):
    example = (ROOT / "docs/tuning.md").read_text().split("```yaml\n")[1].partition("```")[0]
    (tmp_path / "example.yaml").write_text(example)
    for file in (tmp_path / "example.yaml", *ROOT.glob("tuning/*.yaml")):
        assert TuningPlan(file).parameters


def test_a_long_track_counts_no_more_than_a_short_one(tmp_path):
    scale = Scale("mean_lap", Costs(), [], [lap(10), lap(100)])
    assert scale.cost(0, lap(9)) == scale.cost(1, lap(90)) == 0.9
    faults = {"cones_hit": 2, "off_course": 1, "unsafe_stop": True}
    assert scale.cost(0, lap(9, **faults)) == pytest.approx(0.9 + 0.1 + 0.25 + 0.25)
    assert scale.cost(0, lap(900)) == scale.cost(0, Outcome("error")) == 3
    total = Scale("total", Costs(), [], [lap(5, total_s=12, penalty_s=2)])
    assert total.cost(0, lap(5, total_s=8)) == 0.8

    # Where the start did not finish, its speed elsewhere stands in. These are 110 and 220 m long.
    tracks = [eufs_file(tmp_path / f"{size}.csv", *stadium(size)) for size in (30, 85)]
    configs = [load_config(None, [{"track": track}]) for track in tracks]
    scale = Scale("mean_lap", Costs(), configs, [lap(10), Outcome("dnf")])
    assert scale.cost(1, lap(20)) == pytest.approx(1, abs=0.01)


def test_a_trial_is_pruned_unless_it_could_catch_up():
    assert [list(each) for each in rounds(7)] == [[0, 1], [2, 3], [4, 5], [6]]
    steady, crashed = (Trial(0, {}, "complete", 1, [1, 1, 1, last]) for last in (1, 3))
    assert is_hopeless([1.1, 1.1], steady)
    assert not is_hopeless([1.05, 1.05], steady)
    assert not is_hopeless([1.1, 1.1], crashed)


def test_the_search_finds_the_optimum_and_is_the_same_after_a_stop(tmp_path):
    file, runner = write(tmp_path), Formula()
    plan, trials, verdict = search(file, tmp_path / "whole", runner, trials=30)
    assert (trials[0].point, trials[0].cost) == ({}, 1)
    assert best_of(trials).point["tuning.cornering_share"] == pytest.approx(0.8, abs=0.03)
    assert verdict.winner.cost == pytest.approx(1 / 1.5, abs=0.02)
    assert runner.raced[-4:] == [10, 11, 10, 11]
    assert max(runner.raced[:-4]) == 5
    lost = [each for each in trials if each.failure]
    assert {(t.state, t.cost, len(t.race_costs)) for t in lost} == {("pruned", 3, 2)}

    search(file, tmp_path / "parts", Formula(delay_s=0.003), trials=13)
    with (tmp_path / "parts/search.jsonl").open("a") as journal:
        journal.write('{"type":"trial","numb')
    _, resumed, _ = search(file, tmp_path / "parts", rest := Formula(), trials=30)
    assert trials_csv(plan.parameters, resumed) == trials_csv(plan.parameters, trials)
    assert len(rest.raced) <= sum(len(each.race_costs) for each in trials[13:]) + 2


def test_minutes_count_across_resumes(tmp_path):
    _, trials, _ = search(write(tmp_path), tmp_path / "out", Formula(0.01), minutes=0.005)
    _, resumed, _ = search(write(tmp_path), tmp_path / "out", minutes=0.001)
    assert trials[-1].elapsed_s > 0.06
    assert resumed == trials


def test_a_changed_search_is_neither_mixed_nor_lost(tmp_path, oval, monkeypatch):
    out, grid = tmp_path / "out", {"track": oval}
    search(write(tmp_path, grid=grid), out, trials=3)
    kept = (out / "search.jsonl").read_bytes()
    for part, changes in {
        "costs": {"costs": {"cone": 1}},
        "search": {"search": SEARCH | {"tuning.speed_horizon": "0.2..3"}},
        "base": {"base": {"tuning.cornering_share": 0.4}},
    }.items():
        with pytest.raises(InputError, match=f"`{part}`.* has changed.*--force"):
            search(write(tmp_path, grid=grid, **changes), out, trials=4)
    assert (out / "search.jsonl").read_bytes().strip() == kept.strip()
    assert len(search(write(tmp_path, grid=grid, held_back={"seed": 7}), out, trials=1)[1]) == 3
    eufs_file(tmp_path / "oval.csv", *stadium(40))
    with pytest.raises(InputError, match="a file that they name has changed"):
        search(write(tmp_path, grid=grid), out, trials=1)
    assert len(search(write(tmp_path, grid=grid), out, force=True, trials=1)[1]) == 1

    monkeypatch.chdir(tmp_path)
    for cone in (0, 1, 0):
        search(write(tmp_path, grid=grid, costs={"cone": cone}), None, trials=1)
    assert len(list(tmp_path.glob("runs/tune-ours-*"))) == 2


def test_an_installed_controller_that_is_edited_is_another_search(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (package := tmp_path / "installed_team").mkdir()
    (package / "__init__.py").write_text("class Ours:\n    reset = step = print\n")
    file = write(tmp_path, base={"controller": "installed_team:Ours"})
    before = TuningPlan(file).identity
    (package / "gains.py").write_text("GAIN = 2\n")
    assert TuningPlan(file).identity != before


def test_an_invalid_setting_is_a_bad_trial(tmp_path, caplog):
    file = write(tmp_path, search={"tuning.yaw_damping": [1, 99]})
    plan, trials, verdict = search(file, tmp_path / "out", trials=6)
    assert "trials at 99 may fail" in caplog.text
    invalid = [each for each in trials if each.state == "invalid"]
    assert {(each.cost, "<= 5" in each.failure) for each in invalid} == {(3, True)}
    assert summary(plan, trials, verdict)[-1] == "no trial beat the starting settings"


def test_a_winner_that_is_worse_elsewhere_is_not_trusted(tmp_path):
    class Overfitted(Formula):
        def race(self, configs):
            for key, outcome in super().race(configs):
                yield key, lap(1e4 / outcome.best_lap_s) if self.raced[-1] > 5 else outcome

    *_, verdict = search(write(tmp_path), tmp_path / "out", Overfitted(), trials=8)
    assert "worse than the start" in verdict.fault("mean_lap")
