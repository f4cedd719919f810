"""The lidar detector: on real clouds, on simulated ones, and in a race."""

from types import SimpleNamespace

import numpy as np
import pytest
import real_clouds
from scenes import EXACT_CAMERA, EXACT_LIDAR, exact, on_track
from scipy.spatial.distance import cdist

from fsai_sim.inputs.optional_readings import PointCloud
from fsai_sim.inputs.readings import Odometry
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.sim.sensors.camera import Camera
from fsai_sim.sim.sensors.lidar3d import Lidar3d
from fsai_sim.stack.detection.cloud_cones import find_cones
from fsai_sim.stack.detection.colours import GRASS, colours_in
from fsai_sim.stack.detection.ground import heights_above_ground
from fsai_sim.stack.detection.lidar import LidarDetector
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.parameters import load_vehicle
from fsai_sim.vehicle.state import CarState
from helpers import is_clean, needs_shared, race_of, reference_results, result_of

needs_clouds = pytest.mark.skipif(
    not real_clouds.FOLDER.is_dir(), reason="../shared/lidar is absent"
)
AT_REST = CarState(0, 0.0, 0.0, 0.0)
DENSE = {"elevations_deg": np.arange(-20, 3, 0.4).tolist(), "view_deg": 180}
ROWS = [
    (4, 1.5, Colour.BLUE),
    (5, -1.5, Colour.YELLOW),
    (7, 4, Colour.ORANGE),
    (9, -4, Colour.BIG_ORANGE),
    (12, 1.5, Colour.BLUE),
    (14, -1.5, Colour.YELLOW),
]
PLACES, COLOURS = np.array(ROWS)[:, :2], [row[2] for row in ROWS]


def cloud_of(rows):
    return exact(Lidar3d, rows, lidar3d=DENSE).sweep(AT_REST).points


def with_box(points, low, high):
    """The cloud, had a box with these corners stopped its beams."""
    with np.errstate(divide="ignore"):
        ends = np.array([low, high])[:, None] / points
    entry, leave = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
    is_hit = (entry > 0) & (entry < np.minimum(leave, 1))
    assert is_hit.any()
    return points * np.where(is_hit, entry, 1)[:, None]


def detector_for(**sensors):
    detector = LidarDetector()
    detector.reset(SimpleNamespace(sensors=load_sensors(**sensors), vehicle=load_vehicle()))
    return detector


@needs_clouds
@pytest.mark.parametrize("condition", real_clouds.CONDITIONS)
def test_real_cones_are_found(condition):
    recall, precision = real_clouds.score(condition, repeats=2)
    assert recall >= 0.97
    assert precision >= 0.92


@needs_clouds
@pytest.mark.parametrize(
    ("condition", "least"), [(real_clouds.among_clutter, 0.8), (real_clouds.beside_grass, 0.92)]
)
def test_low_clutter_costs_no_real_cone_and_adds_few(condition, least):
    recall, precision = real_clouds.score(condition)
    assert recall >= 0.99
    assert precision >= least


@needs_clouds
def test_the_cars_own_front_wheels_are_not_cones():
    for points, _ in real_clouds.labelled_clouds():
        gaps = cdist(find_cones(points).feet[:, :2], [(1.85, 0.7), (1.85, -0.6)])
        assert gaps.min() > 0.2


@needs_clouds
def test_the_order_of_the_points_and_their_doubling_change_no_scored_cone():
    rng = np.random.default_rng(0)
    for points, _ in real_clouds.labelled_clouds():
        plain, mixed = (
            feet[real_clouds.is_scored(feet)]
            for feet in (find_cones(each).feet for each in (points, rng.permutation([*points] * 2)))
        )
        assert cdist(plain, mixed).min(axis=1).max() < 0.1
        assert len(mixed) == len(plain)


def test_each_cone_is_found_at_its_axis_nearest_first():
    points = cloud_of(ROWS)
    found = find_cones(points)
    assert found.feet[:, :2] == pytest.approx(PLACES, abs=0.04)
    assert found.feet[:, 2] == pytest.approx(-1, abs=0.02)
    assert found.heights == pytest.approx([0.3, 0.3, 0.3, 0.47, 0.28, 0.28], abs=0.06)
    assert points[found.members, :2] == pytest.approx(PLACES, abs=0.15)
    assert len(find_cones(points, range_m=10).feet) == 4


