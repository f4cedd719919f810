"""The 3D lidar, against plain geometry and against real clouds' counts."""

import math
from itertools import pairwise

import numpy as np
import pytest
from scenes import EXACT_LIDAR, exact, on_track, track_named
from scipy.spatial.transform import Rotation

from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.sim.sensors.lidar3d import Lidar3d, sensor
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.scene.clutter import CLEAR_M, place_clutter
from fsai_sim.sim.sensors.scene.paints import Paint
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import distances_to_segments
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.parameters import load_vehicle
from fsai_sim.vehicle.state import CarState

DENSE = {"elevations_deg": np.linspace(-16, -3, 128).tolist(), "azimuth_step_deg": 0.05}
DENSE_AHEAD = DENSE | {"view_deg": 20}
BANDS_M = 2.5, 5, 10, 15, 20, 30
ALVERCA, ESTORIL = (7, 7, 5, 3, 2), (18, 10, 9, 5, 2)  # FSKITTI's median points on a cone


def ranges_of(cloud):
    return np.linalg.norm(cloud.points, axis=1)


def off_the_ground(cloud, above_m=0.001):
    """From a level lidar that is 1 m up: points over the origin, and their intensities."""
    points = cloud.points + np.array([0, 0, 1])
    return points[points[:, 2] > above_m], cloud.intensities[points[:, 2] > above_m]


def body_radius(z, height=0.325, foot=0.075, top=0.02):
    return foot + (top - foot) * z / height


def test_each_downward_ring_meets_the_ground_at_its_own_range():
    cloud = exact(Lidar3d).sweep(CarState(7, 3.0, -2.0, 0.8))
    assert cloud.tick == 7
    assert np.bincount(cloud.rings).tolist() == [1800] * 8
    assert ranges_of(cloud) == pytest.approx(1 / np.sin(np.radians(15 - 2.0 * cloud.rings)))
    assert [each.dtype for each in cloud[1:]] == [np.float32, np.float32, np.uint16, np.float32]


def test_rings_count_up_from_the_lowest_beam_in_whatever_order_they_are_listed():
    cloud = exact(Lidar3d, lidar3d={"elevations_deg": [-5, -30, -10]}).sweep(CarState())
    assert ranges_of(cloud)[cloud.rings == 0] == pytest.approx(2.0)


def test_nothing_is_reported_outside_its_ranges():
    ranges = ranges_of(exact(Lidar3d, lidar3d={"min_range_m": 5, "range_m": 15}).sweep(CarState()))
    assert (ranges.min(), ranges.max()) == pytest.approx(1 / np.sin(np.radians([11, 5])))


@pytest.mark.parametrize("view_deg", [360, 180])
def test_it_spins_clockwise_once_a_period_and_ends_at_the_tick(view_deg):
    cloud = exact(Lidar3d, lidar3d={"view_deg": view_deg}).sweep(CarState())
    ring = cloud.rings == 0
    x, y, _ = cloud.points[ring].T
    turned = np.degrees(np.unwrap(np.arctan2(y, x)))
    assert turned - turned[-1] == pytest.approx(-3600 * cloud.times[ring], abs=1e-3)
    assert (cloud.times[0], cloud.times[-1]) == pytest.approx((-(view_deg - 0.2) / 3600, 0))


@pytest.mark.parametrize(
    ("colour", "half_base", "body"),
    [(Colour.BLUE, 0.114, (0.325, 0.075, 0.02)), (Colour.BIG_ORANGE, 0.1425, (0.505, 0.1, 0.025))],
)
def test_points_lie_on_a_cone_of_the_rules_size(colour, half_base, body):
    points, _ = off_the_ground(
        exact(Lidar3d, [(5, 0, colour)], lidar3d=DENSE_AHEAD).sweep(CarState())
    )
    x, y, z = points.T
    assert z.max() == pytest.approx(body[0], abs=1e-4)
    assert (5 - x.min(), y.max()) == pytest.approx((half_base, half_base), abs=0.005)
    side = (z > 0.026) & (z < body[0] - 0.001)
    assert side.sum() > 500
    assert np.hypot(x - 5, y)[side] == pytest.approx(body_radius(z[side], *body), abs=1e-4)


