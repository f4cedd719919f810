import re

import pytest

from fsai_sim.nodes.launching.graph import find_launch
from fsai_sim.race.config import load_config
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import parse_assignments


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
        ({"sensors.cones.rate_hz": "30"}, "whole number of 10 ms ticks"),
        ({"control.rate_hz": "10"}, "within vcu.watchdog_s"),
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
        ("format: 2\n", "format 2"),
        ("seed: 1\nseed: 2\n", "line 2: seed is given twice"),
        ("- 1\n", "key: value"),
        ("sed: 1", "unknown key `sed`"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "team.yaml").write_text(text)
    with pytest.raises(InputError, match=f"team.yaml: .*{message}"):
        load_config(tmp_path / "team.yaml")
