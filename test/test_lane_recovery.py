"""Kinds of disorder, on cones whose true lane is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.track.build import build_track
from fsai_sim.track.cones import Colour, ConeMap, Cones
from fsai_sim.track.rules import TrackRules, broken_rules
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import eufs_file, stadium

VEHICLE = load_vehicle()
seeds = st.integers(0, 10_000)
UTM = Pose(500_000.0, 5_000_000.0, 2.1)


def build(blue, yellow, *others, start=None, frame=UTM):
    groups = [(Colour.BLUE, blue), (Colour.YELLOW, yellow), *others]
    cones = Cones.from_groups(*((colour, frame.to_parent(points)) for colour, points in groups))
    order = np.random.default_rng(0).permutation(len(cones))
    shuffled = Cones(cones.positions[order], cones.colours[order])
    return build_track("test", ConeMap(shuffled, start and frame.compose(start)), VEHICLE)


def assert_same_lap(track, truth, tolerance_m=0.8):
    assert track.lane.closed
    assert track.lane.length_m == pytest.approx(truth.lane.length_m, rel=0.02)
    points = UTM.to_local(track.lane.route.points)
    nearest = truth.lane.nearest_points(points)
    assert lengths(points - truth.lane.route.points[nearest]).max() < tolerance_m
    assert np.median(np.diff(nearest)) > 0


def rows_of(seed):
    truth = load_track("random", seed=seed)
    return (
        truth,
        truth.cones.of(Colour.BLUE),
        truth.cones.of(Colour.YELLOW),
        np.random.default_rng(seed),
    )


@given(seeds)
def test_missing_doubled_and_uneven_cones(seed):
    truth, blue, yellow, rng = rows_of(seed)
    blue, yellow = (row[rng.random(len(row)) > 0.1] for row in (blue, yellow))
    blue, yellow = (row + rng.normal(0, 0.08, row.shape) for row in (blue, yellow))
    track = build(np.vstack([blue, blue[:7] + 0.02]), yellow)
    assert_same_lap(track, truth, tolerance_m=1.5)
    assert "merged 7 duplicate cones" in track.warnings


@given(seeds)
def test_stray_objects_and_cones_off_the_lane(seed):
    truth, blue, yellow, rng = rows_of(seed)
    litter = rng.uniform(blue.min(axis=0) - 20, blue.max(axis=0) + 20, (60, 2))
    litter = litter[
        lengths(litter - truth.lane.route.points[truth.lane.nearest_points(litter)]) > 5
    ]
    track = build(
        np.vstack([blue, litter[:3]]), np.vstack([yellow, litter[3:6]]), (Colour.ORANGE, litter[6:])
    )
    assert_same_lap(track, truth)
    assert len(track.cones.of(Colour.ORANGE)) >= len(litter[6:]) - 1  # two may fall on one spot


@given(seeds)
def test_a_cone_of_the_wrong_colour(seed):
    truth, blue, yellow, rng = rows_of(seed)
    wrong = rng.integers(5, len(blue) - 5)
    track = build(np.delete(blue, wrong, axis=0), np.vstack([yellow, blue[wrong]]))
    assert_same_lap(track, truth)
    assert "no part of the lane" in track.warnings[0]


@given(seeds, st.sampled_from([(2, 0), (0, 2), (2, 2)]))
def test_a_gap_at_the_start_line(seed, missing):
    truth, blue, yellow, _ = rows_of(seed)
    assert_same_lap(build(blue[missing[0] :], yellow[missing[1] :]), truth)


@pytest.mark.parametrize("gap_m", [0, 5, 9, 13])
def test_lanes_that_nearly_touch_and_share_a_gap(gap_m):
    blue, yellow = stadium(straight=60, radius=2.0, gap=2)
    blue = blue[np.abs(blue[:, 0]) > gap_m / 2]
    track = build(blue, yellow)
    assert track.lane.closed
    assert track.lane.length_m == pytest.approx(120 + 4 * np.pi, rel=0.03)


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_without_a_start_the_car_stands_on_the_lane_before_the_line(count):
    big = np.array([(6, 1.9), (6, -1.9), (6.3, 1.9), (6.3, -1.9), (6.6, 2.0)])[:count]
    track = build(*stadium(), (Colour.BIG_ORANGE, big))
    assert track.start[:2] == pytest.approx(track.lane.pose_at(track.start_station)[:2], abs=1e-6)
    front_m = VEHICLE.wheelbase_m if count else VEHICLE.body.nose_m
    assert track.timing_stations[0] - track.start_station == pytest.approx(6 + front_m)
    if count:
        assert UTM.inverse().compose(track.start) == pytest.approx(
            (big[:, 0].mean() - 6 - VEHICLE.wheelbase_m, 0, 0), abs=0.1
        )


@pytest.mark.parametrize(
    ("start", "warning"), [(Pose(0, 0, 3.0), "turned"), (Pose(0, 8, 0), "off the lane")]
)
def test_an_unusable_start_is_replaced_with_a_warning(start, warning):
    track = build(*stadium(), start=start)
    assert warning in track.warnings[0]
    assert track.start == pytest.approx(track.lane.pose_at(track.start_station), rel=0, abs=0.05)


@given(st.floats(0, 6.3), st.sampled_from([2.6, 8.0]))
def test_a_u_stays_open(turn, radius):
    blue, yellow = (row[row[:, 0] > -6.1] for row in stadium(radius=radius))
    track = build(blue, yellow, frame=Pose(3e5, 4e6, turn))
    assert not track.lane.closed
    assert track.lane.length_m == pytest.approx(42 + np.pi * radius, rel=0.04)


@pytest.mark.parametrize(
    ("blue", "yellow", "cause"),
    [
        ([(0, 0), (1, 1)], [(0, 3), (1, 4)], "at least 3"),
        ([(0, 0), (1, 0), (2, 0)], [(3, 0), (4, 0), (5, 0)], "one line"),
        (*(0.3 * row for row in stadium()), "narrower than the car"),
    ],
)
def test_cones_that_mark_no_lane_are_refused(blue, yellow, cause):
    with pytest.raises(InputError, match=cause):
        build(np.array(blue, float), np.array(yellow, float), frame=Pose(0, 0, 0))


def test_broken_rules_and_corners_that_depend_on_the_car(tmp_path):
    path = eufs_file(tmp_path / "tight.csv", *stadium(straight=90, radius=2.6, gap=6))
    track = load_track(path)
    broken = " ".join(broken_rules(track, TrackRules(min_width_m=4, min_lap_m=250)))
    assert all(rule in broken for rule in TrackRules.__struct_fields__)
    assert "cannot clear the corner at" in track.warnings[0]
    assert load_track(path, load_vehicle("ads_dv", steering={"max_deg": 35})).warnings == ()


@pytest.mark.parametrize(
    ("own", "other", "turn", "marker"),
    [(3, 4, 1, "car_start"), (4, 3, 2, "orange"), (1, 6, 4, "car_start"), (5, 0, 4, "orange")],
)
def test_the_lane_is_the_one_at_the_start_and_not_the_track_next_door(
    tmp_path, own, other, turn, marker
):
    truth, neighbour = load_track(f"competition:{own}"), load_track(f"competition:{other}").cones
    towards = np.array([np.cos(turn), np.sin(turn)])
    shifts = np.arange(250, 0, -0.25)[:, None] * towards
    tree = KDTree(truth.cones.positions)
    shift = next(each for each in shifts if tree.query(neighbour.positions + each)[0].min() < 3.2)
    away = np.array([500.0, 0.0])  # so that the origin says nothing
    blue, yellow = (
        np.vstack([neighbour.of(colour) + shift, truth.cones.of(colour)]) + away
        for colour in (Colour.BLUE, Colour.YELLOW)
    )
    big = [f"big_orange,{x},{y},0" for x, y in truth.cones.of(Colour.BIG_ORANGE) + away]
    marks = ["car_start,500,0,0"] if marker == "car_start" else big
    track = load_track(eufs_file(tmp_path / "two.csv", blue, yellow, marks))
    assert track.start == pytest.approx((500, 0, 0), abs=0.5)
    assert (track.lane.closed, track.length_m) == (True, pytest.approx(truth.length_m, abs=1))