def test_a_fallen_cone_lies_with_its_tip_on_the_ground():
    lidar = exact(Lidar3d, [(5, 0, Colour.BLUE)], fallen=math.pi / 2, lidar3d=DENSE_AHEAD)
    _, y, z = off_the_ground(lidar.sweep(CarState()))[0].T
    assert 0.2 < z.max() < 0.235
    assert 0.325 < np.ptp(y) < 0.36
    assert z[y > y.max() - 0.02].max() < 0.05


def test_a_cone_that_the_car_strikes_is_seen_where_it_ends_up():
    track = track_named("acceleration")
    cones = LiveCones(track.cones, load_vehicle().body)
    lidar = Lidar3d(load_sensors(lidar3d=EXACT_LIDAR | DENSE_AHEAD), track, cones, 0)
    cone = np.flatnonzero(cones.colours == Colour.BLUE)[5]
    home = cones.positions[cone].copy()
    cones.update(CarState(0, home[0] - 1, home[1], vx=3.0))

    def points_near(place):
        points, _ = off_the_ground(lidar.sweep(CarState(0, place[0], place[1] - 5, math.pi / 2)))
        return np.sum(np.hypot(points[:, 0] - 5, points[:, 1]) < 0.25)

    assert points_near(home) == 0 < points_near(cones.positions[cone])


def test_a_near_cone_hides_a_far_one():
    low = DENSE_AHEAD | {"mount": {"x_m": 0, "z_m": 0.1}, "elevations_deg": [0, 0.5]}
    near, far = (4, 0, Colour.BLUE), (8, 0, Colour.BLUE)
    for rows, seen_m in (([far], 8), ([near, far], 4), ([far, near], 4)):
        ranges = ranges_of(exact(Lidar3d, rows, lidar3d=low).sweep(CarState()))
        assert (ranges.min(), ranges.max()) == pytest.approx((seen_m, seen_m), abs=0.07)


@pytest.mark.parametrize(("colour", "ratio"), [(Colour.BLUE, 2.4), (Colour.YELLOW, 0.2)])
def test_the_stripe_shows_in_the_intensity(colour, ratio):
    cloud = exact(Lidar3d, [(5, 0, colour)], lidar3d=DENSE_AHEAD).sweep(CarState())
    points, intensities = off_the_ground(cloud)
    stripe, below = (intensities[abs(points[:, 2] - z) < 0.03].mean() for z in (0.17, 0.08))
    assert stripe / below == pytest.approx(ratio, rel=0.15)


@pytest.mark.parametrize("bearing", [0.0, 1.5, -2.0, math.pi])
def test_points_move_back_onto_the_cone_by_their_times(bearing):
    """The car's path is integrated here in small steps. A cone behind is on the sweep's seam."""
    car = CarState(0, 100.0, -50.0, 0.7, vx=15.0, vy=-1.0, yaw_rate=1.2)
    place = car.pose.to_parent(np.array([[2 + 7 * math.cos(bearing), 7 * math.sin(bearing)]]))[0]
    mounted = DENSE | {"azimuth_step_deg": 0.2, "mount": {"x_m": 2, "z_m": 1}}
    cloud = exact(Lidar3d, [(*place, Colour.BLUE)], lidar3d=mounted).sweep(car)
    on_side = abs(cloud.points[:, 2] + 1 - 0.17) < 0.14
    assert on_side.sum() > 30
    for (x, y, z), time in zip(cloud.points[on_side], cloud.times[on_side], strict=True):
        yaws = car.yaw + car.yaw_rate * time * (np.arange(100) + 0.5) / 100
        origin = complex(car.x, car.y) + complex(car.vx, car.vy) * time * np.exp(1j * yaws).mean()
        point = origin + complex(x + 2, y) * np.exp(1j * (car.yaw + car.yaw_rate * time))
        assert abs(point - complex(*place)) == pytest.approx(body_radius(z + 1), abs=1e-3)


def test_without_distortion_a_moving_car_sees_what_a_parked_one_does():
    lidar = exact(Lidar3d, [(6, 1, Colour.BLUE)], lidar3d={"motion_distortion": False})
    moving, parked = lidar.sweep(CarState(vx=20.0, yaw_rate=1.0)), lidar.sweep(CarState())
    assert np.array_equal(moving.points, parked.points)
    assert not moving.times.any()


