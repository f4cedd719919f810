"""The shipped racing policy."""

import numpy as np
import pytest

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


@pytest.fixture(scope="module")
def reference():
    return reference_results(controller="policy", mission="trackdrive", laps=3)


@needs_shared
def test_it_finishes_the_reference_circuits_on_the_pace(reference):
    results, ratios = reference
    assert {result.status for result in results.values()} == {"finished"}
    assert np.median(list(ratios.values())) <= 1.15


@needs_shared
@pytest.mark.xfail(strict=True, reason="ten are: see docs/benchmarks.md")
def test_thirteen_of_them_are_clean(reference):
    assert sum(map(is_clean, reference[0].values())) >= 13


def test_a_real_rack_could_follow_its_steering(tmp_path):
    race = race_of(controller="policy", track="competition:3")
    assert is_clean(run_race(race, RunFolder.create(race, tmp_path)))
    rates = np.diff(read_telemetry(tmp_path)["steer_cmd"][::4]) / 0.04
    assert np.abs(rates).max() <= 0.84 + np.radians(0.1) / 0.04
    assert np.sqrt(np.mean(rates**2)) < 0.84 / 2


def test_it_is_small_and_drives_the_acceleration_event():
    assert (ROOT / "config/policies/race.onnx").stat().st_size < 2e6
    assert is_clean(result_of(controller="policy", track="acceleration"))
