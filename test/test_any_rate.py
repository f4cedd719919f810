"""Rates that are no whole number of ticks, and the drift that the odometry owns up to."""

import numpy as np
import pytest

from fsai_sim.controllers.policy.controller import PolicyController
from fsai_sim.sim.car.car import Car
from fsai_sim.sim.sensors.motion import MotionSensors
from fsai_sim.sim.sensors.odometry_covariance import OdometryCovariance
from fsai_sim.support.clock import Schedule, period_of
from fsai_sim.vehicle.vcu_codes import State
from helpers import race_of, result_of

RATES = 15, 30, 40


class Counted(PolicyController):
    decisions = 0

    def _decide(self, *arguments):
        Counted.decisions += 1
        return super()._decide(*arguments)


@pytest.mark.parametrize("rate", RATES)
def test_each_frame_is_on_its_nearest_tick(rate):
    ticks = list(filter(Schedule(period_of(rate)).is_due, range(6000)))
    assert len(ticks) == 60 * rate
    assert np.abs(ticks - np.arange(60 * rate) * 100 / rate).max() <= 0.5


@pytest.mark.parametrize("rate", [10, *RATES])
def test_a_race_finishes_cleanly(oval, rate):
    result = result_of(track=str(oval), control__rate_hz=rate, sensors__cones__rate_hz=rate)
    assert (result.status, result.penalty_s) == ("finished", 0)


@pytest.mark.parametrize("rate", RATES)
def test_a_policy_decides_at_its_own_mean_rate_where_it_can(oval, rate):
    Counted.decisions = 0
    result = result_of(track=str(oval), controller=f"{__name__}:Counted", control__rate_hz=rate)
    assert result.status == "finished"
    assert Counted.decisions / result.sim_s == pytest.approx(min(rate, 1 / 0.06), rel=0.05)


def test_the_odometrys_covariance_matches_its_errors_over_many_runs():
    config = race_of(track="acceleration").config
    noise, still = config.sensors.motion, Car(config.vehicle, (0, 0, 0), config.vcu).state
    circling = still._replace(vx=8.0, yaw_rate=0.2, vcu_state=State.DRIVING)
    truth = 40 * np.sin(2), 40 * (1 - np.cos(2)), 2
    distances = []
    for seed in range(200):
        sensors = MotionSensors(noise, config.vehicle, np.random.default_rng(seed))
        drift = OdometryCovariance(noise)
        for tick in range(0, 1001, 10):
            motion = sensors.measure(circling._replace(tick=tick))
            covariance = drift.update(motion)
        error = np.subtract(motion.odometry.pose, truth)
        distances.append(error @ np.linalg.solve(covariance, error))
    assert np.mean(distances) == pytest.approx(3, rel=0.2)  # chi-squared, of three dimensions
