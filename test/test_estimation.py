"""Side slip from the IMU, the wheels and the cones; and the car that the stack learns."""

import math
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pytest

from fsai_sim.controllers.driver import Driver
from fsai_sim.sim import Simulation
from fsai_sim.stack.identification.steering_lag import Rack
from fsai_sim.stack.planning.margins import Margins
from fsai_sim.stack.speed_profile import Line, shape_of
from fsai_sim.support.geometry import Pose
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.fleet import Fleet
from fsai_sim.vehicle.parameters import load_vehicle
from fsai_sim.vehicle.rows import STEER
from helpers import EXACT_RACE_DAY, is_clean, race_of, released_track, result_of

HIDDEN = {
    "actual__tyre__D": 0.5,
    "actual__steering__offset_deg": -1.2,
    "actual__steering__lag_s": 0.09,
}


def followed(seconds, override=None, **settings):
    """At each step: the true car, the estimate, the wheels' odometry and the command."""
    race = race_of(**{"controller": "mpc", "conditions": EXACT_RACE_DAY, **settings})
    sim, driver, steps = Simulation(race), Driver(race.config.controller), []
    driver.reset(sim.briefing)
    while sim.tick < 100 * seconds and not sim.is_over:
        command, wheels = driver.step(sim.observation), sim.observation.odometry
        steps.append(SimpleNamespace(car=sim.car, estimate=driver.estimate(), wheels=wheels))
        sim.step(override(sim.car) if override else command)
    return steps, sim.status


@cache
def wet_lap(slam="ekf"):
    return followed(30, track="competition:2", slam=slam, **HIDDEN)


def test_it_estimates_the_side_slip_that_no_sensor_measures():
    steps, status = wet_lap()
    true, estimated = np.array([(s.car.vy, s.estimate.odometry.vy) for s in steps]).T
    assert np.abs(true).max() > 0.5
    assert np.std(estimated - true) < 0.04
    assert status.hit_cones == ()


def test_the_graph_slam_estimates_side_slip_too_though_less_exactly():
    steps, _ = wet_lap("graph")
    true, estimated = np.array([(s.car.vy, s.estimate.odometry.vy) for s in steps]).T
    assert np.std(estimated - true) < np.std(true) / 4
    assert pytest.approx(0.5, abs=0.05) == steps[-1].estimate.vehicle.tyre.D


def test_it_knows_that_the_track_is_wet_before_it_steers():
    steps, _ = wet_lap()
    first_corner = next(step for step in steps if abs(step.car.ay) > 2)
    assert 0.38 < first_corner.estimate.vehicle.tyre.D < 0.55


def test_it_learns_the_grip_and_the_steering():
    learned = wet_lap()[0][-1].estimate.vehicle
    assert pytest.approx(0.5, abs=0.03) == learned.tyre.D
    assert learned.steering.offset_deg == pytest.approx(-1.2, abs=0.25)
    assert learned.steering.lag_s == pytest.approx(0.09, abs=0.02)
    assert learned.steering.rate_rad_per_s == load_vehicle().steering.rate_rad_per_s
    assert learned.model == "four_wheel"


def test_it_learns_that_the_steering_is_slower_than_told():
    steps, _ = followed(12, track="competition:0", slam="ekf", actual__steering__rate_rad_per_s=0.3)
    assert steps[-1].estimate.vehicle.steering.rate_rad_per_s == pytest.approx(0.3, abs=0.05)


def test_traction_and_brake_control_hold_the_wheels_near_their_peak():
    slips = [
        abs(rim - step.car.vx) / step.car.vx
        for step in wet_lap()[0]
        if step.car.vx > 3
        for rim in step.car.extra[:4]
    ]
    assert np.quantile(slips, 0.995) < 0.3


def test_spinning_and_locked_wheels_do_not_fool_the_speed():
    def flat_out_then_full_brake(car):
        return Command(0, 1, 0) if car.tick < 400 else Command(0, 0, 1)

    steps, _ = followed(6, flat_out_then_full_brake, track="acceleration", actual__tyre__D=0.3)
    by_wheels = [step.wheels.vx - step.car.vx for step in steps]
    assert min(by_wheels) < -5
    assert max(by_wheels) > 5
    assert max(abs(step.estimate.odometry.vx - step.car.vx) for step in steps) < 0.25


def test_without_learning_the_car_stays_as_told():
    steps, _ = followed(2, track="acceleration", tuning__learn_vehicle=False, **HIDDEN)
    assert steps[-1].estimate.vehicle == load_vehicle()


def test_the_rack_predicts_the_plants_steering():
    vehicle = load_vehicle(steering={"lag_s": 0.08, "gain": 1.1, "offset_deg": 1, "step_deg": 1e-6})
    fleet, rack, angle = Fleet(vehicle, 1), Rack(vehicle.steering), 0.0
    for request in 0.3 * np.sign(np.sin(np.arange(200) / 15)):
        fleet.step(np.array([[request], [0], [0]]))
        angle = rack.send(request, 1, angle)
        assert angle == pytest.approx(vehicle.steering.as_measured(fleet.state[STEER, 0]), abs=1e-5)


def test_margins_are_given_up_where_the_line_was_held_and_grow_before_where_it_was_not():
    lane = load_track("competition:2").lane
    route, margins = lane.route, Margins(lane.route, 0.04)
    line = Line(route, *shape_of(route, 2.0), np.ones(len(route.points)))
    for station in np.arange(0, 150, 0.2):
        outwards = -math.copysign(0.6, line.curvatures[round(station / route.spacing)])
        pose = lane.pose_at(station).compose(Pose(0, outwards * (100 < station < 102), 0))
        margins.observe(line, SimpleNamespace(pose=pose))
    margins.judge()
    at = (np.array([50, 95, 170]) / route.spacing).astype(int)
    assert margins.grips[at[[0, 2]]] == pytest.approx([1, 0.96])
    assert margins.grips[at[1]] < 0.9
    assert margins.clearances[at].tolist() == [0, 1, 1]


def test_it_goes_faster_lap_by_lap(oval):
    result = result_of(
        controller="mpc", track=oval, mission="trackdrive", laps=4, conditions=EXACT_RACE_DAY
    )
    first, second, third, _ = result.lap_times_s
    assert is_clean(result)
    assert first > second > third + 0.05


def test_the_map_survives_hidden_false_and_miscoloured_cones_and_does_not_turn():
    faults = {"miss_rate": 0.2, "false_per_frame": 2, "wrong_colour_rate": 0.15}
    race = partial(result_of, controller="mpc", track=released_track(5), conditions=EXACT_RACE_DAY)
    settings = {"sensors__cones": faults, "sensors__motion__gyro_bias_rad_per_s": 0.01}
    # A SLAM that estimates the mount's yaw turns its map by that estimate's error.
    graph = race(vcu__ready_s=5, **settings)
    assert is_clean(graph)
    assert graph.scores.slam.map_rms_aligned_m < 0.1
    settings |= {"slam": "ekf", "tuning__ekf_calibrates": False}
    results = [race(seed=seed, vcu__ready_s=5, **settings) for seed in range(4)]
    assert all(each.is_finished and each.scores.slam.map_rms_m < 0.1 for each in results)
    # About one such race in fifty clips a cone, and a last digit decides which.
    assert sum(map(is_clean, results)) >= 3
