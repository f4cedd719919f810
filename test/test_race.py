"""Whole races in one process."""

import gc
import itertools
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

import drivers
from fsai_sim.controllers.driver import Driver
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.sim import Simulation
from fsai_sim.sim.results.result import read_result
from fsai_sim.support.settings import settings_text
from fsai_sim.track.sources import load_track
from helpers import race_of, read_telemetry, result_of, sorted_cones


def test_the_run_folder_holds_the_race_and_reproduces_it(tmp_path, oval):
    race = race_of(track=oval, controller="drivers:UsesEverySensor", seed=4, vehicle__mass_kg=310)
    folder = RunFolder.create(race, tmp_path / "first")
    result = run_race(race, folder)
    assert read_result(folder.result) == result
    assert (result.format, result.status, result.map, result.total_s) == (
        1,
        "finished",
        "perceived",
        result.lap_times_s[0],
    )
    assert np.array_equal(
        sorted_cones(load_track(folder.track).cones), sorted_cones(race.track.cones)
    )

    rows = read_telemetry(folder.path)
    assert (
        ",".join(rows.dtype.names[:14])
        == "t,x,y,yaw,vx,vy,yaw_rate,ax,ay,steer,steer_cmd,throttle,brake,lap"
    )
    assert rows["t"] == pytest.approx(np.arange(round(result.sim_s * 100) + 1) / 100)
    along = rows["vx"] * np.cos(rows["yaw"]) - rows["vy"] * np.sin(rows["yaw"])
    assert np.cumsum(along[1:] + along[:-1]) * 0.005 == pytest.approx(rows["x"][1:], abs=0.01)

    assert prepare_race(load_config(folder.config)).config == race.config
    for seed, same in ((4, True), (5, False)):
        again = prepare_race(load_config(folder.config, [{"seed": seed}]))
        copy = RunFolder.create(again, tmp_path / f"seed{seed}")
        run_race(again, copy)
        assert (copy.telemetry.read_text() == folder.telemetry.read_text()) == same


def test_the_stored_configuration_is_versioned():
    assert settings_text(load_config()).startswith("format: 2\n")


@pytest.mark.parametrize(
    ("controller", "reason"),
    [
        ("Parked", "stuck"),
        ("Straight", "lost"),
        ("NeverStops", "unsafe_stop"),
        ("Raises", "controller_error"),
        ("Forgetful", "controller_error"),
    ],
)
def test_ways_not_to_finish(oval, controller, reason):
    result = result_of(track=oval, controller=f"drivers:{controller}")
    assert (result.status, result.reason, result.total_s, result.exit_status) == (
        "dnf",
        reason,
        None,
        1,
    )


def test_auto_stop_brakes_for_a_controller_that_does_not(oval):
    assert (
        result_of(track=oval, controller="drivers:NeverStops", rules__auto_stop=True).status
        == "finished"
    )


def test_a_command_with_nan_is_an_error_that_names_the_field(oval):
    result = result_of(track=oval, controller="drivers:Stutters")
    assert (result.reason, result.verdict, result.exit_status) == ("controller_error", "error", 1)
    assert result.error.endswith("throttle is NaN")


@pytest.mark.parametrize("map_mode", ["known", "perceived"])
def test_only_a_known_map_shows_the_truth(map_mode):
    race = race_of(controller="drivers:Parked", map=map_mode, sensors="noiseless", seed=7)
    sim, driver = Simulation(race), Driver(race.config.controller)
    driver.reset(sim.briefing)
    driver.step(sim.observation)
    assert isinstance(driver.controller, drivers.Parked)
    truths = driver.controller.briefing.track, driver.controller.observation.ground_truth
    assert [truth is not None for truth in truths] == [map_mode == "known"] * 2
    assert driver.controller.briefing.seed != 7


def test_the_example_class_is_clean_as_its_command_runs_it():
    config = load_config(None, [{"controller": "examples.cone_follower:ConeFollower"}])
    result = run_race(prepare_race(config))
    assert (result.is_clean, result.map) == (True, "perceived")


@pytest.mark.slow
def test_memory_does_not_follow_the_length_of_the_race(tmp_path, oval):
    def peak(laps):
        race = race_of(track=oval, mission="trackdrive", laps=laps)
        folder = RunFolder.create(race, tmp_path / "run", force=True)
        gc.collect()
        tracemalloc.start()
        assert len(run_race(race, folder).lap_times_s) == laps
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(1) + 200_000 > peak(8)


def test_the_wall_time_runs_from_the_first_tick_to_the_last(monkeypatch):
    clock = itertools.count(100.0)
    stopwatch = SimpleNamespace(perf_counter=clock.__next__)
    monkeypatch.setattr("fsai_sim.sim.referee.scorecard.time", stopwatch)
    sim = Simulation(race_of(), from_go=False)
    for _ in range(4):
        sim.step(None)
    next(clock)  # the graph's referee waits for last messages
    assert sim.result.wall_s == 3
