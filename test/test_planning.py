"""Boundaries, speed profile, racing line, corridor and map, each on its own."""

import math
import pickle

import numpy as np
import pytest
from scipy.spatial import KDTree

from fsai_sim.inputs.briefing import Observation, observation_of
from fsai_sim.inputs.readings import NO_RAYS, DetectedCones, Imu, Odometry, Wheels
from fsai_sim.sim.car.world import World
from fsai_sim.sim.sensors.suite import SensorSuite
from fsai_sim.stack.boundaries import boundaries_of, measure_gaps
from fsai_sim.stack.lap_counter import LapCounter
from fsai_sim.stack.planning.corridor import Corridor, Landmarks
from fsai_sim.stack.planning.minimum_time import finish, plan_line
from fsai_sim.stack.planning.racing_line import line_for
from fsai_sim.stack.slam.inertial_mapper import InertialMapper
from fsai_sim.stack.speed_profile import speed_profile
from fsai_sim.stack.vehicle_limits import vehicle_limits_of
from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.track.cones import CONE_RADIUS_M, Colour
from fsai_sim.track.lane import Lane
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.parameters import load_vehicle
from fsai_sim.vehicle.state import CarState
from helpers import eufs_file, fsai, race_of, released_track, stadium

VEHICLE = load_vehicle()
CAR = vehicle_limits_of(VEHICLE, 1.0)


def row(y, last=20.0):
    x = np.arange(-4.0, last, 4.0)
    return np.column_stack([x, np.full_like(x, y)])


def gaps_at(boundaries, *pose):
    gaps = np.empty((4, 4))
    measure_gaps(boundaries, 3, CAR.body, *pose, gaps)
    return gaps


def test_gaps_and_their_slopes_on_a_straight():
    route = Lane(row(2), row(-2), False).route
    boundaries = boundaries_of(route, np.zeros((0, 2)), np.zeros(0, np.uint8))
    room = 2 - VEHICLE.body.width_m / 2 - CONE_RADIUS_M
    assert gaps_at(boundaries, 5.0, 0.3, 0.0)[:, 0] == pytest.approx(
        [room - 0.3] * 2 + [room + 0.3] * 2
    )
    pose = np.array([3.5, 0.2, 0.15])
    gaps = gaps_at(boundaries, *pose)
    for axis, nudge in enumerate(1e-6 * np.eye(3), 1):
        slopes = (gaps_at(boundaries, *(pose + nudge)) - gaps)[:, 0] / 1e-6
        assert slopes == pytest.approx(gaps[:, axis], abs=1e-4)


def test_a_cone_inside_the_lane_joins_the_boundary():
    route = Lane(row(2), row(-2), False).route
    boundaries = boundaries_of(route, np.array([[6.0, 1.2]]), np.array([Colour.ORANGE], np.uint8))
    expected = 1.2 - VEHICLE.body.width_m / 2 - CONE_RADIUS_M
    assert gaps_at(boundaries, 5.0, 0.0, 0.0)[1, 0] == pytest.approx(expected)


def test_the_speed_profile_meets_the_closed_forms():
    circle = speed_profile(CAR, np.full(100, 0.1), 0.5, True, np.full(100, np.inf), True)
    assert circle == pytest.approx(math.sqrt(10 * VEHICLE.grip_mps2), rel=0.02)
    caps = np.append(np.full(40, np.inf), 0.0)
    stopping = speed_profile(CAR, np.zeros(41), 0.5, False, caps, False)
    assert stopping[0] == pytest.approx(math.sqrt(2 * VEHICLE.grip_mps2 * 20), rel=0.02)
    starting = speed_profile(CAR, np.zeros(41), 0.5, False, caps[::-1].copy(), True)
    assert starting[4] == pytest.approx(
        math.sqrt(2 * (2 * 195 / 0.2525 / 300 - 0.21) * 2), rel=0.02
    )


