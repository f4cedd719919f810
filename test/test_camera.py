"""The camera, against plain geometry and against the lidar."""

import math
from itertools import groupby

import numpy as np
import pytest
from scenes import EXACT_CAMERA, EXACT_LIDAR, exact, on_track

from fsai_sim.inputs.pinhole import project
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.sim.sensors.camera import Camera
from fsai_sim.sim.sensors.lidar3d import Lidar3d
from fsai_sim.support.errors import InputError
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.state import CarState

FOCAL, MIDDLE_COLUMN, MIDDLE_ROW = 320, 319.5, 179.5
LOW = {"mount": {"x_m": 0, "z_m": 0.1, "pitch_deg": 0}}
INKS = {
    "blue": (20, 70, 200),
    "yellow": (250, 210, 20),
    "orange": (250, 105, 20),
    "white": (255, 255, 255),
}


def ink_of(pixel):
    if pixel.max() < 40:
        return "black"
    return max(INKS, key=lambda name: np.dot(INKS[name], pixel) / np.linalg.norm(INKS[name]))


def test_the_ground_has_a_pinholes_depths_and_the_sky_has_none():
    frame, boxes = exact(Camera).capture(CarState(9, 5.0, 6.0, 2.0))
    assert (frame.tick, boxes.tick, boxes.corners.shape) == (9, 9, (0, 4))
    assert (frame.colour.shape, frame.colour.dtype) == ((360, 640, 3), np.uint8)
    assert np.allclose(frame.intrinsics, [[320, 0, 319.5], [0, 320, 179.5], [0, 0, 1]])
    within_20_m = np.arange(196, 360)
    assert np.allclose(frame.depth[196:], FOCAL / (within_20_m[:, None] - MIDDLE_ROW), rtol=1e-5)
    assert np.isposinf(frame.depth[:196]).all()
    assert np.all(frame.colour[:180, :, 2] > frame.colour[:180, :, 0])


@pytest.mark.parametrize(
    ("colour", "half_base", "height", "top"),
    [(Colour.YELLOW, 0.114, 0.325, 0.02), (Colour.BIG_ORANGE, 0.1425, 0.505, 0.025)],
)
def test_a_cones_box_is_where_arithmetic_puts_it(colour, half_base, height, top):
    car = CarState(0, 10.0, 20.0, math.pi / 2)  # so the cone is 3 m ahead and 1 m to the left
    _, boxes = exact(Camera, [(9, 23, colour)]).capture(car)
    edges = (
        320 - FOCAL * (1 + half_base) / (3 - half_base),
        180 + FOCAL * (1 - height) / (3 + top),
        320 - FOCAL * (1 - half_base) / (3 + half_base),
        180 + FOCAL / (3 - half_base),
    )
    assert boxes.corners[0] == pytest.approx(edges, abs=1)
    assert boxes.colours.tolist() == [colour]


def test_a_cones_depth_is_that_of_its_near_side():
    odd = LOW | {"width": 641, "height": 361}  # so that a pixel lies on the axis
    frame, _ = exact(Camera, [(4, 0, Colour.BLUE)], camera=odd).capture(CarState())
    assert frame.depth[180, 320] == pytest.approx(4 - (0.075 - 0.055 * 0.1 / 0.325), abs=1e-5)


@pytest.mark.parametrize(
    ("colour", "bands"),
    [
        (Colour.BLUE, "blue white blue"),
        (Colour.YELLOW, "yellow black yellow"),
        (Colour.ORANGE, "orange white orange"),
        (Colour.BIG_ORANGE, "orange white orange white orange"),
    ],
)
def test_cones_have_the_rules_stripes(colour, bands):
    frame, boxes = exact(Camera, [(2, 0, colour)], camera=LOW).capture(CarState())
    _, top, _, bottom = boxes.corners[0].astype(int)
    assert [ink for ink, _ in groupby(map(ink_of, frame.colour[top:bottom, 320]))] == bands.split()


def test_a_fallen_cone_is_wider_than_it_is_tall():
    camera = exact(Camera, [(3, 0, Colour.BLUE)], fallen=math.pi / 2, camera=LOW)
    left, top, right, bottom = camera.capture(CarState())[1].corners[0] * 3 / FOCAL
    assert (right - left, bottom - top) == pytest.approx((0.34, 0.23), abs=0.02)


def test_boxes_hold_only_what_shows():
    near, hidden = (2, 0, Colour.BIG_ORANGE), (9, 0, Colour.BLUE)
    behind, at_edge, peeping = (
        (-3, 0, Colour.BLUE),
        (3, -3, Colour.ORANGE),
        (4, 0.17, Colour.YELLOW),
    )
    _, boxes = exact(Camera, [hidden, near, behind, at_edge, peeping], camera=LOW).capture(
        CarState()
    )
    assert boxes.colours.tolist() == [Colour.BIG_ORANGE, Colour.ORANGE, Colour.YELLOW]
    assert boxes.corners[1, 2] == 640
    alone = exact(Camera, [peeping], camera=LOW).capture(CarState())[1].corners[0]
    assert boxes.corners[2, 0] == alone[0]
    assert boxes.corners[2, 2] < alone[2] - 3


