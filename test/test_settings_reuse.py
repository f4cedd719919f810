"""A run's stored settings, with one thing changed, are those of a fresh command."""

import pytest
import yaml

from fsai_sim.analysis.bags.recorded_race import RecordedRace
from fsai_sim.experiments.replay import race_bag as replay
from fsai_sim.nodes.launching.graph import find_launch
from fsai_sim.nodes.launching.race import prepare_graph_race
from fsai_sim.nodes.runtime.parameters import check_against_run
from fsai_sim.race.city.config import load_city
from fsai_sim.race.city.folder import CityFolder
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.report.run import load_run
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import flatten, settings_text, to_tree
from helpers import ROOT


def settled(file, *layers):
    return prepare_graph_race(load_config(file, layers)).config


def launched(folder, arguments):
    find_launch("race").plan({**arguments, "out": str(folder), "rviz": "false"})
    return folder / "config.yaml"


NO_RVIZ = {"graph": {"rviz": False}}
OTHER_CHOICES = [
    ({}, {}),
    ({}, {"mission": "trackdrive"}),
    ({}, {"controller": "mpc"}),
    ({}, {"controller": "none"}),
    ({"controller": "none"}, {"controller": "fuzzy"}),
    ({"controller": "mpc"}, {"controller": "fuzzy"}),
    ({"controller": "policy"}, {"controller": "fuzzy"}),
    ({"controller": "fuzzy"}, {"tuning": {"preset": "paper"}}),
]
OTHER_PLACES = [
    ({}, {"track": "skidpad"}),
    ({"mission": "skidpad"}, {"mission": "autocross"}),
    ({"controller": "mpc"}, {"map": "known"}),
]


@pytest.mark.parametrize(("first", "change"), OTHER_CHOICES + OTHER_PLACES, ids=str)
def test_a_saved_configuration_leaves_derived_values_open(tmp_path, first, change):
    assert settled(launched(tmp_path, first), change) == settled(None, NO_RVIZ, first, change)


@pytest.mark.parametrize(("first", "change"), OTHER_CHOICES, ids=str)
def test_a_settled_configuration_drops_what_was_derived(tmp_path, first, change):
    (file := tmp_path / "config.yaml").write_text(settings_text(settled(None, first)))
    assert settled(file, change) == settled(None, first, change)


def test_a_released_policy_run_takes_another_controller_and_mission():
    change = {"controller": "fuzzy", "mission": "trackdrive"}
    assert settled(ROOT / "test/released/policy_race/config.yaml", change) == settled(
        None,
        change,
        {"vcu": {"watchdog_s": 0.1}, "conditions": "ideal"},  # as it was stored
        {"sensors": {"motion": {"heading_noise_rad": 0}}},
    )


def test_what_was_asked_for_is_saved_and_kept(tmp_path, monkeypatch, oval):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ours.csv").write_text((tmp_path / oval).read_text())
    file = launched(tmp_path / "run", {"track": "ours.csv", "laps": "3"})
    saved, ran = yaml.safe_load(file.read_text()), settled(file, {"mission": "trackdrive"})
    assert flatten(saved).keys() == {"format", *flatten(to_tree(ran))}
    assert (saved["track"], saved["mission"], ran.laps) == (str(tmp_path / "ours.csv"), None, 3)


def test_a_replay_keeps_the_recorded_sensors_and_lockstep():
    config = settled(None, {"controller": "policy"})
    race = RecordedRace(config, None, 0, 0, {})
    chosen = replay.configure(race, [{"controller": "lookahead"}])
    assert (chosen.sensors, chosen.graph) == (config.sensors, config.graph)
    with pytest.raises(InputError, match="other sensors"):
        replay.configure(race, [{"sensors": "noiseless"}, {"controller": "lookahead"}])


def test_the_report_of_a_killed_run_has_its_mission_and_rays(tmp_path):
    race = prepare_race(load_config(None, [{"controller": "policy"}]))
    RunFolder.create(race, tmp_path).telemetry.write_text("t,x,y,yaw,vx\n0,0,0,0,0\n1,1,0,0,1\n")
    assert load_run(tmp_path).config == race.config


def test_a_saved_city_takes_another_driver(tmp_path):
    folder = CityFolder.create(load_city(None, [{"driver": "lights"}]), tmp_path)
    assert load_city(folder.config, [{"driver": "policy"}]).config == load_city().config


def test_a_node_accepts_the_settings_of_its_race(tmp_path):
    race = settled(file := launched(tmp_path, {"vehicle": "fs_prototype", "speed": "2"}))
    given = {"vehicle": "fs_prototype", "speed": 2, "rules.timeout_s": "null", "colour": "red"}
    assert check_against_run(given, race) == ["colour"]
    assert check_against_run({"config": str(file)}, race) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"vehicle.mass_kg": 320}, "vehicle.mass_kg is 300.0 in this run.*launch argument"),
        ({"vehicle.mass": 320}, "unknown key `mass`"),
        ({"sensors": "noiseless"}, "sensors.cones"),
        ({"seed": 4}, "seed is 0"),
        ({"lockstep": False}, "graph.lockstep is True"),
        ({"config": str(ROOT / "test/released/wet.yaml")}, "mission is autocross"),
    ],
)
def test_a_node_refuses_other_settings_than_those_of_its_race(given, message):
    with pytest.raises(InputError, match=message):
        check_against_run(given, settled(None))


def test_a_node_refuses_other_settings_than_those_of_its_city():
    city = load_city().config
    assert check_against_run({"cars": 20, "seconds": 120}, city) == []
    with pytest.raises(InputError, match="cars is 20"):
        check_against_run({"cars": 5}, city)
