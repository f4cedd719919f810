"""FsaiRace-v2: the detector's calibration, a family of cars, and training on from a policy."""

import json

import gymnasium
import numpy as np
import onnx
import pytest

import fsai_sim.learning  # noqa: F401
from fsai_sim.controllers.policy.car_scaling import scaled_pedal, scaling_of, traits_of
from fsai_sim.controllers.policy.controller import PolicyController
from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.controllers.policy.model import Policy, shipped_file
from fsai_sim.controllers.policy.pedal_guard import Situation, guarded_pedal
from fsai_sim.controllers.policy.trained_cars import traits_outside_training
from fsai_sim.learning.racing.family import Family, trained_ranges
from fsai_sim.learning.racing.settings import race_env_settings
from fsai_sim.learning.training.folder import TrainingFolder
from fsai_sim.learning.training.run import Training
from fsai_sim.learning.training.settings import load_training
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import is_clean, result_of

TRACKS = [{"track": "random", "count": 1}]
GAPS = {"gap_s": 0.8, "gaps_per_minute": 12}
SHARED_FEATURES = 114  # with FsaiRace-v1
FAST = {
    "tyre": {"D": 1.4},
    "downforce_kg_per_m": 3,
    "steering": {"max_deg": 28, "rate_rad_per_s": 1.8},
    "drive": {"axle_torque_nm": 600, "torque_caps": []},
    "brakes": {"deceleration_mps2": 22},
}


def shipped(name):
    return Policy(shipped_file(name), "race", RaceInterface)


@pytest.mark.parametrize(("yaw_deg", "skew"), [(1.5, -0.02), (-1.5, 0.02)])
def test_it_learns_the_mounts_yaw_and_the_skew(monkeypatch, yaw_deg, skew):
    learned, reset = [], PolicyController.reset

    def remember(controller, briefing):
        reset(controller, briefing)
        learned.append(controller._observer._maps.motion[0])

    monkeypatch.setattr(PolicyController, "reset", remember)
    errors = {"mount_yaw_deg": yaw_deg, "skew_s_per_rad": skew}
    result_of(
        policy="any_car", track="competition:3", conditions="race_day", sensors__errors=errors
    )
    assert np.degrees(learned[0]["mount_yaw"]) == pytest.approx(yaw_deg, abs=0.3)
    assert learned[0]["skew"] == pytest.approx(skew, abs=0.006)


def test_it_uses_a_faster_car(caplog):
    race = {"policy": "any_car", "track": "competition:3", "conditions": "ideal"}
    usual, fast = result_of(**race), result_of(**race, vehicle=FAST)
    assert is_clean(usual)
    assert is_clean(fast)
    assert fast.lap_times_s[0] < 0.82 * usual.lap_times_s[0]
    assert "not trained" not in caplog.text


def test_a_race_says_that_the_car_is_outside_the_training(caplog):
    result_of(policy="any_car", vehicle__tyre__D=0.4, rules__timeout_s=1)
    assert "not trained for this car: tyre_friction is 0.4, not 0.7 to 1.75" in caplog.text


@pytest.mark.parametrize("car", ["ads_dv", "ads_dv_2026", "fs_prototype", "city_car"])
@pytest.mark.parametrize("policy", ["any_car", "race_day", "race"])
def test_which_cars_each_shipped_policy_knows(policy, car):
    is_known = car != "city_car" if policy == "any_car" else car == "ads_dv"
    assert bool(traits_outside_training(shipped(policy), load_vehicle(car))) != is_known


def test_an_old_file_from_another_car_is_judged_by_its_steering(tmp_path):
    model = onnx.load(shipped_file("race"))
    described = json.loads(model.metadata_props[0].value)
    described["training"] = {"settings": {"env": {"vehicle": "ours.yaml"}}}
    model.metadata_props[0].value = json.dumps(described)
    onnx.save(model, tmp_path / "old.onnx")
    policy = Policy(tmp_path / "old.onnx", "race", RaceInterface)
    assert not traits_outside_training(policy, load_vehicle("fs_prototype"))
    assert traits_outside_training(policy, load_vehicle("ads_dv_2026")) == [
        "steering_deg is 30, not 21"
    ]


def test_a_pedal_asks_for_a_share_of_the_grip():
    usual, fast = scaling_of(load_vehicle()), scaling_of(load_vehicle(**FAST))
    assert [scaled_pedal(usual, pedal, 10) for pedal in (0.5, -0.5)] == [0.5, -0.5]
    assert -22 * scaled_pedal(fast, -1, 0) == pytest.approx(1.2 * 1.4 * 9.81)
    assert scaled_pedal(fast, -1, 0) > scaled_pedal(fast, -1, 15) > scaled_pedal(fast, -1, 30) == -1


