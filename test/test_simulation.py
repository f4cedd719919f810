"""`Simulation`: the loop that a user writes, and going back to a moment."""

import json
import pickle
import re
from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

import golden
from fsai_sim.controllers import Command, Driver
from fsai_sim.controllers.lookahead import LookaheadController
from fsai_sim.race.runner import run_race
from fsai_sim.sim import Simulation
from fsai_sim.stack.stage import StageError
from fsai_sim.support.errors import InputError
from helpers import ROOT, race_of, raced

EVERY_SENSOR = {
    **{f"sensors__{name}__enabled": True for name in ("lidar3d", "gnss", "ground_speed")},
    "sensors__camera": {"enabled": True, "width": 64, "height": 48, "delay_s": 0.1},
    "sensors__lidar3d__azimuth_step_deg": 1,
}
WET = [{"from_m": 5, "to_m": 30, "grip": 0.6}]


def started(**settings):
    sim = Simulation(race_of(**settings))
    driver = Driver(sim.race.config.controller)
    driver.reset(sim.briefing)
    return sim, driver


def drive(sim, driver, steps=10**6):
    """All that the driver saw and did, and the truth, as plain numbers."""
    trace = []
    while not sim.is_over and len(trace) < steps:
        seen, command = sim.observation, driver.step(sim.observation)
        readings = [getattr(seen, name) for name in seen.__slots__]
        trace.append((numbers(readings), command, sim.car, sim.status))
        sim.step(command, driver.request() if sim.race.config.control.declares else None)
    return trace


def numbers(value):
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return [numbers(each) for each in value] if isinstance(value, list | tuple) else value


def without_timing(result):
    return replace(result, wall_s=0, scores=None)


@pytest.mark.parametrize("name", golden.RACES)
def test_a_race_keeps_its_released_result(name):
    now, then = golden.trace_of(golden.RACES[name]), json.loads(golden.FILE.read_text())[name]
    assert (now["status"], now["cones_hit"]) == (then["status"], then["cones_hit"])
    rows = zip(now["x"], now["y"], then["x"], then["y"], strict=False)
    gaps = [np.hypot(x - a, y - b) for x, y, a, b in rows]
    if name in ("mpc", "policy"):  # these magnify a last digit, and so wander from the old line
        assert sum(now["lap_times_s"]) == pytest.approx(sum(then["lap_times_s"]), rel=0.005)
    else:
        assert now["lap_times_s"] == pytest.approx(then["lap_times_s"], rel=0.005)
        assert max(gaps) < 0.1


@pytest.mark.parametrize(
    "settings",
    [{}, {"controller": "examples.cone_follower:ConeFollower"}, {"mission": "inspection_a"}],
    ids=["a stack", "a class", "one that declares its finish"],
)
def test_the_loop_equals_fsai_race(settings):
    sim, driver = started(track="acceleration", **settings)
    drive(sim, driver)
    assert sim.result.is_clean
    assert without_timing(sim.result) == without_timing(run_race(sim.race))


def test_a_controller_needs_no_driver_around_it():
    sim, controller = Simulation(race_of(track="acceleration")), LookaheadController()
    controller.reset(sim.briefing)
    drive(sim, controller)
    assert without_timing(sim.result) == without_timing(run_race(sim.race))


def test_the_first_observation_is_at_go_and_any_controller_may_see_those_before():
    sim, driver = started(controller="drivers:Calibrates", vcu__ready_s=2, seed=3)
    assert (sim.observation.time_s, sim.car.vcu_state.name) == (2.02, "DRIVING")
    waited = driver.controller.waited
    assert [each.time_s for each in waited] == pytest.approx(np.arange(0.1, 2.01, 0.02))
    assert all(each.ground_truth is None for each in waited)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"controller": "mpc", "conditions": {"preset": "race_day", "wet": WET}},
        {"controller": "fuzzy", "conditions": "race_day", "control__rate_hz": 30},
        {"controller": "policy", "map": "perceived"},
        {"detector": "lidar", "map": "known", **EVERY_SENSOR},
        {"controller": "policy", "tuning__policy": "race"},
        {"slam": "odometry", "tracker": "pure_pursuit", "tuning__heed_flag": False},
        {"slam": "ekf", "mission": "skidpad"},
        {"mission": "inspection_a"},
        {"mission": "demo"},
        {"mission": "inspection_b", "tuning__ramp_rpm_per_s": 15},
    ],
    ids=lambda settings: " ".join(str(each) for each in list(settings.values())[:1]),
)
def test_a_restored_race_continues_digit_for_digit(settings):
    sim, driver = started(**settings)
    drive(sim, driver, 77)
    saved, copied = pickle.dumps((sim.save(), driver)), deepcopy((sim, driver))
    expected = drive(sim, driver, 80)
    assert len(expected) > 20
    assert drive(*copied, 80) == expected
    for again in (sim, Simulation(sim.race)):
        state, driver = pickle.loads(saved)
        again.restore(state)
        assert drive(again, driver, 80) == expected