@pytest.mark.parametrize("source", ["random:1", "competition:1", "competition:2"])
def test_the_racing_line_clears_every_cone_within_the_lock_and_beats_the_centre(source):
    track = load_track(source)
    line, body, lane = line_for(track, VEHICLE, {}), VEHICLE.body, track.lane
    corner = np.array([body.nose_m, body.width_m / 2])
    for point, heading, curvature, speed in zip(line.route.points, *line[1:], strict=True):
        slip = 0.08 * speed**2 * curvature / VEHICLE.grip_mps2
        local = Pose(*point, heading + slip).to_local(track.cones.positions)
        outside = lengths(local - np.clip(local, (-body.tail_m, -corner[1]), corner))
        assert (outside > track.cones.radii).all()
    assert np.abs(line.curvatures).max() < 1 / VEHICLE.turning_radius_m
    assert np.max(line.speeds**2 * np.abs(line.curvatures)) < VEHICLE.grip_mps2
    caps = np.full(len(lane.curvature), np.inf)
    centre = speed_profile(CAR, lane.curvature, lane.route.spacing, True, caps, True)
    assert line.seconds < np.sum(lane.route.spacing / centre)


def test_the_racing_line_is_the_same_in_utm_coordinates(tmp_path):
    seconds = []
    for x, y in ((0, 0), (5e5, 5e6)):
        rows = (cones + np.array([x, y]) for cones in stadium())
        path = eufs_file(tmp_path / f"{x}.csv", *rows, [f"car_start,{x},{y},0"])
        seconds.append(line_for(load_track(path), VEHICLE, {}).seconds)
    assert seconds[0] == pytest.approx(seconds[1], rel=2e-3)


def test_the_raceline_command_writes_a_table_and_a_picture(tmp_path):
    assert fsai("track", "raceline", "random:2", "-o", "line.csv", cwd=tmp_path).returncode == 0
    table = np.genfromtxt(tmp_path / "line.csv", delimiter=",", names=True)
    assert table.dtype.names == ("s", "x", "y", "heading", "curvature", "speed")
    assert table["s"][-1] == pytest.approx(load_track("random:2").length_m, rel=0.06)
    assert (tmp_path / "line.png").read_bytes().startswith(b"\x89PNG")


def centre_seen_among(*groups):
    positions = np.vstack([points for _, points in groups])
    colours = np.concatenate([np.full(len(points), kind, np.uint8) for kind, points in groups])
    corridor = Corridor(20.0)
    corridor.update(Pose(0.0, 0.0, 0.0), Landmarks(positions, colours, colours != Colour.UNKNOWN))
    return corridor.centre_line().points


BLUE, YELLOW = (Colour.BLUE, row(1.75)), (Colour.YELLOW, row(-1.75))


@pytest.mark.parametrize(
    "groups",
    [
        [BLUE],
        [YELLOW],
        [BLUE, (Colour.YELLOW, np.delete(row(-1.75), 3, axis=0))],
        [BLUE, YELLOW, (Colour.BLUE, row(2.6)), (Colour.YELLOW, row(6.1))],
        [BLUE, YELLOW, (Colour.UNKNOWN, np.array([[9.0, 4.0], [6.0, -3.5]]))],
        [
            (Colour.BLUE, np.vstack([row(1.75), [8, -1.75]])),
            (Colour.YELLOW, np.delete(row(-1.75), 3, 0)),
        ],
        [(Colour.UNKNOWN, row(1.75)), (Colour.UNKNOWN, row(-1.75))],
    ],
    ids=["left", "right", "missing", "beside", "false", "miscoloured", "colourless"],
)
def test_the_corridor_keeps_to_its_lane(groups):
    points = centre_seen_among(*groups)
    assert points[-1, 0] > 11
    assert np.abs(points[points[:, 0] < 12, 1]).max() < 0.3


