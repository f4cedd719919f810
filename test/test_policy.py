"""The shipped racing policies, and what the one for race day knows."""

import numpy as np
import pytest

from fsai_sim.controllers.policy import motion_filter
from fsai_sim.controllers.policy.controller import PolicyController
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from helpers import (
    ROOT,
    is_clean,
    needs_shared,
    race_of,
    read_telemetry,
    reference_results,
    result_of,
)


@needs_shared
@pytest.mark.parametrize(
    ("conditions", "pace", "clean"), [("default", 1.15, 13), ("race_day", 1.25, 12)]
)
def test_it_is_quick_and_clean_on_the_reference_circuits(conditions, pace, clean):
    results, ratios = reference_results(
        controller="policy", mission="trackdrive", laps=3, conditions=conditions
    )
    assert {result.status for result in results.values()} == {"finished"}
    assert np.median(list(ratios.values())) <= pace
    assert sum(map(is_clean, results.values())) >= clean


@pytest.mark.parametrize(("policy", "ticks"), [("race_day", 6), ("race", 4)])
def test_a_real_rack_could_follow_its_steering(tmp_path, policy, ticks):
    race = race_of(policy=policy, track="competition:3")
    assert is_clean(run_race(race, RunFolder.create(race, tmp_path)))
    rates = np.diff(read_telemetry(tmp_path)["steer_cmd"][::ticks]) / (ticks / 100)
    assert np.abs(rates).max() <= 0.84 + np.radians(0.1) / (ticks / 100)
    assert np.sqrt(np.mean(rates**2)) < 0.84 / 2


@pytest.mark.parametrize("policy", ["race_day", "race"])
def test_it_is_small_and_drives_the_acceleration_event(policy):
    assert (ROOT / f"config/policies/{policy}.onnx").stat().st_size < 2e6
    assert is_clean(result_of(policy=policy, track="acceleration"))


def test_a_run_names_its_policy_and_a_released_run_keeps_the_one_it_had():
    assert race_of(controller="policy").config.tuning == {"policy": "race_day"}
    assert race_of(controller="policy", tuning__policy=None).config.tuning == {"policy": "race"}


def test_it_is_told_nothing_by_the_true_lane_or_side_slip():
    told = {
        "conditions__sensing__true_lane_rays": False,
        "conditions__sensing__true_side_slip": False,
    }
    with_truth, without = (result_of(controller="policy", **more) for more in ({}, told))
    assert is_clean(with_truth)
    assert with_truth.lap_times_s == without.lap_times_s


def test_it_does_not_set_off_with_no_cones_in_sight(tmp_path):
    race = race_of(controller="policy", sensors__cones__miss_rate=1, rules__timeout_s=4)
    assert run_race(race, RunFolder.create(race, tmp_path)).reason == "timeout"
    assert read_telemetry(tmp_path)["vx"].max() == 0


def test_it_learns_the_grip_and_the_steering_of_the_actual_car(monkeypatch):
    learned, reset = [], PolicyController.reset

    def remember(controller, briefing):
        reset(controller, briefing)
        learned.append(controller._observer._car)

    monkeypatch.setattr(PolicyController, "reset", remember)
    for grip, offset in (0.7, -1), (0.9, 1):
        actual = {"actual__tyre__D": grip, "actual__steering__offset_deg": offset}
        result_of(controller="policy", track="competition:3", conditions="race_day", **actual)
    low, high = ([motion_filter.slope(car, fit) for fit in range(5)] for car in learned)
    assert high[motion_filter.GRIP] - low[motion_filter.GRIP] == pytest.approx(0.25, abs=0.1)
    apart = np.degrees(high[motion_filter.STEER_OFFSET] - low[motion_filter.STEER_OFFSET])
    assert 1 < apart < 3  # understeer, on a lap that turns one way, reads as some offset too
