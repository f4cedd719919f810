"""The shipped racing policy."""

import numpy as np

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
def test_the_reference_circuits():
    results, ratios = reference_results(controller="policy", mission="trackdrive", laps=3)
    assert {result.status for result in results.values()} == {"finished"}
    assert sum(map(is_clean, results.values())) >= 13
    assert np.median(list(ratios.values())) <= 1.15


def test_a_real_rack_could_follow_its_steering(tmp_path):
    race = race_of(controller="policy", track="competition:3")
    assert is_clean(run_race(race, RunFolder.create(race, tmp_path)))
    rates = np.diff(read_telemetry(tmp_path)["steer_cmd"][::4]) / 0.04
    assert np.abs(rates).max() <= 0.84 + np.radians(0.1) / 0.04
    assert np.sqrt(np.mean(rates**2)) < 0.84 / 2


def test_it_is_small_and_drives_the_acceleration_event():
    assert (ROOT / "config/policies/race.onnx").stat().st_size < 2e6
    assert is_clean(result_of(controller="policy", track="acceleration"))