def test_two_big_cones_side_by_side_stay_two():
    rows = [(8, 2, Colour.BIG_ORANGE), (8, 2.45, Colour.BIG_ORANGE)]
    assert find_cones(cloud_of(rows)).feet[:, 1] == pytest.approx([2, 2.45], abs=0.04)


def test_a_fallen_cone_is_found():
    points = exact(Lidar3d, ROWS[:1], fallen=1.5, lidar3d=DENSE).sweep(AT_REST).points
    assert find_cones(points).feet[:, :2] == pytest.approx(PLACES[:1], abs=0.2)


@pytest.mark.parametrize(
    ("low", "high"),
    [
        pytest.param((6, -1.05, -1), (6.1, -0.95, 0.4), id="post"),
        pytest.param((6, -4, -1), (6.3, -1, -0.1), id="wall"),
        pytest.param((6, -1.6, -1), (6.6, -1, -0.6), id="tyres"),
        pytest.param((6, -1.25, -1), (6.2, -1, -0.87), id="stone"),
        pytest.param((6, -1.1, -1), (6.1, -1, -0.82), id="upright stone, too short"),
        pytest.param((6, -1.3, -1), (6.1, -1, -0.68), id="box of a cone's height, too wide"),
        pytest.param((3, 1.9, -1), (12, 2.2, -0.88), id="kerb beside the cone"),
        pytest.param((3.8, -3, 0.6), (4.2, 3, 0.9), id="gantry over the cone"),
    ],
)
def test_other_things_are_not_cones_and_hide_none(low, high):
    points = np.vstack([cloud_of(ROWS[:1]), [(8, y, 1.5) for y in np.arange(-5, 5, 0.03)]])
    found = find_cones(with_box(points, low, high))
    assert found.feet[:, :2] == pytest.approx(PLACES[:1], abs=0.04)


def test_a_few_points_are_a_cone_on_asphalt_and_at_its_edge_but_not_on_a_verge():
    x, y = np.mgrid[2:14:0.15, -6:6:0.15].reshape(2, -1)
    bumps = np.random.default_rng(0).choice([-0.04, 0.04], len(x)) * (y > 2)
    places = [(8, -2), (8, 1.7), (8, 4.5)]
    is_lit = np.all([(x < u) | (np.abs(y / x - v / u) > 0.02) for u, v in places], axis=0)
    cones = [(*place, z) for place in places for z in (-0.9, -0.8, -0.7)]
    found = find_cones(np.vstack([np.column_stack([x, y, bumps - 1])[is_lit], cones]))
    assert sorted(found.feet[:, 1]) == pytest.approx([-2, 1.7], abs=0.03)


def test_spray_of_a_cones_shape_is_told_by_the_beams_that_pass_through():
    points = cloud_of(ROWS[:1])
    cone = points[points[:, 2] > -0.95]
    assert len(find_cones(np.vstack([cloud_of([]), cone[::8]])).feet) == 0


def test_the_ground_is_followed_up_a_cambered_slope():
    x, y = np.random.default_rng(0).uniform(-15, 15, (2, 8000))
    points = np.column_stack([x, y, 0.15 * x - 0.002 * y * y + 0.03 * np.sin(x / 2) - 1])
    points[:20, 2] += 0.25
    heights = heights_above_ground(points)
    assert heights[:20] == pytest.approx(0.25, abs=0.03)
    assert np.abs(heights[20:]).max() < 0.05


@pytest.mark.parametrize(
    "points",
    [
        np.zeros((0, 3)),
        np.zeros((50, 3)),
        np.full((50, 3), np.nan),
        np.full((50, 3), 1e300),
        np.array([(5.0, 0, -1)]),
        np.linspace((1, 0, -1), (20, 0, -1), 50),
        np.array([(5.0, y, z) for y in range(-5, 5) for z in range(-1, 4)]),
    ],
)
def test_a_cloud_without_ground_has_no_cones(points):
    assert find_cones(points).feet.shape == (0, 3)