def test_a_cone_that_reaches_behind_the_camera_is_drawn_to_the_images_edge():
    beside = LOW | {"view_deg": 150}
    _, boxes = exact(Camera, [(0.05, 0.25, Colour.BLUE)], camera=beside).capture(CarState())
    left, _, right, _ = boxes.corners[0]
    focal = 320 / math.tan(math.radians(75))
    assert (left, right) == pytest.approx((0, 320 - focal * (0.25 - 0.114) / 0.164), abs=1.5)


def test_the_view_dips_in_braking_and_leans_out_of_a_turn():
    camera = exact(Camera)
    below = math.atan((300 - MIDDLE_ROW) / FOCAL)
    depth = camera.capture(CarState(ax=-9.81))[0].depth[300]
    assert depth == pytest.approx(math.cos(below) / math.sin(below + math.radians(1)), rel=1e-5)
    depth = camera.capture(CarState(ay=9.81))[0].depth[300]
    roll, rightwards = math.radians(1.2), np.arange(640) - MIDDLE_COLUMN
    fall = (300 - MIDDLE_ROW) * math.cos(roll) + rightwards * math.sin(roll)
    assert depth == pytest.approx(FOCAL / fall, rel=1e-5)


@pytest.mark.parametrize("origin_m", [0.0, -5e6])
def test_the_grounds_texture_is_fixed_to_the_track(origin_m):
    """Looking straight down from 1 m, 0.1 m of travel is 32 rows."""
    camera = exact(Camera, camera={"mount": {"z_m": 1, "pitch_deg": 90}})
    before, after = (camera.capture(CarState(0, origin_m + x))[0].colour for x in (0.0, 0.1))
    assert np.mean(after[32:] == before[:-32]) > 0.9
    assert np.mean(after == before) < 0.2


def test_project_agrees_with_arithmetic_and_marks_what_is_behind():
    camera = load_sensors(camera=EXACT_CAMERA).camera
    pixels, depths = project(camera, np.array([[4.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 1.0, 1.0]]))
    assert pixels[0] == pytest.approx((MIDDLE_COLUMN - 80, MIDDLE_ROW + 80))
    assert depths == pytest.approx([4, -1, 0])
    assert np.isnan(pixels[1:]).all()
    assert project(camera, np.empty((0, 3)))[0].shape == (0, 2)


def test_the_lidars_points_project_onto_pixels_of_the_same_depth_clutter_included():
    mount = {"x_m": 1, "y_m": 0.3, "z_m": 0.9, "roll_deg": 8, "pitch_deg": 4, "yaw_deg": -20}
    settings = {
        "lidar3d": EXACT_LIDAR | {"mount": mount, "clutter_per_100_m": 200},
        "camera": EXACT_CAMERA | {"mount": mount},
    }
    (lidar, track), (camera, _) = (on_track(s, "random:1", **settings) for s in (Lidar3d, Camera))
    car, chosen = CarState(0, *track.start), load_sensors(**settings).camera
    points = chosen.mount.rotation.apply(lidar.sweep(car).points) + chosen.mount.position
    pixels, depths = project(chosen, points)
    inside = np.all((pixels >= 0) & (pixels <= (639, 359)), axis=1) & (depths < 18)
    columns, rows = np.rint(pixels[inside]).astype(int).T
    agrees = abs(camera.capture(car)[0].depth[rows, columns] / depths[inside] - 1) < 0.04
    tall = points[inside, 2] > 0.55
    assert tall.sum() > 50
    assert min(agrees.mean(), agrees[tall].mean()) > 0.9


def test_noise_is_as_set_and_grows_with_the_square_of_the_depth():
    noisy = {"pixel_noise": 4, "depth_noise_per_m": 0.002}
    clean, frame = (exact(Camera, camera=each).capture(CarState())[0] for each in ({}, noisy))
    errors = frame.colour.astype(int) - clean.colour
    assert (errors.mean(), errors.std()) == pytest.approx((0, 4), abs=0.1)
    for row in (210, 340):
        depth = clean.depth[row, 0]
        assert np.std(frame.depth[row]) == pytest.approx(0.002 * depth**2, rel=0.15)


def test_the_most_noise_gives_no_impossible_depth():
    frame, _ = exact(Camera, camera={"depth_noise_per_m": 1}).capture(CarState())
    assert np.all(np.isposinf(frame.depth) | ((frame.depth > 0) & (frame.depth <= 20)))


def test_a_frame_depends_on_the_seed_and_the_tick_and_not_on_earlier_frames():
    (one, track), (same, _), (other, _) = (on_track(Camera, "random:1", s) for s in (1, 1, 2))
    car = CarState(50, *track.lane.pose_at(30))
    frame, boxes = one.capture(car)
    same.capture(CarState(40, *track.lane.pose_at(27)))
    assert not np.array_equal(one.capture(car._replace(tick=57))[0].colour, frame.colour)
    assert not np.array_equal(other.capture(car)[0].colour, frame.colour)
    again, boxes_again = same.capture(car)
    assert all(map(np.array_equal, (*again, *boxes_again), (*frame, *boxes)))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"width": 3840, "height": 2160}, "3840 x 2160 is more than 2073600 pixels"),
        ({"width": 8}, "width.* >= 16"),
        ({"view_deg": 180}, "view_deg.* <= 150"),
        ({"mount": {"z_m": 0}}, "mount.z_m must be at least 0.05 m"),
    ],
)
def test_a_set_up_past_a_limit_gets_a_one_line_cause(settings, cause):
    with pytest.raises(InputError, match=rf"^sensors\.camera.*{cause}.*\Z"):
        load_sensors(camera=settings)
