import math
import pickle
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from real_drives import changed, needs_drives, two_laps
from scipy.spatial import KDTree

from fsai_sim.controllers.driver import Driver
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.sim import Simulation
from fsai_sim.stack import Cones, Estimate, Odometry, Pose
from fsai_sim.stack.lane_watch import LOST_MPS
from fsai_sim.stack.planning.lane_finder import LaneFinder
from fsai_sim.stack.slam.ekf import EkfSlam
from fsai_sim.stack.slam.graph import factors
from fsai_sim.stack.slam.graph.cone_table import ConeTable
from fsai_sim.stack.slam.graph.keyframe import DRIFT_S, TIME, TRAVEL, WHITEN_XX, WHITEN_YY
from fsai_sim.stack.slam.graph.loop_closure import find_closure
from fsai_sim.stack.slam.graph.stage import GraphSlam
from fsai_sim.vehicle.command import Command
from helpers import is_clean, result_of


def run_online(observations):
    """The stage, whether it was ever lost, and the later detections' gaps from the closed map."""
    slam, closed, gaps, was_lost, last = GraphSlam(), None, [], False, None
    slam.reset(two_laps()[0])
    for observation in observations:
        estimate, graph = slam.step(observation), slam.mapper.graph
        was_lost |= estimate.is_lost
        if slam.mapper.solve or (frame := graph.window[-1]) is last:
            continue
        if closed is None and slam.mapper.loop_gaps_m and frame.state[TRAVEL] > 150:
            closed = KDTree(estimate.cones.positions)
        elif closed:
            seen = factors.calibrated_points(frame.state, frame.sightings, graph.calibrator.values)
            gaps += list(closed.query(frame.pose.to_parent(seen[np.hypot(*seen.T) < 10]))[0])
        last = frame
    return slam, was_lost, np.array(gaps)


@needs_drives
def test_it_closes_a_real_lap_and_finds_the_mount_and_the_skew():
    slam, was_lost, gaps = run_online(two_laps()[1])
    assert len(gaps) > 1000
    assert np.mean(gaps < 0.5) > 0.95
    assert not was_lost
    found = slam.mapper.graph.calibrator.calibration
    assert math.degrees(found.mount_yaw_rad) == pytest.approx(1.2, abs=0.25)
    assert found.skew_s_per_rad == pytest.approx(-0.02, abs=0.003)


@needs_drives
@pytest.mark.parametrize(
    "changes",
    [
        {"mirror": True, "start_s": 11, "yaw_deg": 4, "scale": 0.06, "bias": 0.02},
        {"noise_m": 0.1, "misses": 0.3},
        {"gap_s": 1.5, "start_s": 4},
    ],
    ids=str,
)
def test_it_closes_that_lap_for_a_worse_car(changes):
    _, _, gaps = run_online(changed(**changes))
    assert len(gaps) > 500
    assert np.mean(gaps < 0.5) > 0.85


@needs_drives
def test_the_ekf_says_that_it_is_lost_on_that_drive():
    briefing, observations = two_laps()
    slam = EkfSlam()
    slam.reset(briefing)
    assert np.mean([slam.step(each).is_lost for each in observations]) > 0.2


def lane_seen_twice(drift, spacings):
    """A straight's cones, and the first twenty of them again as a drifted car maps them."""
    row = np.cumsum(spacings)
    places = np.array([(x, side) for x in row for side in (-2.0, 2.0)])
    table = ConeTable()
    old, new = table.add(places, 0.0), table.add(drift.to_parent(places[:20]), 200.0)
    table.cones["sightings"] = 10
    return find_closure(table.cones, new, old, drift, 200.0), old, new


def test_a_loop_closes_across_several_metres_of_drift():
    uneven = np.random.default_rng(1).uniform(2.5, 4.5, 20)
    closure, old, new = lane_seen_twice(Pose(-5.0, 4.0, 0.2), uneven)
    assert sorted(closure.pairs.tolist()) == np.column_stack([old[:20], new]).tolist()
    assert closure.gap_m == pytest.approx(math.hypot(5, 4), abs=0.05)


def test_a_loop_is_left_open_while_the_next_cone_along_fits_as_well():
    assert lane_seen_twice(Pose(-5.0, 4.0, 0.2), np.full(20, 3.0))[0] is None


def test_the_factors_slopes_are_their_errors_derivatives():
    rng = np.random.default_rng(0)
    frames, sightings = rng.normal(0, 0.3, (2, 13)), rng.normal(0, 3, (1, 6))
    frames[1, [TRAVEL, DRIFT_S, TIME]] = frames[0, [TRAVEL, DRIFT_S, TIME]] + (1, 0.2, 0.2)
    frames[:, 3], sightings[0, [WHITEN_XX, WHITEN_YY]] = 0, 1

    def rows(change):
        moved = frames + np.pad(change[:8].reshape(2, 4), ((0, 0), (0, 9)))
        known = change[None, 8:10] + 5, np.append(change[10:], (1, 0)), sightings
        return factors.linearise(moved, *known, np.array([[1, 0]]), np.ones(5), math.inf)

    at, stated = rows(np.zeros(18)), np.zeros((10, 18))
    np.add.at(stated, (np.arange(10)[:, None], at.variables), at.slopes)
    measured = np.array([(rows(1e-6 * each).errors - at.errors) / 1e-6 for each in np.eye(18)])
    assert np.allclose(stated, measured.T, atol=1e-3)