@pytest.mark.parametrize(
    ("car", "axis", "dip_deg"), [(CarState(ax=-9.81), 0, 1.0), (CarState(ay=9.81), 1, -1.2)]
)
def test_it_dips_ahead_in_braking_and_on_the_outside_of_a_turn(car, axis, dip_deg):
    cloud = exact(Lidar3d).sweep(car)
    ring = cloud.points[cloud.rings == 0]
    towards = ring[np.argmin(np.where(ring[:, axis] > 0, abs(ring[:, 1 - axis]), np.inf))]
    assert np.linalg.norm(towards) == pytest.approx(1 / math.sin(math.radians(15 + dip_deg)))


def test_the_mount_takes_points_to_base_link():
    mount = {"x_m": 1, "y_m": -0.4, "z_m": 1.2, "roll_deg": 170, "pitch_deg": 9, "yaw_deg": 30}
    cloud = exact(Lidar3d, [(5, 1, Colour.BLUE)], lidar3d={"mount": mount}).sweep(CarState())
    turn = Rotation.from_euler("ZYX", [30, 9, 170], degrees=True)
    x, y, z = (turn.apply(cloud.points) + np.array([1, -0.4, 1.2])).T
    side = (z > 0.03) & (z < 0.32)
    assert side.sum() > 5
    assert np.hypot(x - 5, y - 1)[side] == pytest.approx(body_radius(z[side]), abs=1e-4)
    assert abs(z[np.hypot(x - 5, y - 1) > 0.2]).max() < 1e-4


def test_skipping_columns_loses_no_point(monkeypatch):
    lidar, track = on_track(Lidar3d, "random:1", lidar3d={"clutter_per_100_m": 40})
    car = CarState(0, *track.lane.pose_at(40), vx=30.0, vy=3.0, yaw_rate=-3.0, ax=-15.0, ay=15.0)
    skipping, cast = lidar.sweep(car), sensor.cast_at_solids
    monkeypatch.setattr(
        sensor, "cast_at_solids", lambda fans, beams, _, *rest: cast(fans, beams, math.inf, *rest)
    )
    assert np.array_equal(lidar.sweep(car).points, skipping.points)


def test_noise_is_as_set_and_far_grazing_returns_drop_out_more():
    faults = {"range_noise_m": 0.03, "dropout": 0.05, "elevations_deg": [-30, -3, -1]}
    cloud = exact(Lidar3d, lidar3d=faults).sweep(CarState())
    near, middle, far = 1 - np.bincount(cloud.rings) / 1800
    assert near == pytest.approx(0.05, abs=0.015)
    assert near < middle < 0.2 < far
    errors = ranges_of(cloud)[cloud.rings == 0] - 2
    assert (errors.mean(), errors.std()) == pytest.approx((0, 0.03), abs=0.002)


def test_a_second_echo_repeats_the_first_except_past_an_edge():
    wide = DENSE_AHEAD | {"beam_divergence_rad": 0.003}
    single, dual = (
        exact(Lidar3d, [(9, 0, Colour.BLUE)], lidar3d=wide | {"dual_return": dual}).sweep(
            CarState()
        )
        for dual in (False, True)
    )
    assert len(dual.points) == 2 * len(single.points)
    first, last = dual.points[::2], dual.points[1::2]
    split = (first != last).any(axis=1)
    assert 0 < split.mean() < 0.01
    assert np.hypot(first[split, 0] - 9, first[split, 1]).max() < 0.2
    assert last[split, 2] == pytest.approx(-1)


def test_a_sweep_depends_on_the_seed_and_the_tick_and_not_on_earlier_sweeps():
    (one, track), (same, _), (other, _) = (on_track(Lidar3d, "random:1", s) for s in (1, 1, 2))
    car = CarState(50, *track.lane.pose_at(30))
    first = one.sweep(car)
    same.sweep(CarState(40, *track.lane.pose_at(27)))
    assert not np.array_equal(one.sweep(car._replace(tick=60)).points[:99], first.points[:99])
    assert not np.array_equal(other.sweep(car).points[:99], first.points[:99])
    assert all(map(np.array_equal, same.sweep(car), first))


