"""The default is race_day, and what was stored while it was ideal stays ideal."""

import csv
import shutil
import sys
from types import SimpleNamespace

import pytest
import yaml

from fsai_sim.cli.train import train
from fsai_sim.experiments.falsify.plan import FalsifyPlan
from fsai_sim.experiments.sweep.baseline import read_baseline
from fsai_sim.experiments.sweep.plan import load_sweep
from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.tune.plan import TuningPlan
from fsai_sim.learning.training.settings import load_training
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.sim.conditions import Conditions, describe_conditions
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import settings_text
from fsai_sim.support.spreadsheet import csv_text
from helpers import EXACT_RACE_DAY, ROOT, fsai

FIRST, LAST = ROOT / "test/released", ROOT / "test/released_38205f7"
WET = [{"from_m": 1.0, "to_m": 2.0, "grip": 0.5}]
BY_FORMAT = pytest.mark.parametrize(("file_format", "usual"), [(1, "ideal"), (2, "race_day")])


def conditions_of(given):
    return load_config(None, [{"conditions": given}]).conditions


def written(folder, file_format, **tree):
    (folder / "file.yaml").write_text(yaml.safe_dump({"format": file_format, **tree}))
    return folder / "file.yaml"


def on_acceleration(folder, file_format, grid=None, **base):
    """The sweep of the released baselines' first race."""
    grid = {"track": ["acceleration"], **(grid or {})}
    return load_sweep(written(folder, file_format, base=base, grid=grid))


def test_default_names_race_day_and_ideal_has_nothing_of_it():
    assert load_config().conditions == conditions_of("default") == conditions_of("race_day")
    assert conditions_of("ideal") == Conditions()
    assert conditions_of({"wet": WET}) == conditions_of({"preset": "race_day", "wet": WET})


@pytest.mark.parametrize(
    "file",
    [
        *(FIRST / run / "config.yaml" for run in ("race", "recorded", "mpc_race", "policy_race")),
        *(LAST / run / "config.yaml" for run in ("recorded", "other_car")),
        FIRST / "wet.yaml",
        LAST / "search/best.yaml",
    ],
)
def test_a_released_configuration_stays_ideal(file, tmp_path):
    config = load_config(file)
    assert config.conditions == Conditions()
    (tmp_path / "again.yaml").write_text(settings_text(config))
    assert load_config(tmp_path / "again.yaml").conditions == Conditions()
    assert load_config(file, [{"conditions": "default"}]).conditions == conditions_of("race_day")


def test_the_released_sweeps_and_search_stay_ideal():
    plan = TuningPlan(LAST / "search.yaml")
    configs = [job.config for each in (FIRST, LAST) for job in load_sweep(each / "sweep.yaml").jobs]
    configs += [*plan.configs({}, plan.held_back), load_config(None, [plan.settings({})])]
    assert [each.conditions for each in configs] == [Conditions()] * 8


@BY_FORMAT
@pytest.mark.parametrize("named", [{}, {"preset": "default"}])
def test_a_file_starts_from_the_default_of_its_format(file_format, usual, named, tmp_path):
    own, expected = {"wet": WET, **named}, conditions_of({"preset": usual, "wet": WET})
    assert conditions_of(str(written(tmp_path, file_format, **own))) == expected
    assert load_config(written(tmp_path, file_format, conditions=own)).conditions == expected
    (job,) = on_acceleration(tmp_path, file_format, conditions=own).jobs
    assert job.config.conditions == expected


@BY_FORMAT
@pytest.mark.parametrize(
    ("part", "label"),
    [
        ({"base": {"conditions": "default"}}, None),
        ({"grid": {"conditions": ["default", "race_day"]}}, "default"),
        ({"grid": {"conditions": "default"}}, "default"),
        ({"grid": {"conditions": {"preset": ["default"]}}}, "default"),
        ({"grid": {"conditions": [{"preset": "default"}]}}, '{"preset": "default"}'),
        ({"experiments": [{"conditions.preset": ["default"]}]}, "default"),
        ({"grid": {"day": {"kind": {"conditions": "default", "sensors": "default"}}}}, "kind"),
    ],
)
def test_a_sweeps_default_keeps_its_meaning_and_label(file_format, usual, part, label, tmp_path):
    base = {"track": "acceleration"} | part.get("base", {})
    job = load_sweep(written(tmp_path, file_format, **part | {"base": base})).jobs[0]
    assert job.config.conditions == conditions_of(usual)
    assert next(iter(job.labels.values()), None) == label
    assert ("ideal" in job.command) == (usual == "ideal")


@pytest.mark.parametrize(
    ("given", "description"),
    [
        ("ideal", "ideal"),
        ("default", "race_day"),
        (EXACT_RACE_DAY, "race_day, sensor_errors=null"),
        ({"preset": "ideal", "spread": {"grip": 0.1}}, "ideal, spread.grip=0.1"),
        ({"actual": {"tyre": {"D": 0.6}}}, "race_day, actual.tyre.D=0.6"),
    ],
)
def test_conditions_are_described_by_what_they_hold(given, description):
    assert describe_conditions(conditions_of(given)) == description


