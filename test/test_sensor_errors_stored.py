"""What named race_day before it had sensor errors still runs without them."""

import pytest
import yaml

from fsai_sim.experiments.sweep.plan import load_sweep
from fsai_sim.experiments.tune.plan import TuningPlan
from fsai_sim.learning.racing.settings import race_env_settings
from fsai_sim.learning.training.settings import load_training
from fsai_sim.race.config import load_config
from fsai_sim.support.settings import settings_text
from helpers import EXACT_RACE_DAY, ROOT

RELEASED = ROOT / "test/released_38205f7"
THEN, NOW = (
    load_config(None, [{"conditions": each}]).conditions for each in (EXACT_RACE_DAY, "race_day")
)
BY_FORMAT = pytest.mark.parametrize(("file_format", "expected"), [(1, THEN), (2, NOW)])
NAMED = pytest.mark.parametrize("named", ["race_day", {"preset": "race_day"}])


def written(folder, file_format, **tree):
    (folder / "file.yaml").write_text(yaml.safe_dump({"format": file_format, **tree}))
    return folder / "file.yaml"


@BY_FORMAT
@NAMED
def test_a_race_file(file_format, expected, named, tmp_path):
    config = load_config(written(tmp_path, file_format, conditions=named))
    assert config.conditions == expected
    (tmp_path / "stored.yaml").write_text(settings_text(config))
    assert load_config(tmp_path / "stored.yaml") == config


def test_a_stored_run_holds_its_conditions_whole(tmp_path):
    stored = yaml.safe_load((RELEASED / "recorded/config.yaml").read_text())
    whole = yaml.safe_load(settings_text(THEN))
    del whole["format"], whole["sensor_errors"], stored["format"]
    file = written(tmp_path, 1, **stored | {"conditions": whole})
    config = load_config(file)
    assert (config.conditions, config.sensors.motion.heading_noise_rad) == (THEN, 0)
    assert load_config(file, [{"conditions": "race_day"}]).conditions == NOW


@BY_FORMAT
def test_a_conditions_file(file_format, expected, tmp_path):
    file = written(tmp_path, file_format, preset="race_day")
    assert load_config(None, [{"conditions": str(file)}]).conditions == expected


@BY_FORMAT
@pytest.mark.parametrize(
    "part",
    [
        {"base": {"track": "acceleration", "conditions": "race_day"}},
        {"grid": {"conditions": ["default", "race_day"]}},
        {"experiments": [{"day": {"race_day": {"conditions.preset": "race_day"}}}]},
    ],
)
def test_a_sweep_keeps_its_labels_too(file_format, expected, part, tmp_path):
    tree = {"base": {"track": "acceleration"}} | part
    job = load_sweep(written(tmp_path, file_format, **tree)).jobs[-1]
    assert job.config.conditions == expected
    assert set(job.labels.values()) <= {"race_day"}


@BY_FORMAT
def test_a_search_and_its_winners_file(file_format, expected, tmp_path):
    tree = yaml.safe_load((RELEASED / "search.yaml").read_text())
    tree["grid"]["conditions"], _ = ["race_day"], tree.pop("format")
    plan = TuningPlan(written(tmp_path, file_format, **tree))
    configs = [
        *plan.configs({}, plan.races + plan.held_back),
        load_config(None, [plan.settings({})]),
    ]
    assert [each.conditions for each in configs] == [expected] * 3


def test_a_stored_training_run_that_only_names_the_environment(tmp_path):
    settings = load_training("race", RELEASED / "training/config.yaml", [])
    assert race_env_settings(settings.env).conditions == (THEN,)
    (tmp_path / "again.yaml").write_text(settings_text(settings))
    assert load_training("race", tmp_path / "again.yaml", []) == settings


@BY_FORMAT
@NAMED
def test_a_training_file(file_format, expected, named, tmp_path):
    file = written(tmp_path, file_format, env={"version": 1, "conditions": [named, "default"]})
    conditions = race_env_settings(load_training("race", file, []).env).conditions
    usual = "ideal" if file_format == 1 else "race_day"
    assert conditions == (expected, load_config(None, [{"conditions": usual}]).conditions)
