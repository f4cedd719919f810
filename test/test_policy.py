"""The shipped racing policies, and what the one for race day knows."""

from functools import cache

import numpy as np
import pytest

from fsai_sim.analysis.reversals import reversals_of
from fsai_sim.controllers.policy import motion_filter
from fsai_sim.controllers.policy.controller import PolicyController
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from helpers import (
    EXACT_RACE_DAY,
    ROOT,
    is_clean,
    needs_shared,
    race_of,
    raced,
    read_telemetry,
    reference_results,
    result_of,
)


@cache
def reference(name):
    """The policy `race_day`, in the conditions of its training."""
    conditions = EXACT_RACE_DAY if name == "race_day" else name
    return reference_results(policy="race_day", mission="trackdrive", laps=3, conditions=conditions)


@needs_shared
@pytest.mark.parametrize(("conditions", "pace"), [("ideal", 1.13), ("race_day", 1.19)])
@pytest.mark.slow
def test_it_finishes_the_reference_circuits_on_the_pace(conditions, pace):
    results, ratios = reference(conditions)
    assert {result.status for result in results.values()} == {"finished"}
    assert np.median(list(ratios.values())) <= pace
    assert sum(map(is_clean, results.values())) >= 10


@needs_shared
@pytest.mark.parametrize("conditions", ["ideal", "race_day"])
def test_it_stays_on_course_and_seldom_hits_a_cone(conditions):
    """It hits about three in these 45 laps. Rounding can add one or two, but not double them."""
    results = reference(conditions)[0].values()
    assert sum(result.off_course for result in results) == 0
    assert sum(result.cones_hit for result in results) <= 6


@needs_shared
def test_nearly_all_of_them_are_clean_on_race_day():
    assert sum(map(is_clean, reference("race_day")[0].values())) >= 12


@needs_shared
def test_the_default_policy_holds_up_under_a_real_drives_errors():
    race = {"controller": "policy", "mission": "trackdrive", "laps": 3, "conditions": "race_day"}
    results, ratios = reference_results(**race)
    assert {result.status for result in results.values()} == {"finished"}
    assert np.median(list(ratios.values())) <= 1.25
    assert sum(map(is_clean, results.values())) >= 11


def test_it_does_not_saw_on_a_straight(tmp_path):
    rows = read_telemetry(raced(tmp_path, controller="policy", track="acceleration", seed=5))
    requests = rows["steer_cmd"], rows["throttle"], rows["brake"]
    assert reversals_of(rows["t"][-1], *requests).steering_per_s < 1.5


@pytest.mark.parametrize(("policy", "ticks"), [("any_car", 6), ("race_day", 6), ("race", 4)])
def test_a_real_rack_could_follow_its_steering(tmp_path, policy, ticks):
    race = race_of(policy=policy, track="competition:3")
    assert is_clean(run_race(race, RunFolder.create(race, tmp_path)))
    rates = np.diff(read_telemetry(tmp_path)["steer_cmd"][::ticks]) / (ticks / 100)
    assert np.abs(rates).max() <= 0.84 + np.radians(0.1) / (ticks / 100)
    assert np.sqrt(np.mean(rates**2)) < 0.84 / 2


@pytest.mark.parametrize("policy", ["any_car", "race_day", "race"])
def test_it_is_small_and_drives_the_acceleration_event(policy):
    assert (ROOT / f"config/policies/{policy}.onnx").stat().st_size < 2e6
    assert is_clean(result_of(policy=policy, track="acceleration"))


def test_a_run_names_its_policy_and_a_released_run_keeps_the_one_it_had():
    assert race_of(controller="policy").config.tuning == {"policy": "any_car"}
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
        learned.append(controller._observer._maps.motion.view(np.recarray)[0])

    monkeypatch.setattr(PolicyController, "reset", remember)
    # One at a time: on a lap that turns one way, understeer reads as some offset too.
    for grip, offset in (0.7, -1), (0.9, -1), (0.9, 1):
        actual = {"actual__tyre__D": grip, "actual__steering__offset_deg": offset}
        result_of(controller="policy", track="competition:3", conditions=EXACT_RACE_DAY, **actual)
    slopes = np.array([[motion_filter.slope(car, fit) for fit in range(5)] for car in learned])
    more_grip, more_offset = np.diff(slopes, axis=0)
    assert more_grip[motion_filter.GRIP] == pytest.approx(0.25, abs=0.1)
    # Of 2 degrees: tyres at their limit answer to only a part.
    assert 0.5 < np.degrees(more_offset[motion_filter.STEER_OFFSET]) < 2


def test_below_the_limit_it_reads_the_whole_steering_offset():
    told = motion_filter.told_car(race_of().config.vehicle)
    car, speed = np.zeros(1, motion_filter.MOTION).view(np.recarray)[0], 6.0
    for step in range(3000):
        steer = 0.05 * np.sin(step / 50)
        rate = speed * np.tan(steer + np.radians(1)) / told.wheelbase
        sample = motion_filter.Sample(0.0, speed * rate, rate, speed, speed, steer, steer)
        if step:
            motion_filter.follow_motion(told, car, sample, 0.02)
        else:
            motion_filter.start_motion(told, car, sample)
    offset = np.degrees(motion_filter.slope(car, motion_filter.STEER_OFFSET))
    assert offset == pytest.approx(1, abs=0.1)
