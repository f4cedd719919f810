"""A real drive's errors: in detections, in clouds, in the scores and in learning."""

import cmath
import math

import numpy as np
import pytest
from scipy.spatial import KDTree

from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.learning.racing.race_day_env import RaceDayVectorEnv
from fsai_sim.sim import Simulation
from fsai_sim.sim.sensors.cones import ConeDetector
from fsai_sim.sim.sensors.errors import with_errors
from fsai_sim.sim.sensors.lidar3d import Lidar3d
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.setup import errors_of, schedule_of
from fsai_sim.support.clock import Schedule
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.support.settings import to_tree
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.state import CarState
from helpers import race_of, result_of

ABSENT = {"exact_mount", "exact_stamps", "steady_frames", "no_blind_zone", "no_clutter"}


def detector(places, mount=None, **errors):
    settings = load_sensors("noiseless", cones={"mount": mount or {}}).cones
    cones = Cones(np.array(places, float), np.zeros(len(places), np.uint8))
    return ConeDetector(settings, cones, np.random.default_rng(0), errors=SensorErrors(**errors))


def frames_of(sim, steps):
    frames = {}
    for _ in range(steps):
        frames[sim.observation.cones.tick] = sim.observation
        sim.step(Command())
    return frames


def test_a_cone_is_seen_from_the_actual_mount_at_its_own_instant():
    places, speed, yaw_rate = [5 + 4j, 9 - 6j, 14 + 1j], 9.0, 0.8
    errors = {"mount_yaw_deg": 2, "mount_x_m": 0.3, "skew_s_per_rad": -0.02, "time_offset_s": 0.03}
    mount = {"x_m": 1.0, "y_m": 0.2, "yaw_deg": 10}
    sensor = detector([(each.real, each.imag) for each in places], mount, **errors)
    seen = sensor.detect(0, Pose(0.0, 0.0, 0.0), (speed, 0.0, yaw_rate)).positions @ (1, 1j)

    def from_sensor(place, time_s):
        turn = cmath.rect(1, yaw_rate * time_s)
        car = speed / yaw_rate * (turn - 1) / 1j
        return ((place - car) / turn - (1.3 + 0.2j)) / cmath.rect(1, math.radians(12))

    for place, found in zip(places, seen, strict=True):
        local = from_sensor(place, 0.03 - 0.02 * cmath.phase(from_sensor(place, 0.03)))
        assert found == pytest.approx(1 + 0.2j + local * cmath.rect(1, math.radians(10)), abs=1e-3)


def test_range_and_view_count_from_the_mount():
    places = [(1.5, 3), (4, 0), (5.5, 0), (21.5, 0), (22.5, 0)]
    seen = detector(places, {"x_m": 2}, min_range_m=3).detect(0, Pose(0.0, 0.0, 0.0))
    assert seen.positions.tolist() == [[5.5, 0], [21.5, 0]]


def test_a_stamps_jitter_moves_a_whole_frame():
    sensor = detector([(8, 1), (12, -1)], stamp_jitter_s=0.01)
    frames = [sensor.detect(0, Pose(0.0, 0.0, 0.0), (10.0, 0.0, 0.0)) for _ in range(500)]
    near, far = np.array([each.positions[:, 0] for each in frames]).T
    assert near.std() == pytest.approx(0.1, rel=0.1)
    assert far - near == pytest.approx(4)


def intervals(period=10, **errors):
    schedule, ticks = with_errors(Schedule(period, 7), SensorErrors(**errors), 0), [0]
    while ticks[-1] < 60_000:
        ticks.append(schedule.next_capture(ticks[-1]))
    other = with_errors(Schedule(period, 7), SensorErrors(**errors), 0)
    for tick in range(500, -1, -1):  # as a node asks, which is in no fixed order
        assert other.is_due(tick) == (tick in ticks[:100])
        assert other.newest_delivered(tick + 7) == max(t for t in ticks[:100] if t <= tick)
    assert other.newest_delivered(6) < 0
    return np.diff(ticks)


def test_frames_are_late_lost_and_missing_for_a_gap():
    assert set(intervals(uneven_rate=0.3)) == set(range(7, 14))
    assert intervals(100 / 13, uneven_rate=0.9).min() >= 1
    assert intervals(lost_frames=0.25).mean() == pytest.approx(10 / 0.75, rel=0.03)
    gapped = intervals(gap_s=0.8, gaps_per_minute=6)
    assert set(gapped) == {10, 80}
    assert np.sum(gapped == 80) == pytest.approx(60, abs=5)


def test_race_day_draws_them_from_the_seed_and_a_pin_changes_no_other():
    configs = [
        race_of(track="acceleration", conditions="race_day", seed=n).config for n in range(8)
    ]
    drawn = [to_tree(errors_of(config)) for config in configs]
    for name, size in to_tree(configs[0].conditions.sensor_errors).items():
        shares = {abs(each[name]) / size for each in drawn}
        assert len(shares) > 4
        assert 0.749 < min(shares) < max(shares) < 1.251
    assert {each["mount_yaw_deg"] > 0 for each in drawn} == {True, False}
    pinned = race_of(track="acceleration", conditions="race_day", sensors__errors__lost_frames=0)
    assert to_tree(errors_of(pinned.config)) == drawn[0] | {"lost_frames": 0}
    noiseless = race_of(track="acceleration", conditions="race_day", sensors="noiseless")
    assert errors_of(noiseless.config) == SensorErrors()