@pytest.mark.slow
def test_the_graph_stops_growing_after_two_laps(oval):
    settings = {"track": str(oval), "slam": "graph", "laps": 8, "conditions": "race_day"}
    sim, driver = Simulation(prepare_race(load_config(None, [settings]))), Driver("lookahead")
    driver.reset(sim.briefing)
    sizes = {}
    while not sim.is_over:
        if sim.status.lap not in sizes:
            sizes[sim.status.lap] = len(pickle.dumps(driver.stack.stages["slam"].instance.mapper))
        sim.step(driver.step(sim.observation))
    assert sizes[8] < 1.05 * sizes[4]


def test_mpc_is_clean_under_a_real_drives_errors():
    result = result_of(track="competition:2", controller="mpc", conditions="race_day", laps=2)
    assert result.config["slam"] == "graph"
    assert is_clean(result)
    assert result.scores.slam.map_rms_aligned_m < 0.1


@pytest.mark.parametrize("slam", ["graph", "ekf"])
def test_the_car_slows_when_the_detections_no_longer_fit_the_map(slam):
    race = prepare_race(load_config(None, [{"track": "competition:2", "slam": slam}]))
    sim, driver, rng = Simulation(race), Driver("lookahead"), np.random.default_rng(0)
    driver.reset(sim.briefing)
    speeds, cones = {False: [], True: []}, None
    while not sim.is_over and (seen := sim.observation).time_s < 14:
        if seen.time_s > 10:
            if not cones or cones.tick != seen.cones.tick:
                shifts = rng.uniform(-3, 3, seen.cones.positions.shape)
                cones = seen.cones._replace(positions=seen.cones.positions + shifts)
            seen = replace(seen, cones=cones)
        command = driver.step(seen)
        speeds[is_lost := driver.stack.estimate.is_lost].append(sim.car.vx)
        assert not is_lost or seen.time_s > 10
        assert not (is_lost and sim.car.vx > LOST_MPS + 0.5 and command.throttle)
        sim.step(command)
    assert speeds[False][-1] > 2 * LOST_MPS > LOST_MPS + 0.5 > speeds[True][-1]


def test_the_lane_is_found_again_when_the_map_moves_between_two_frames():
    sim = Simulation(prepare_race(load_config(None, [{"track": "random:1"}])))
    finder, seen = LaneFinder(sim.briefing, True), sim.observation
    cones = Cones(seen.cones.positions, seen.cones.colours)
    at_rest = Estimate(Odometry(Pose(0.0, 0.0, 0.0), 0.0, 0.0, 0.0), cones)
    before = finder.update(seen, at_rest)
    assert finder.update(seen, at_rest) is None
    moved = Cones(cones.positions + np.array([0.0, 0.6]), cones.colours)
    after = finder.update(seen, Estimate(Odometry(Pose(0.0, 0.6, 0.0), 0.0, 0.0, 0.0), moved))
    assert after.points[-1] == pytest.approx(before.points[-1] + (0, 0.6), abs=0.1)


def estimates_of(slam, brakes_at_s=math.inf, **settings):
    """Each observation of a race, with its estimate."""
    sim = Simulation(prepare_race(load_config(None, [{"slam": slam, **settings}])))
    driver = Driver("lookahead")
    driver.reset(sim.briefing)
    while not sim.is_over:
        command = driver.step(seen := sim.observation)
        yield seen, driver.stack.estimate
        sim.step(Command(brake=0.6) if seen.time_s > brakes_at_s else command)


@pytest.mark.parametrize("slam", ["graph", "ekf", "local_ekf"])
def test_the_pose_stands_still_when_the_car_does(slam):
    """At rest the gyro shows its bias, which says how the whole drive has turned."""
    race = estimates_of(slam, brakes_at_s=35, track="random:0")
    at_rest = (own for seen, own in race if seen.time_s > 35 and not any(seen.wheels.rpm))
    places = [own.odometry.pose[:2] for own in islice(at_rest, 10, 100)]
    assert np.ptp(places, axis=0).max() < 0.1


def test_it_is_not_lost_while_evenly_spaced_cones_leave_the_loop_open():
    slow = {"track": "random:0", "conditions": "ideal", "tuning": {"max_speed_mps": 5}}
    assert not any(own.is_lost for _, own in estimates_of("graph", seed=6, **slow))
