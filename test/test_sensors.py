import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.sim.sensors.cones import ConeDetector
from fsai_sim.sim.sensors.lidar import Lidar
from fsai_sim.sim.sensors.motion import MotionSensors
from fsai_sim.sim.sensors.rays import RaySensor
from fsai_sim.sim.sensors.suite import SensorSuite
from fsai_sim.support.geometry import Pose, distances_to_segments, lengths
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.parameters import load_vehicle
from fsai_sim.vehicle.state import CarState
from helpers import race_of

TRACK = load_track("random:3")
NOISELESS = load_sensors("noiseless")
ORIGIN = Pose(0.0, 0.0, 0.0)
poses = st.builds(
    lambda station, side, turn: TRACK.lane.pose_at(station).compose(Pose(0.0, side, turn)),
    st.floats(0, 300),
    st.floats(-1, 1),
    st.floats(-3, 3),
)


def rng():
    return np.random.default_rng(1)


@given(poses)
def test_noiseless_detections_are_the_cones_in_view(pose):
    seen = ConeDetector(NOISELESS.cones, TRACK.cones, rng()).detect(0, pose)
    local = pose.to_local(TRACK.cones.positions)
    assert len(seen.colours) == np.sum((lengths(local) <= 20) & (local[:, 0] >= 0))
    distances, nearest = KDTree(TRACK.cones.positions).query(pose.to_parent(seen.positions))
    assert np.all(distances < 1e-9)
    assert np.array_equal(seen.colours, TRACK.cones.colours[nearest])


def test_the_default_detector_has_the_stated_faults():
    cones = Cones.from_rows([(6, 8, Colour.BLUE), (15, 0, Colour.YELLOW)])
    detector = ConeDetector(load_sensors().cones, cones, rng())
    frames = [detector.detect(0, ORIGIN) for _ in range(10_000)]
    positions, colours, covariances = (
        np.concatenate([frame[part] for frame in frames]) for part in (1, 2, 3)
    )
    near, far = (lengths(positions - cone) < 0.5 for cone in cones.positions)
    assert near.sum() / 10_000 == pytest.approx(0.95, abs=0.01)
    assert np.mean(colours[near] != Colour.BLUE) == pytest.approx(0.01, abs=0.004)
    assert np.all(colours[far] == Colour.UNKNOWN)
    assert np.sum(~near & ~far) / 10_000 == pytest.approx(0.2, abs=0.02)
    assert np.cov(positions[near].T) == pytest.approx(covariances[near].mean(axis=0), abs=2e-4)
    assert np.sqrt(covariances[far].mean(axis=0).diagonal()) == pytest.approx(
        [0.05, 15 * 0.007], rel=0.01
    )


def test_frames_come_at_their_rate_and_after_their_delay():
    suite = SensorSuite(race_of())
    for tick in range(45):
        motion, cones, rays = suite.step(CarState(tick))
        assert motion.tick == tick // 2 * 2
        assert (cones and cones.tick) == (None if tick < 10 else tick // 10 * 10 - 10)
        assert (rays and rays.tick) == (None if tick < 2 else tick // 2 * 2 - 2)


@given(poses)
def test_each_ray_ends_on_the_first_edge_that_it_meets(pose):
    settings = load_sensors(
        "noiseless", rays={"angles_deg": [-170, -33, 0, 90], "mount_x_m": 0.3}
    ).rays
    rays = RaySensor(settings, TRACK.edges, rng()).measure(0, pose)
    for angle, distance in zip(rays.angles, rays.ranges, strict=True):
        along = np.linspace(0, min(distance, 30), 1500)[:, None] * (
            math.cos(angle),
            math.sin(angle),
        )
        local = pose.ahead(0.3).to_local(TRACK.edges.reshape(-1, 2)).reshape(-1, 2, 2)
        sides = along[-1, 0] * local[..., 1] - along[-1, 1] * local[..., 0]
        crossed = local[sides[:, 0] * sides[:, 1] <= 0]
        gaps = distances_to_segments(along[:, None], crossed[:, 0], crossed[:, 1]).min(axis=1)
        assert gaps[-1] < 1e-6 or distance == math.inf
        assert np.all(np.diff(gaps[gaps < 0.02]) <= 1e-9)  # it never leaves an edge behind


def test_rays_are_positive_to_the_left_and_infinite_without_a_return():
    rays = RaySensor(NOISELESS.rays, np.array([[-50.0, 2, 50, 2]]), rng()).measure(0, ORIGIN)
    assert rays.ranges == pytest.approx(
        [math.inf] * 4 + [2 / math.sin(math.radians(a)) for a in (15, 30, 75)]
    )


def test_the_lidar_hits_the_near_side_of_the_nearest_cone():
    cones = Cones.from_rows(
        [(12.1, 0, Colour.BLUE), (7.1, 0, Colour.BIG_ORANGE), (2.1, 3, Colour.UNKNOWN)]
    )
    lidar = Lidar(NOISELESS.lidar, cones, rng())
    ranges = lidar.scan(ORIGIN)
    at = {
        degrees: ranges[np.argmin(np.abs(lidar.angles - math.radians(degrees)))]
        for degrees in (-90, 0, 90)
    }
    assert at == pytest.approx({-90: math.inf, 0: 5 - 0.1425, 90: 3 - 0.114})


def circle(settings, seed, seconds=20):
    sensors = MotionSensors(settings.motion, load_vehicle(), random_stream(seed, "motion"))
    ticks = range(0, seconds * 100 + 1, 2)
    return [
        sensors.measure(CarState(tick, yaw=1.0, vx=8.0, vy=-0.3, yaw_rate=0.5)) for tick in ticks
    ]


def test_odometry_is_in_the_body_frame_and_integrates_to_its_pose():
    odometry = [reading.odometry for reading in circle(load_sensors(), seed=0)]
    assert np.mean([entry[1:] for entry in odometry], axis=0) == pytest.approx(
        [8, -0.3, 0.5], rel=0.03
    )
    velocities = np.array(
        [Pose(0, 0, entry.pose.yaw).to_parent(np.array(entry[1:3])) for entry in odometry]
    )
    assert (velocities[1:] + velocities[:-1]).sum(axis=0) * 0.01 == pytest.approx(
        odometry[-1].pose[:2], abs=0.01
    )


def test_odometry_drifts_by_the_stated_errors():
    ends = np.array([circle(load_sensors(), seed, 2)[-1].odometry.pose for seed in range(200)])
    exact = circle(NOISELESS, 0, 2)[-1].odometry.pose
    assert exact.yaw == pytest.approx(1.0)
    assert np.std(ends[:, 2]) == pytest.approx(2 * 0.002, rel=0.2)
    assert np.std(lengths(ends[:, :2])) / math.hypot(*exact[:2]) == pytest.approx(0.01, rel=0.2)


def test_wheels_report_rpm_and_pulses():
    wheels = circle(NOISELESS, 0, 10)[-1].wheels
    turns_per_s = np.array([7.7, 8.3]) / (math.tau * 0.2525)
    assert wheels.rpm[2:] == pytest.approx(60 * turns_per_s)
    assert wheels.pulse_counts[2:] == tuple(np.floor(200 * turns_per_s))
