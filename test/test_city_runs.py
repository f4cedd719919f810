"""`fsai city`, its drivers, its report and its training."""

import csv
import json
from collections import Counter

import numpy as np
import pytest

from browser import MARKUP, needs_chromium, opened, picture
from fsai_sim.learning.training.folder import TrainingFolder
from fsai_sim.learning.training.run import Training
from fsai_sim.learning.training.settings import load_training
from fsai_sim.race.city.config import load_city
from fsai_sim.race.city.folder import CityFolder
from fsai_sim.race.city.run import CityRun, run_city
from fsai_sim.sim.city.lights import stop_lines_of
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.command import Command
from helpers import ROOT, fsai


def result_of(**settings):
    return run_city(load_city(None, [settings]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    parent = tmp_path_factory.mktemp("city")
    done = fsai("city", "--cars", 20, "--seconds", 90, "--seed", 4, "--out", MARKUP, cwd=parent)
    assert done.returncode == 0, done.stderr
    return parent / MARKUP


@pytest.mark.parametrize(
    ("runs", "share"), [(6, 0.997), pytest.param(60, 0.999, marks=pytest.mark.slow)]
)
def test_the_shipped_policy_completes_its_trips(runs, share):
    results = [result_of(seed=seed, seconds=300) for seed in range(runs)]
    ended = sum(result.ended for result in results)
    assert ended >= 180 * runs
    assert sum(result.trips for result in results) >= share * ended
    assert sum(result.met_at_junction for result in results) > 0.25 * ended


def test_the_result_says_when_the_filter_acted_and_it_can_be_switched_off(folder):
    result = CityFolder(folder).read_result()
    rows = list(csv.DictReader((folder / "filtered.csv").read_text().splitlines()))
    assert len(rows) == result.filtered_choices > 0
    assert all(row["asked"] != row["given"] for row in rows)
    assert f"replaced {len(rows)} choices" in result.summary()
    unfiltered = run_city(load_city(folder / "config.yaml", [{"safety_filter": False}]))
    assert unfiltered.filtered_choices == 0
    assert unfiltered.summary().endswith("off")


def test_the_result_counts_the_trips_and_the_config_repeats_it(folder):
    result = json.loads((folder / "result.json").read_text())
    trips = list(csv.DictReader((folder / "trips.csv").read_text().splitlines()))
    counts = Counter(trip["outcome"] for trip in trips)
    assert set(counts) <= (ways := {"trips", "collisions", "kerb_hits", "timeouts"})
    assert {way: result[way] for way in ways} == {way: counts[way] for way in ways}
    assert {trip["junctions"] for trip in trips if trip["outcome"] == "trips"} == {"2"}
    assert result["junctions"] >= 4
    again = run_city(load_city(folder / "config.yaml"))
    assert (again.trips, again.mean_delay_s) == (result["trips"], result["mean_delay_s"])
    assert "is not empty" in fsai("city", "--out", folder, cwd=folder).stderr


def test_standing_still_does_not_score():
    run = CityRun(load_city(None, [{"cars": 1, "seconds": 100}]))
    run.command = Command(0, 0, 1)
    while not run.is_over:
        run.advance()
    assert run.tally.counts == {"trips": 0, "collisions": 0, "kerb_hits": 0, "timeouts": 3}


def test_cars_at_traffic_lights_do_not_crash():
    result = result_of(driver="lights", cars=30, seconds=200, world={"trips": {"patience_s": 99}})
    assert result.trips == result.ended > 100


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cars": 0}, "cars"),
        ({"layout": "junction", "cars": 99}, "room for 36"),
        ({"layout": "loop"}, "no junction"),
        ({"layout": "town", "driver": "lights"}, "roundabout"),
        ({"driver": "lights", "safety_filter": True}, "safety_filter: needs a policy"),
        ({"layout": "paris"}, "unknown layout"),
        ({"policy": str(ROOT / "config/policies/race.onnx")}, "for the task 'race'"),
        ({"world": {"sensor": {"view_deg": 90}}}, "the policy's own"),
    ],
)
def test_bad_input(settings, message):
    with pytest.raises(InputError, match=message):
        load_city(None, [settings])


@needs_chromium
def test_the_report_replays_it(folder, tmp_path):
    assert fsai("report", folder, cwd=tmp_path).returncode == 0
    with opened(tmp_path / "report.html") as page:
        assert MARKUP in page.inner_text("header")
        trips = json.loads((folder / "result.json").read_text())["trips"]
        assert page.locator("#result td").nth(1).inner_text() == str(trips)
        before = picture(page, "track")
        page.fill("#scrub", "30")
        assert picture(page, "track") != before


def test_brief_training_raises_the_reward_and_gives_a_policy_that_runs(tmp_path):
    small = {"steps": 1e5, "cars": 128, "threads": 1, "evaluations": 1, "ppo": {"minibatch": 512}}
    settings, folder = load_training("city", None, [small]), TrainingFolder(tmp_path)
    training, rewards = Training(settings, folder, resume=False), []
    training.run(lambda: rewards.append(training.ppo.env.world.verdict.rewards.mean()))
    assert np.mean(rewards[-6:]) > np.mean(rewards[:6]) + 0.01
    curves = {
        f"episode/{key}" for key in ("return", "length", "collisions", "kerb_hits", "waypoints")
    }
    assert curves | {"episode/lane_violations"} <= set(training.standing.curve[-1])
    assert result_of(policy=str(folder.policy), seconds=2).sim_s == 2


def test_the_filter_ends_coasting_only_for_the_shipped_policy_unless_asked():
    own, short = str(ROOT / "config/policies/city.onnx"), {"cars": 6, "seconds": 40}
    ours, coasting, theirs, powered = (
        run_city(load_city(None, [short | settings]))
        for settings in (
            {},
            {"coasting": True},
            {"policy": own},
            {"policy": own, "coasting": False},
        )
    )
    assert ours.filtered_choices > coasting.filtered_choices + 20
    assert ours.mean_delay_s < coasting.mean_delay_s
    assert theirs.filtered_choices == coasting.filtered_choices
    assert powered.filtered_choices == ours.filtered_choices


def test_cars_cross_the_stop_lines_whose_signals_let_them():
    city = load_city(None, [{"driver": "lights", "cars": 30, "seconds": 40}])
    run, lines = CityRun(city), stop_lines_of(city.layout)
    middles, waited, crossed = (lines[:, :2] + lines[:, 2:]) / 2, Counter(), Counter()
    while not run.is_over:
        run.advance(run.world.ticks)
        for x, y, _, speed in run.poses.T:
            gaps = np.hypot(*(middles - (x, y)).T)
            if gaps.min() < 1:
                crossed[run.signals[gaps.argmin()]] += 1
            elif gaps.min() < 4 and speed < 0.1:
                waited[run.signals[gaps.argmin()]] += 1
    assert crossed["G"] > crossed["A"] > crossed["R"]
    assert crossed["G"] > 10 * crossed["R"]
    assert waited["R"] > waited["G"]
