"""The line that a policy of version 2 is shown."""

import numpy as np
import pytest

from fsai_sim.controllers.policy.frame_alignment import Capture
from fsai_sim.controllers.policy.interface import LINE_FEATURES, RaceInterface
from fsai_sim.controllers.policy.local_line.least_squares import ROW, add_square, solve
from fsai_sim.controllers.policy.local_line.nodes import CAR
from fsai_sim.controllers.policy.local_map import local_maps, take_in_frame
from fsai_sim.controllers.policy.race_day_features import Requests, observe_map, sight_of
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import CONE_RADIUS_M, Colour
from helpers import race_of

CONFIG = race_of().config
STRAIGHT = np.column_stack([np.arange(-2.0, 20, 3), np.zeros(8)]), np.zeros(8)


def hairpin(radius_m, side=1):
    """The centre line and its headings: 9 m straight, half a circle, and back."""
    turn, before = np.linspace(0, np.pi, 7), np.arange(-3.0, 9, 3)
    x = np.r_[before, 9 + radius_m * np.sin(turn), 6, 3]
    y = np.r_[0 * before, radius_m * (1 - np.cos(turn)), 2 * radius_m, 2 * radius_m]
    return np.column_stack([x, side * y]), side * np.r_[0 * before, turn, np.pi, np.pi]


def planned(*lanes, half_width_m=1.9):
    """For a car at rest that sees each lane in turn: the line, its features, and the last cones."""
    interface = RaceInterface.of(CONFIG.sensors.rays, CONFIG.vehicle, 0.06, environment=1)
    sight, maps = sight_of(interface, CONFIG.vehicle), local_maps(1, CONFIG.sensors.cones)
    features = np.zeros(interface.features, np.float32)
    look = sight, maps, 0, Requests(0.0, 0.0, 0.0), features
    for centre, headings in lanes:
        left = half_width_m * np.column_stack([-np.sin(headings), np.cos(headings)])
        cones = np.vstack([centre + left, centre - left])
        colours = np.repeat(np.array([Colour.BLUE, Colour.YELLOW], np.uint8), len(centre))
        frame = sight.told, maps, 0, Capture(*[0.0] * 5), cones, colours
        take_in, observe = compiled_for(take_in_frame, *frame), compiled_for(observe_map, *look)
        for _ in range(40):
            take_in(*frame)
            observe(*look)
    return maps.lines[0], features[-LINE_FEATURES:], cones


def least_gap(line, cones):
    body, gaps = CONFIG.vehicle.body, []
    for before, at, after in zip(line[CAR - 1 :], line[CAR:], line[CAR + 1 :], strict=False):
        x, y = Pose(*at, np.arctan2(*(after - before)[::-1])).to_local(cones).T
        along = np.maximum(np.maximum(x - body.nose_m, -body.tail_m - x), 0)
        gaps.append(np.hypot(along, np.maximum(abs(y) - body.width_m / 2, 0)).min())
    return min(gaps) - CONE_RADIUS_M


def test_the_moves_are_the_least_squares_solution():
    random, nodes = np.random.default_rng(0), 12
    table, matrix, errors = np.zeros(ROW * nodes), np.zeros((60, nodes)), random.normal(size=60)
    for row, weight in enumerate(random.uniform(0.5, 5, 60)):
        slopes = random.normal(size=3 + row % 2)
        first = row // 2 % (nodes + 1 - len(slopes))
        add_square(table, first, tuple(slopes), errors[row] / weight**0.5, weight)
        matrix[row, first : first + len(slopes)] = slopes * weight**0.5
    moves = np.zeros(nodes)
    solve(table, np.empty_like(table), moves)
    assert moves == pytest.approx(np.linalg.lstsq(matrix, -errors, rcond=None)[0])


def test_on_a_straight_it_is_straight():
    line, features, _ = planned(STRAIGHT)
    assert line[:, 1] == pytest.approx(0, abs=1e-3)
    assert features[:10] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("side", [1, -1])
def test_it_goes_wide_into_a_hairpin_within_the_lock_and_clear_of_the_cones(side):
    line, features, cones = planned(hairpin(4.5, side))
    vehicle = CONFIG.vehicle
    assert (side * line[:, 1]).min() < -0.4
    assert (side * line[:, 1]).max() > 6
    assert 0.15 < (side * features[:10]).max() < np.tan(vehicle.max_steer_rad) / vehicle.wheelbase_m
    assert least_gap(line, cones) > 0.1


def test_it_follows_a_lane_that_turns_out_to_go_the_other_way():
    line, _, cones = planned(hairpin(6, 1), hairpin(6, -1))
    assert line[-1, 1] < -6
    assert least_gap(line, cones) > 0.1


def test_with_no_cones_its_features_are_finite():
    assert np.isfinite(planned((np.zeros((0, 2)), np.zeros(0)))[1]).all()