def test_any_points_give_finite_cones_within_range():
    rng = np.random.default_rng(0)
    for _ in range(150):
        points = rng.normal(size=(int(10 ** rng.uniform(0, 3)), 3)) * 10 ** rng.uniform(-2, 1.5, 3)
        feet = find_cones(points).feet
        assert np.all(np.hypot(feet[:, 0], feet[:, 1]) <= 25)
        assert np.isfinite(feet).all()


@pytest.mark.parametrize("preset", ["vlp16", "pandar40p"])
def test_each_preset_finds_the_cones_among_clutter(preset):
    settings = {"preset": preset, "mount": {"z_m": 0.35}, "clutter_per_100_m": 30}
    lidar, track = on_track(Lidar3d, "acceleration", lidar3d=settings)
    found, right = [], []
    for x in np.arange(0, 60, 2.3):
        mount = load_sensors(lidar3d=settings).lidar3d.mount.position[:2]
        cones = track.cones.positions - mount - (x, 0)
        feet = find_cones(lidar.sweep(CarState(0, x, 0.0, 0.0)).points).feet[:, :2]
        matches = cdist(feet, cones) < 0.2
        found.extend(matches.any(axis=0)[np.hypot(*cones.T) < 8])
        right.extend(matches.any(axis=1))
    assert np.mean(found) > 0.95
    assert np.mean(right) > 0.92


@pytest.mark.parametrize("brightness", [1.0, 0.4])
def test_the_camera_gives_each_cone_its_colour_in_sun_or_shade(brightness):
    frame, _ = exact(Camera, ROWS).capture(AT_REST)
    frame = frame._replace(colour=(frame.colour * brightness).astype(np.uint8))
    camera = load_sensors(camera=EXACT_CAMERA).camera
    assert colours_in(frame, camera, np.pad(PLACES, ((0, 0), (0, 1)))).tolist() == COLOURS


def test_a_cone_takes_no_colour_from_one_in_front_or_from_outside_the_image():
    rows = [(4, 0, Colour.BIG_ORANGE), (6, 0, Colour.BLUE), (1, 5, Colour.BLUE)]
    frame, _ = exact(Camera, rows).capture(AT_REST)
    feet = np.array([(4, 0, 0), (6, 0, 0), (1, 5, 0), (-3, 0, 0)], float)
    big, partly_hidden, *unseen = colours_in(frame, load_sensors(camera=EXACT_CAMERA).camera, feet)
    assert (big, partly_hidden, unseen) == (Colour.BIG_ORANGE, Colour.BLUE, [Colour.UNKNOWN] * 2)


def test_what_is_green_is_grass():
    frame, _ = exact(Camera, ROWS[:1]).capture(AT_REST)
    frame = frame._replace(colour=np.broadcast_to(np.uint8([75, 115, 50]), frame.colour.shape))
    camera = load_sensors(camera=EXACT_CAMERA).camera
    assert colours_in(frame, camera, np.array([(4, 1.5, 0)])).tolist() == [GRASS]


@pytest.mark.parametrize("has_camera", [True, False])
def test_at_speed_the_stage_reports_each_cone_in_base_link_at_the_sweeps_end(has_camera):
    """The sweep takes 1.5 m of road, the image is 0.6 m older, and the lidar is askew."""
    mount = {"x_m": 1, "y_m": 0.2, "z_m": 0.8, "pitch_deg": 3, "yaw_deg": 40}
    lidar3d = DENSE | {"view_deg": 360, "azimuth_step_deg": 0.3, "mount": mount}
    cloud = exact(Lidar3d, ROWS, lidar3d=lidar3d).sweep(CarState(20, 0.0, 0.0, 0.0, vx=15.0))
    frame, _ = exact(Camera, ROWS).capture(CarState(16, -0.6, 0.0, 0.0, vx=15.0))
    detector = detector_for(lidar3d=EXACT_LIDAR | lidar3d, camera=EXACT_CAMERA)
    answers = [
        detector.step(
            SimpleNamespace(
                time_s=tick / 100,
                odometry=Odometry(Pose(0.15 * tick, 0.0, 0.0), 15.0, 0.0, 0.0),
                cloud=cloud if tick >= 20 else None,
                camera=frame if has_camera and tick >= 16 else None,
            )
        )
        for tick in range(0, 26, 2)
    ]
    (cones,) = (answer for answer in answers if answer is not None)
    assert cones.tick == 20
    assert cones.positions == pytest.approx(PLACES, abs=0.05)
    assert cones.colours.tolist() == (COLOURS if has_camera else [Colour.UNKNOWN] * len(ROWS))
    assert np.all(np.linalg.eigvalsh(cones.covariances) > 0)