@pytest.mark.parametrize(
    ("now", "asked", "expected"),
    [
        (Situation(15, 0, 4, 0.1), 1, 1),
        (Situation(15, 0, 4, 0.5), 1, -0.7),
        (Situation(15, 7.5, 4, 0.5), 1, -0.15),
        (Situation(6, 0, 20, 0.5), 1, 1),
        (Situation(0, 0, 20, 0.1), -0.5, 0.2),
        (Situation(0, 0, 20, 0.5), -0.5, -0.5),
    ],
    ids=["a fresh frame", "a gap", "in a bend", "room to spare", "at rest", "at rest and blind"],
)
def test_the_guard_limits_the_pedal(now, asked, expected):
    assert guarded_pedal(load_vehicle(), now, asked) == pytest.approx(expected)


def test_a_race_guards_any_car_unless_it_is_told_not_to():
    race = {"policy": "any_car", "vehicle": FAST, "sensors__errors": GAPS, "track": "competition:3"}
    guarded, bare = result_of(**race), result_of(**race, tuning__guarded=False)
    assert guarded.is_finished
    assert guarded.lap_times_s != bare.lap_times_s
    with pytest.raises(InputError, match="guarded is for a policy from FsaiRace-v2"):
        result_of(policy="race_day", tuning__guarded=True)


def test_drawn_cars_fill_the_ranges_that_the_file_states():
    rng, base = np.random.default_rng(0), load_vehicle()
    cars = [traits_of(Family().draw(base, rng)) for _ in range(100)]
    for name, (least, most) in trained_ranges(base, Family()).items():
        drawn = [car[name] for car in cars]
        assert least - 1e-9 <= min(drawn) <= max(drawn) <= most + 1e-9
        assert np.ptp(drawn) > 0.8 * (most - least)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"version": 1, "family": {}}, "family is for FsaiRace-v2"),
        ({"version": 2, "family": {"tyre_friction": [1.5, 1]}}, "tyre_friction: give the least"),
    ],
)
def test_a_bad_family_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        race_env_settings(settings)


def test_each_group_is_shown_its_own_car_and_a_reset_draws_others():
    cars = gymnasium.make_vec("FsaiRace-v2", num_envs=128, tracks=TRACKS, family={"share": 1})
    first, again, other = (cars.reset(seed=seed)[0][:, SHARED_FEATURES] for seed in (0, 0, 1))
    assert len(set(first)) == 2
    assert (first == again).all()
    assert not set(first) & set(other)


def started(folder, **changes):
    env = {"version": 2, "tracks": TRACKS, "period_s": 0.06, "truth_for_critic": True}
    ppo = {"hidden": [200, 130], "minibatch": 512, "critic_first_steps": 2048}
    settings = {"cars": 64, "threads": 1, "start_from": "race_day", "env": env, "ppo": ppo}
    return Training(load_training("race", None, [settings, changes]), TrainingFolder(folder), False)


def test_a_wider_network_starts_as_the_file_and_waits_for_its_critic(tmp_path):
    ppo = started(tmp_path).ppo
    seen = ppo.env.reset(seed=1)[0]
    expected = shipped("race_day")(seen[:, :SHARED_FEATURES].copy())[0]
    assert ppo.act(seen) == pytest.approx(expected, abs=1e-4)
    for remaining, steps_done, learns in (1.0, 0, False), (1.0, 2048, True), (0.8, 0, True):
        before = ppo.model.actor[0].weight.clone()
        ppo.improve(remaining, steps_done)
        assert before.equal(ppo.model.actor[0].weight) != learns


def test_the_default_start_gives_way_to_a_network_that_it_does_not_fit(tmp_path, caplog):
    started(tmp_path, start_from="any_car", ppo={"hidden": [32, 32]})
    assert "trains from scratch" in caplog.text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ppo": {"hidden": [96, 64]}}, r"ppo.hidden must be \[192, 128\]"),
        ({"env": {"version": 0, "truth_for_critic": False}}, "an observation that this one lacks"),
        ({"start_from": "missing.onnx"}, "start_from.*missing.onnx"),
    ],
)
def test_a_start_that_does_not_fit_is_refused_and_nothing_is_lost(tmp_path, changes, message):
    (tmp_path / "policy.onnx").write_text("earlier")
    with pytest.raises(InputError, match=message):
        started(tmp_path, **changes)
    assert (tmp_path / "policy.onnx").read_text() == "earlier"