@pytest.mark.parametrize(("key", "value"), [("lost_frames", 1), ("skew", 0), ("gap_s", "long")])
def test_a_wrong_error_is_named(key, value):
    with pytest.raises(InputError, match="errors"):
        race_of(**{f"sensors.errors.{key}": value})


def test_the_result_is_told_and_the_stack_is_not():
    settings = {"track": "acceleration", "rules__timeout_s": 1, "sensors__errors__mount_yaw_deg": 2}
    assert Simulation(race_of(**settings, conditions="race_day")).briefing.sensors == load_sensors()
    kind, harsh = result_of(**settings), result_of(**settings, conditions="race_day")
    assert (kind.sensor_errors, ABSENT - set(kind.ideal)) == ({"mount_yaw_deg": 2}, {"exact_mount"})
    assert harsh.sensor_errors.keys() == set(SensorErrors.__struct_fields__)
    assert not ABSENT & set(harsh.ideal)


def test_the_same_objects_are_seen_again_and_are_those_that_the_lidar_has():
    sensors = {"preset": "noiseless", "errors": {"clutter_per_100_m": 10}}
    race = race_of(track="competition:1", sensors=sensors, sensors__cones__range_m=60)
    sim = Simulation(race)
    seen = [each.cones for each in frames_of(sim, 20).values()]
    first, *others = (each.positions[each.colours == Colour.UNKNOWN] for each in seen)
    assert len(first) > 3
    assert all(each == pytest.approx(first) for each in others)
    lidar = Lidar3d(race.config.sensors, race.track, LiveCones(race.track.cones), 0)
    solids = KDTree(np.column_stack([lidar.surroundings.clutter[axis] for axis in "xy"]))
    assert solids.query(sim.car.pose.to_parent(first))[0].max() < 1e-3


def test_a_cloud_is_from_the_actual_mount_at_the_actual_time():
    track = load_track("acceleration")
    lidar = {"azimuth_step_deg": 1, "view_deg": 120}

    def cloud(x, mount, **errors):
        sensors = load_sensors("noiseless", lidar3d=lidar | {"mount": mount})
        sensor = Lidar3d(sensors, track, LiveCones(track.cones), 0, SensorErrors(**errors))
        return sensor.sweep(CarState(5, x, 0.0, 0.0, vx=8.0)).points

    erring = cloud(0.0, {"x_m": 2}, mount_x_m=0.25, mount_yaw_deg=1.5, time_offset_s=0.0625)
    assert erring == pytest.approx(cloud(0.5, {"x_m": 2.25, "yaw_deg": 1.5}), abs=1e-4)
    assert not np.array_equal(cloud(0.0, {}, stamp_jitter_s=0.02), cloud(0.0, {}))


def test_clouds_and_detections_lose_the_same_frames():
    lidar = {"enabled": True, "azimuth_step_deg": 5, "delay_s": 0.1}
    race = race_of(track="acceleration", conditions="race_day", sensors__lidar3d=lidar)
    frames = frames_of(Simulation(race), 150)
    assert all(each.cloud.tick == tick for tick, each in frames.items())
    due = filter(schedule_of(race.config, "cones").is_due, range(min(frames), max(frames) + 1))
    assert list(frames) == list(due)
    assert 15 < len(frames) < 28


def test_a_perfect_detector_is_not_charged_for_its_mount_or_its_sensors_gaps():
    errors = {"gap_s": 0.8, "gaps_per_minute": 30, "lost_frames": 0.3, "uneven_rate": 0.9}
    cones = {"mount": {"x_m": 2, "yaw_deg": 20}, "view_deg": 100, "rate_hz": 20}
    sensors = {"preset": "noiseless", "errors": errors, "cones": cones}
    scores = result_of(track="acceleration", map="known", sensors=sensors).scores.detector
    assert (scores.recall, scores.precision, scores.position_rms_m) == (1, 1, 0)


def observed(**errors):
    """By cars that stand at the start."""
    env = RaceDayVectorEnv(
        4,
        tracks=[{"track": "competition:1", "count": 1}],
        variation={"start_anywhere": False},
        sensors={"preset": "noiseless", "errors": errors},
    )
    env.reset(seed=0)
    return np.array([env.step(np.zeros((4, 2), np.float32))[0].copy() for _ in range(30)])


@pytest.mark.parametrize(
    "error",
    [{"mount_yaw_deg": 3}, {"min_range_m": 6}, {"clutter_per_100_m": 100}, {"lost_frames": 0.8}],
    ids=str,
)
def test_the_learning_environment_has_them(error):
    assert np.array_equal(observed(), observed())
    assert not np.allclose(observed(**error), observed(), atol=1e-3)