@pytest.mark.parametrize("height_m", [1.0, 0.05], ids=["stated", "unknown height"])
def test_on_a_teams_bare_points_the_stage_leaves_out_the_cars_own_wheels(height_m):
    car = load_vehicle()
    wheels = [(car.wheelbase_m + 0.1, side * car.wheel_track_m / 2, 0) for side in (-1, 1)]
    beside = (car.wheelbase_m + 1.5, 1.2, 0)
    mount = {"x_m": -1, "z_m": 1}
    steep = DENSE | {"elevations_deg": np.arange(-30, 3, 0.4).tolist(), "mount": mount}
    points = exact(Lidar3d, [*wheels, beside], lidar3d=steep).sweep(AT_REST).points
    assert len(find_cones(points).feet) == 3
    zeros = np.zeros(len(points), np.float32)
    cloud = PointCloud(0, points, zeros, zeros.astype(np.uint16), zeros)
    moving = Odometry(Pose(0.0, 0.0, 0.0), 10.0, 0.0, 0.0)
    cones = detector_for(lidar3d={"mount": mount | {"z_m": height_m}}).step(
        SimpleNamespace(time_s=0.0, odometry=moving, cloud=cloud, camera=None)
    )
    assert cones.positions == pytest.approx(np.array([beside[:2]]), abs=0.04)


def test_the_stage_s_range_and_view_count_from_the_stated_mount():
    points = cloud_of(ROWS)
    zeros = np.zeros(len(points), np.float32)
    cloud = PointCloud(0, points, zeros, zeros.astype(np.uint16), zeros)
    standing = Odometry(Pose(0.0, 0.0, 0.0), 0.0, 0.0, 0.0)
    view = {"range_m": 8.5, "view_deg": 140, "mount": {"x_m": 4.6}}
    cones = detector_for(cones=view, lidar3d=EXACT_LIDAR).step(
        SimpleNamespace(time_s=0.0, odometry=standing, cloud=cloud, camera=None)
    )
    assert cones.positions == pytest.approx(PLACES[2:5], abs=0.1)


def test_the_detector_turns_on_its_sensors_and_needs_the_lidar():
    sensors = race_of(detector="lidar").config.sensors
    assert (sensors.lidar3d.enabled, sensors.camera.enabled) == (True, True)
    with pytest.raises(InputError, match=r"sensors\.lidar3d\.enabled is false"):
        race_of(detector="lidar", sensors__lidar3d__enabled=False)


def test_mpc_races_on_points_and_pixels(oval):
    blind = {"sensors__cones__miss_rate": 1}  # the simulator's own detections
    result = result_of(track=oval, controller="mpc", detector="lidar", **blind)
    scores = result.scores.detector
    assert is_clean(result)
    assert min(scores.precision, scores.colour_accuracy) > 0.95
    assert scores.position_rms_m < 0.05


def test_mpc_races_without_a_camera(oval):
    settings = {"controller": "mpc", "detector": "lidar", "sensors__camera__enabled": False}
    result = result_of(track=oval, **settings)
    assert is_clean(result)
    assert result.scores.detector.colour_accuracy is None


@pytest.mark.slow
@needs_shared
def test_mpc_finishes_the_reference_circuits_on_points_and_pixels():
    results, _ = reference_results(controller="mpc", detector="lidar")
    assert [name for name, result in results.items() if result.status != "finished"] == []
