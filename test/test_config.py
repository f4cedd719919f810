import re

import pytest

from fsai_sim.controllers.fuzzy.rule_base import load_rule_base
from fsai_sim.experiments.sweep.plan import load_sweep
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.learning.training.settings import load_training
from fsai_sim.nodes.launching.graph import find_launch
from fsai_sim.race.city.config import load_city
from fsai_sim.race.config import load_config
from fsai_sim.sim.city.generator import load_layout
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import parse_assignments
from fsai_sim.vehicle.parameters import load_vehicle


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trak": "random"}, "unknown argument 'trak'"),
        ({"track": "missing.csv"}, "missing.csv: No such file"),
        ({"track": "monza"}, "unknown track 'monza'"),
        ({"track": "random:x"}, "the seed must be a whole number"),
        ({"controller": "psychic"}, "unknown controller 'psychic'; choose from"),
        ({"controller": "nowhere:Thing"}, "No module named 'nowhere'"),
        ({"controller": "math:pi"}, "not a class with reset() and step()"),
        ({"vehicle": "tractor"}, "vehicle: unknown preset 'tractor'"),
        ({"mission": "rally"}, "mission: Invalid enum value 'rally'"),
        ({"mission": "autocross", "track": "skidpad"}, "cannot run on skidpad"),
        ({"laps": "0"}, "laps: Expected `int` >= 1"),
        ({"laps": "3", "track": "acceleration"}, "not a closed lap"),
        ({"map": "known", "controller": "fuzzy"}, "map=perceived only"),
        ({"seed": "-1"}, "seed:"),
        ({"speed": "0"}, "speed:"),
        ({"speed": "max", "controller": "none"}, "max needs lockstep"),
        ({"record": "perhaps"}, "graph.record:"),
        ({"namespace": "2 cars"}, "graph.namespace:"),
        ({"vehicle.mass_kg": "-3"}, "vehicle.mass_kg: Expected `float` >= 1"),
        ({"vehicle.mass_kg": ".nan"}, "vehicle.mass_kg:"),
        ({"vehicle.mass": "3"}, "vehicle: unknown key `mass`"),
        ({"tuning.gain": "3"}, "tuning: unknown key `gain`"),
        ({"sensors.cones.delay_s": "0.015"}, "whole number of 10 ms ticks"),
        ({"control.rate_hz": "2"}, "within vcu.watchdog_s"),
        ({"config": "missing.yaml"}, "missing.yaml: No such file"),
    ],
)
def test_bad_input_is_named_before_anything_is_made(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=re.escape(message)):
        find_launch("race").plan(arguments)
    assert not list(tmp_path.iterdir())


def test_later_layers_win_and_paths_follow_their_file(tmp_path):
    (tmp_path / "car.yaml").write_text("preset: fs_prototype\nmass_kg: 2e2\n")
    (tmp_path / "team.yaml").write_bytes(
        b"\xef\xbb\xbfvehicle: car.yaml\r\nseed: 010\r\nlaps: 2\r\n"
    )
    config = load_config(
        tmp_path / "team.yaml", parse_assignments(["laps=3", "rules.skidpad.cone_s=1"])
    )
    assert (config.vehicle.mass_kg, config.vehicle.tyre.D, config.seed, config.laps) == (
        200,
        1.6,
        10,
        3,
    )
    assert (config.rules.skidpad.cone_s, config.rules.skidpad.stop_within_m) == (1, 25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format: 3\n", "format 3"),
        ("seed: 1\nseed: 2\n", "line 2: seed is given twice"),
        ("- 1\n", "key: value"),
        ("sed: 1", "unknown key `sed`"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "team.yaml").write_text(text)
    with pytest.raises(InputError, match=f"team.yaml: .*{message}"):
        load_config(tmp_path / "team.yaml")


READERS = {
    "config": load_config,
    "vehicle": lambda file: load_vehicle(str(file)),
    "sensors": lambda file: load_sensors(str(file)),
    "vehicle in a race": lambda file: load_config(None, [{"vehicle": str(file)}]),
    "rules": lambda file: load_rule_base({"preset": str(file)}),
    "sweep": load_sweep,
    "layout": lambda file: load_layout(str(file)),
    "city": load_city,
    "world": lambda file: load_city(None, [{"world": str(file)}]),
    "training": lambda file: load_training("race", file, []),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("text", "message"), [("", "is empty"), ("# mass_kg: 3\n", "is empty"), ("sed: 1", "`sed`")]
)
def test_every_reader_names_an_empty_or_mistaken_file(tmp_path, reader, text, message):
    (tmp_path / "ours.yaml").write_text(text)
    with pytest.raises(InputError, match=f"ours.yaml: .*{message}"):
        READERS[reader](tmp_path / "ours.yaml")


@pytest.mark.parametrize(
    ("section", "load"),
    [
        ("world", lambda *layers: load_city(*layers).world.vehicle),
        ("env", lambda *layers: load_vehicle(**load_training("race", *layers).env["vehicle"])),
    ],
)
def test_presets_and_paths_work_alike_in_the_city_and_in_training(tmp_path, section, load):
    (tmp_path / "car.yaml").write_text("preset: city_car\nmass_kg: 1234\n")
    (file := tmp_path / "ours.yaml").write_text(f"{section}:\n  vehicle: car.yaml\n")
    adjusted, replaced = parse_assignments(
        [f"{section}.vehicle.tyre.D=0.5", f"{section}.vehicle=city_car"]
    )
    assert load(file, [adjusted]) == load_vehicle("city_car", mass_kg=1234, tyre={"D": 0.5})
    assert load(file, [adjusted, replaced]) == load_vehicle("city_car")