def test_the_map_closes_the_loop_that_the_odometry_does_not():
    race = race_of(track=released_track(3), sensors__motion__gyro_bias_rad_per_s=0.006, seed=1)
    track, suite = race.track, SensorSuite(race)
    mapper = InertialMapper(VEHICLE, race.config.sensors)
    start, laps = World(race).car.state.pose, LapCounter(Pose(0.0, 0.0, 0.0), VEHICLE.body.nose_m)
    pose, turn = start, 0.0
    for tick in range(round(100 * (2 * track.length_m + 15) / 6)):
        target = track.lane.pose_at(track.lane.nearest_station(np.array(pose[:2])) + 2.5)
        turning = 20 * (6 * 2 * pose.to_local(np.array(target[:2]))[1] / 2.5**2 - turn)
        turn += turning / 100
        lever, steer = VEHICLE.cog_to_rear_m, math.atan(VEHICLE.wheelbase_m * turn / 6)
        felt = -lever * turn**2, 6 * turn + lever * turning
        motion, cones, _ = suite.step(CarState(tick, *pose, 6.0, 0.0, turn, *felt, steer))
        if cones and tick % 2 == 0:
            mapper.observe(observation_of(motion, cones, None, False, None))
            laps.update(mapper.odometry.pose)
        pose = pose.compose(Pose(0.06, 0.06 * turn / 200, turn / 100))
    errors = KDTree(track.cones.positions).query(start.to_parent(mapper.trusted_cones(3)[0]))[0]
    assert len(errors) == len(track.cones)
    assert np.sqrt(np.mean(errors**2)) < 0.15
    assert math.dist(start.compose(mapper.odometry.pose)[:2], pose[:2]) < 0.25
    assert math.dist(start.compose(motion.odometry.pose)[:2], pose[:2]) > 1
    assert laps.laps_done == 2


def test_one_false_cone_does_not_close_the_loop_but_three_that_agree_do():
    mapper, ticks = InertialMapper(VEHICLE, race_of().config.sensors), iter(range(0, 10_000, 10))
    cones, aside = np.array([[8.0, 2.0], [12.0, 2.0], [10.0, -2.0]]), np.array([0, 0.4])

    def see(points, speed=0.0, push=0.0):
        """With None for points, there is no new frame."""
        tick = next(ticks)
        if points is not None:
            colours, covariances = np.zeros(len(points), np.uint8), np.zeros((len(points), 2, 2))
            frames.append(DetectedCones(tick, points, colours, covariances))
        wheels = Wheels((speed * VEHICLE.rpm_per_mps,) * 4, (0,) * 4, 0.0)
        motion = Odometry(Pose(0.0, 0.0, 0.0), speed, 0.0, 0.0), Imu(push, 0.0, 0.0), wheels
        mapper.observe(Observation(tick / 100, frames[-1], NO_RAYS, *motion, False, None))
        return mapper.odometry.pose.y

    frames = []
    for _ in range(10):
        see(cones)
    for phase in np.linspace(0, math.tau, 201):  # 57 m out and back in 20 s, blind
        see(None, 9 * math.sin(phase), 9 * math.tau / 20 * math.cos(phase))
    assert see(cones[:1] + aside) == pytest.approx(0, abs=1e-6)
    assert see(cones - aside) == pytest.approx(0.4, abs=0.15)


def test_a_plan_goes_on_from_the_last_one_and_can_be_saved_on_the_way():
    track = load_track("competition:2")
    route, car = track.lane.route, vehicle_limits_of(VEHICLE, 1.0)
    sides = boundaries_of(route, track.cones.positions, track.cones.colours)
    last = plan_line(car, route, sides, 0.1)
    next(last)
    saved = pickle.loads(pickle.dumps(last))
    assert finish(saved).seconds == finish(last).seconds
    grips = np.where(np.arange(len(route.points)) < 100, 0.6, 0.97)
    anew, refined = (plan_line(car, route, sides, 0.15, grips, start) for start in (None, last))
    assert finish(refined).seconds == pytest.approx(finish(anew).seconds, rel=0.003)


def test_laps_are_counted_on_a_lane_that_bends_away_from_the_start():
    laps, radius = LapCounter(Pose(0.0, 0.0, 0.0), VEHICLE.body.nose_m), 6.0
    for turn in np.arange(0, 2.5 * 2 * np.pi, 0.02):
        pose = Pose(radius * np.sin(turn), radius * (1 - np.cos(turn)), turn)
        laps.lay_missed_line(pose)
        laps.update(pose)
    assert laps.laps_done == 2