def test_cones_that_were_knocked_stand_again_when_an_earlier_state_is_restored():
    sim = Simulation(race_of(track="acceleration", conditions="race_day", **EVERY_SENSOR))
    swerves = SimpleNamespace(step=lambda seen: Command(0.012 * (seen.time_s > 1), 1.0))
    state = sim.save()
    expected = drive(sim, swerves)
    assert sim.result.cones_hit
    for _ in range(2):
        sim.restore(state)
        assert drive(sim, swerves) == expected


def test_a_state_is_small_and_belongs_to_its_race():
    state = Simulation(race_of(sensors__lidar3d__enabled=True, vcu__ready_s=1)).save()
    assert len(pickle.dumps(state)) < 600_000  # the newest cloud, and not the lidar's tables
    with pytest.raises(InputError, match="not saved from a simulation of this race"):
        Simulation(race_of(seed=1)).restore(state)


def test_asking_for_the_result_ends_nothing_and_a_bad_command_is_named():
    sim = Simulation(race_of())
    assert (sim.result.reason, sim.is_over) == ("interrupted", False)
    with pytest.raises(TypeError, match="takes a Command, not tuple"):
        sim.step((0.0, 1.0, 0.0))
    while not sim.is_over:
        sim.step(Command(np.nan))
    assert (sim.result.reason, "steering_angle=nan" in sim.result.error) == (
        "controller_error",
        True,
    )


def test_the_manuals_examples_run(capsys, tmp_path):
    page = (ROOT / "docs/simulation.md").read_text()
    *blocks, reading = re.findall(r"```python\n(.*?)```", page, re.S)
    exec("\n".join(blocks), names := {})
    assert capsys.readouterr().out.startswith("FINISHED: autocross on competition:3")
    assert names["sim"].status.progress_m == pytest.approx(100, abs=0.5)
    raced(tmp_path, track="acceleration")
    exec(reading.replace('"RUN"', repr(str(tmp_path))), names)
    assert names["points"].shape[1] == 2


def test_writing_to_an_observation_changes_nothing():
    sim, twin = (Simulation(race_of(conditions="race_day")) for _ in range(2))
    for _ in range(20):
        for seen in (sim.observation, sim.briefing.before_go[-1]):
            seen.cones.positions[:], seen.rays.angles[:], seen.rays.ranges[:] = 1, 2, 3
        for each in (sim, twin):
            each.step(Command(throttle=1.0))
        assert numbers([sim.observation.cones, sim.observation.rays]) == numbers(
            [twin.observation.cones, twin.observation.rays]
        )


def test_a_loop_that_passes_on_no_request_still_finishes():
    sim, driver = started(mission="inspection_a")
    while not sim.is_over:
        sim.step(driver.step(sim.observation))
    assert sim.result.is_clean


def test_slips_are_named_and_the_order_of_a_tuning_is_no_other_race():
    with pytest.raises(TypeError, match="takes a name"):
        Driver(LookaheadController)
    with pytest.raises(TypeError, match="prepare_race"):
        Simulation(race_of().config)
    failure = pickle.loads(pickle.dumps(StageError("slam", "ours", ValueError("why"))))
    assert (failure.kind, "why" in str(failure)) == ("slam", True)
    one, other = (
        Simulation(race_of(controller="drivers:Parked", tuning=dict.fromkeys(keys, np.float64(1))))
        for keys in ("ab", "ba")
    )
    one.step(Command())
    other.restore(one.save())
    assert other.tick == one.tick