def median_points_on_a_cone(**settings):
    """Within 0.3 m of a cone in the front half, and 0.05 to 0.55 m above the ground."""
    chosen, rows = {"preset": "pandar40p", **settings}, []
    mount = load_sensors(lidar3d=chosen).lidar3d.mount.position
    for name in ("random:1", "competition:2"):
        lidar, track = on_track(Lidar3d, name, lidar3d=chosen)
        for tick, station in enumerate(np.linspace(0, track.length_m, 60, endpoint=False)):
            car = CarState(tick, *track.lane.pose_at(station))
            points = lidar.sweep(car).points
            points = points[abs(points[:, 2] + mount[2] - 0.3) < 0.25, :2]
            cones = car.pose.to_local(track.cones.positions) - mount[:2]
            cones = cones[(cones[:, 0] > 0) & (np.hypot(*cones.T) < BANDS_M[-1])]
            counts = np.sum(np.linalg.norm(cones[:, None] - points, axis=2) < 0.3, axis=1)
            rows += zip(np.hypot(*cones.T), counts, strict=True)
    ranges, counts = np.transpose(rows)
    return [np.median(counts[(low <= ranges) & (ranges < high)]) for low, high in pairwise(BANDS_M)]


def test_the_pandar_puts_as_many_points_on_a_cone_as_the_real_one():
    assert median_points_on_a_cone() == pytest.approx(ALVERCA, rel=0.3)


def test_in_dual_return_it_does_too_out_to_20_m():
    medians = median_points_on_a_cone(dual_return=True)
    assert medians[:-1] == pytest.approx(ESTORIL[:-1], rel=0.3)
    assert medians[-1] == pytest.approx(ESTORIL[-1], abs=1)


@pytest.mark.parametrize("name", ["random:1", "competition:2", "skidpad", "acceleration"])
def test_clutter_of_every_kind_stays_clear_of_the_lane_and_the_cones(name):
    track = track_named(name)
    clutter = place_clutter(track, 100, np.random.default_rng(0))
    assert len(clutter) == round(track.lane.length_m)
    assert set(clutter["paint"]) == set(Paint) - set(Colour)
    places = np.column_stack([clutter["x"], clutter["y"]])[:, None]
    least = np.hypot(clutter["half_length"], clutter["half_width"])[:, None] + CLEAR_M
    route = track.lane.route
    for share in np.linspace(0, 1, 5):
        line = route.left + share * (route.right - route.left)
        line = np.vstack([line, line[:1]]) if route.closed else line
        assert np.all(distances_to_segments(places, line[:-1], line[1:]) > least)
    assert np.all(np.linalg.norm(places - track.cones.positions, axis=2) > least)


def test_only_clutter_stands_taller_than_a_cone():
    def tall_points(per_100_m):
        lidar, track = on_track(Lidar3d, "random:1", lidar3d={"clutter_per_100_m": per_100_m})
        return np.sum(lidar.sweep(CarState(0, *track.start)).points[:, 2] + 0.35 > 0.6)

    assert tall_points(0) == 0 < tall_points(10)


def test_naming_a_lidar_turns_it_on():
    lidar = load_sensors(lidar3d="pandar40p").lidar3d
    assert (lidar.enabled, len(set(lidar.elevations_deg))) == (True, 40)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"azimuth_step_deg": 0.02, "dual_return": True}, "576000 points a sweep is more than"),
        ({"elevations_deg": [0] * 129}, "elevations_deg.* <= 128"),
        ({"elevations_deg": []}, "elevations_deg.* >= 1"),
        ({"view_deg": 1, "azimuth_step_deg": 5}, "azimuth_step_deg must not be more than view_deg"),
        ({"min_range_m": 5, "range_m": 4}, "min_range_m must be less than range_m"),
        ({"mount": {"z_m": 0}}, "mount.z_m must be at least 0.05 m"),
        ({"dropout": math.nan}, "dropout"),
        ("vlp61", "pandar40p"),
    ],
)
def test_a_set_up_past_a_limit_gets_a_one_line_cause(settings, cause):
    with pytest.raises(InputError, match=rf"^sensors\.lidar3d.*{cause}.*\Z"):
        load_sensors(lidar3d=settings)
