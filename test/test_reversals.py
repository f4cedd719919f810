import numpy as np
import pytest

from fsai_sim.analysis.reversals import reversals_of
from fsai_sim.controllers.registry import BUILT_IN
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.vehicle.steady_pedals import SteadyPedals
from helpers import race_of, read_telemetry


def test_a_wave_reverses_twice_a_period_and_a_ripple_does_not():
    wave = np.sin(2 * np.pi * np.arange(0, 10, 0.02))
    pedals = np.maximum(wave, 0), np.maximum(-wave, 0)
    assert reversals_of(10, 0.1 * wave, *pedals) == pytest.approx((1.9, 2.0))
    assert reversals_of(10, 0.01 * wave, pedals[0], 0 * wave) == (0, 0)


def test_steady_pedals_coast_through_noise_and_brake_at_once():
    pedals = SteadyPedals(0.1, 0.02)
    assert {pedals.follow(demand)[1] for demand in [0.3, -0.05] * 20} == {0}
    assert pedals.follow(-1) == (0, 1)
    assert pedals.follow(1) == pytest.approx((0, 0.8))


@pytest.mark.parametrize("controller", sorted(BUILT_IN.keys() - {"inspection"}))  # it never races
@pytest.mark.parametrize("track", ["competition:3", "acceleration"])
def test_no_driver_chatters(tmp_path, controller, track):
    race = race_of(controller=controller, track=track)
    run_race(race, RunFolder.create(race, tmp_path))
    rows = read_telemetry(tmp_path)
    found = reversals_of(rows["t"][-1], rows["steer_cmd"], rows["throttle"], rows["brake"])
    assert found.pedals_per_s < 1.5
    assert found.steering_per_s < 2.5