@pytest.mark.parametrize("release", [FIRST, LAST])
def test_a_released_baseline_serves_only_for_ideal_conditions(release, tmp_path):
    assert read_baseline(on_acceleration(tmp_path, 1), release / "sweep")
    assert read_baseline(on_acceleration(tmp_path, 2, conditions="ideal"), release / "sweep")
    with pytest.raises(InputError, match=r"conditions `ideal`, but lookahead .* is in `race_day`"):
        read_baseline(on_acceleration(tmp_path, 2), release / "sweep")


def test_a_released_baseline_of_race_day_had_no_sensor_errors(tmp_path):
    table = (LAST / "sweep/results.csv").read_text()
    (tmp_path / "results.csv").write_text(table.replace("\nlookahead,", "\nconditions=race_day,"))
    grid = {"conditions": ["race_day"]}
    assert read_baseline(on_acceleration(tmp_path, 1, grid), tmp_path)
    with pytest.raises(InputError, match="`race_day, sensor_errors=null`, but"):
        read_baseline(on_acceleration(tmp_path, 2, grid), tmp_path)


def test_a_baseline_names_its_conditions_and_others_are_refused(tmp_path):
    (job,) = on_acceleration(tmp_path, 2, conditions={"wet": WET}).jobs
    text = csv_text([job.row(Outcome("dnf")).columns([])])
    (tmp_path / "results.csv").write_text(text)
    assert next(csv.DictReader(text.splitlines()))["raced_in"].startswith("race_day, wet=")
    assert read_baseline(on_acceleration(tmp_path, 2, conditions={"wet": WET}), tmp_path)
    with pytest.raises(InputError, match="was raced in the conditions `race_day, wet="):
        read_baseline(on_acceleration(tmp_path, 2), tmp_path)


def test_a_sweep_and_a_search_refuse_it_before_any_race(tmp_path):
    shutil.copy(LAST / "sweep/results.csv", tmp_path)
    grid = {"track": ["acceleration"], "seed": [0]}
    file = written(tmp_path, 2, grid=grid, thresholds={"baseline": "results.csv"})
    with pytest.raises(InputError, match="conditions `ideal`"):
        FalsifyPlan(file)
    done = fsai("sweep", file, "--out", "out", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert not (tmp_path / "out").exists()


UNBEGUN = SimpleNamespace(done=0)


def test_a_files_steps_replace_the_presets_minutes(tmp_path):
    (tmp_path / "own.yaml").write_text("steps: 5.0e+8")
    assert load_training("race", tmp_path / "own.yaml", [], "any_car").minutes is None


@pytest.mark.parametrize(
    ("text", "version"),
    [(None, 2), ("seed: 3", 2), ("env: {version: 0}", 0), ("format: 1", 0)],
)
def test_a_policy_is_trained_for_the_default_conditions(tmp_path, monkeypatch, text, version):
    started, file = [], tmp_path / "own.yaml"
    file.write_text(text or "")
    monkeypatch.setattr(
        "fsai_sim.learning.training.run.Training", lambda *a: started.append(a) or UNBEGUN
    )
    monkeypatch.setattr("fsai_sim.cli.train._run_with_progress", sys.exit)
    with pytest.raises(SystemExit):
        train("race", minutes=10, config=text and file, out=tmp_path / "run")
    ((settings, _, _),) = started
    assert (settings.minutes, settings.env["version"]) == (10, version)
    assert ("race_day" in settings.env.get("conditions", ())) == (version == 2)


@pytest.mark.parametrize(
    ("policy", "conditions", "warns"),
    [("race", "default", True), ("race", "ideal", False), ("any_car", "default", False)],
)
def test_a_policy_that_needs_the_true_lane_says_so(policy, conditions, warns, caplog):
    prepare_race(load_config(None, [{"policy": policy, "conditions": conditions}]))
    assert ("trained in FsaiRace-v0" in caplog.text) == warns


FUZZY, GAIN = {"controller": "fuzzy"}, {"tuning.steer_gain": 9.0}


@pytest.mark.parametrize(
    "sweep",
    [
        {"base": FUZZY, "experiments": [{"tuning.steer_gain": [9.0]}]},
        {"base": FUZZY | GAIN, "grid": {"tuning.preset": ["default"]}},
        {"grid": {"driver": {"ours": FUZZY | GAIN}}},
        {"base": FUZZY, "grid": {"driver": {"ours": GAIN, "mpc": {"controller": "mpc"}}}},
    ],
)
def test_a_sweep_of_format_1_keeps_its_fuzzy_rules_wherever_it_changes_them(sweep, tmp_path):
    (tmp_path / "sweep.yaml").write_text(yaml.safe_dump({"format": 1, **sweep}, sort_keys=False))
    job = load_sweep(tmp_path / "sweep.yaml").jobs[0]
    assert (job.config.tuning["steer_gain"], job.config.tuning["drive_gain"]) == (9.0, 1.84)
    assert "'tuning={preset: unscaled, steer_gain: 9.0}'" in job.command


@pytest.mark.parametrize(("file_format", "preset"), [(1, "unscaled"), (2, "default")])
def test_a_sweep_changes_the_fuzzy_rules_of_its_format(file_format, preset, tmp_path):
    changed = {"controller": "fuzzy", "tuning.edge_guard.strength": 0.5}
    (job,) = on_acceleration(tmp_path, file_format, **changed).jobs
    named = changed | {"tuning.preset": preset}
    assert job.config.tuning == on_acceleration(tmp_path, 2, **named).jobs[0].config.tuning
    assert (job.config.tuning["cornering_share"] == 0.6448) == (preset == "unscaled")
