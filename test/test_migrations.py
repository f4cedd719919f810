"""Stored settings keep their meaning, and a file that someone types means what it says."""

import json

import numpy as np
import pytest
import yaml

from fsai_sim.controllers.fuzzy.rule_base import load_rule_base
from fsai_sim.race.city.config import CityConfig, load_city
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.runner import run_race
from fsai_sim.support.settings import settings_text, to_tree, without
from fsai_sim.track.sources import load_track
from helpers import ROOT, race_of, sorted_cones

FIRST, SECOND = ROOT / "test/released", ROOT / "test/released_38205f7"
AIDS = "sight_m opening_mps cornering_share braking_share edge_guard yaw_damping steady_pedals"


def saved(path, tree):
    path.write_text(yaml.safe_dump(json.loads(json.dumps(tree))))
    return path


@pytest.mark.parametrize("header", [{}, {"format": 1}, {"format": 2}])
def test_writing_out_defaults_changes_nothing(tmp_path, header):
    nine = yaml.safe_load((FIRST / "race/config.yaml").read_text())["tuning"]
    usual = race_of().config.tuning
    typed = saved(tmp_path / "race.yaml", header | {"tuning": {key: usual[key] for key in nine}})
    assert prepare_race(load_config(typed)).config.tuning == usual
    city = without(to_tree(CityConfig()), "safety_filter", "coasting")
    assert load_city(saved(tmp_path / "city.yaml", header | city)).config.safety_filter


def test_a_first_run_keeps_to_the_centre_line_and_has_no_filter():
    tuning = prepare_race(load_config(FIRST / "race/config.yaml")).config.tuning
    assert (tuning["max_cut_m"], tuning["whole_checkpoints"]) == (0, True)
    assert load_city(FIRST / "city/config.yaml").config.safety_filter is False


def test_a_rule_base_without_aids_has_none_in_format_1_only(tmp_path):
    paper, usual = load_rule_base({"preset": "paper"}), load_rule_base({})
    as_stored = without(to_tree(paper), *AIDS.split(), "made_for", "body_guard")
    old = saved(tmp_path / "old.yaml", {"format": 1} | as_stored)
    assert load_rule_base({"preset": str(old)}) == paper
    assert load_rule_base(without(to_tree(usual), *AIDS.split())) == usual
    run = {"format": 1, "controller": "fuzzy", "tuning": as_stored}
    assert load_rule_base(load_config(saved(tmp_path / "run.yaml", run)).tuning) == paper


@pytest.mark.parametrize("named", [{}, {"preset": "default"}])
def test_a_rule_file_of_format_1_changes_the_rules_that_it_was_written_for(tmp_path, named):
    change = {"edge_guard": {"strength": 0.5}}
    old = saved(tmp_path / "old.yaml", {"format": 1} | named | change)
    rules = load_rule_base({"preset": str(old)})
    assert rules == load_rule_base({"preset": "unscaled"} | change)
    assert (rules.made_for, rules.body_guard, rules.steer_gain) == (None, None, 9.053)


def test_the_lookahead_tracker_keeps_its_steering_law_in_any_stack(tmp_path):
    stored = yaml.safe_load((SECOND / "recorded/config.yaml").read_text())
    in_mpc = stored | {"controller": "mpc", "tracker": "lookahead"}
    assert load_config(saved(tmp_path / "run.yaml", in_mpc)).tuning["feedforward"] == 0


def test_a_stored_run_keeps_the_track_that_was_generated_for_its_car(tmp_path):
    folder = SECOND / "other_car"
    config = load_config(folder / "config.yaml")
    (tmp_path / "again.yaml").write_text(settings_text(config))
    assert load_config(tmp_path / "again.yaml") == config
    race, had = prepare_race(config), load_track(folder / "track.csv").cones
    assert np.allclose(sorted_cones(race.track.cones), sorted_cones(had), atol=1e-4)
    assert len(had) != len(load_track("competition:3").cones)
    as_told = load_config(str(folder / "config.yaml"), [{"tuning": {"learn_vehicle": False}}])
    released_lap_s = 25.497  # with that same override
    assert run_race(prepare_race(as_told)).lap_times_s == pytest.approx([released_lap_s], rel=0.005)
    assert load_config(folder / "config.yaml", [{"track": "competition:4"}]).generated_for == {}
