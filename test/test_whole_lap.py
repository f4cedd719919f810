"""The closed lane that the corridor hands over, on a map that moves."""

import numpy as np
import pytest

from fsai_sim.stack.planning.corridor import Corridor, Landmarks, lane_on_map
from fsai_sim.track.lane import Lane
from fsai_sim.track.sources import load_track


def test_a_lane_follows_its_cones_on_both_sides_of_a_loop_closure():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    left, right = 23 * ring, 27 * ring
    drift = np.outer(np.arange(40) * (np.arange(40) < 37), (0.03, 0.0))  # the last three are new
    moved = lane_on_map(Lane(left + drift, right + drift, True), np.vstack([left, right]))
    assert moved.left == pytest.approx(left)
    assert moved.right == pytest.approx(right)


def test_the_whole_lap_is_one_lap_even_after_two():
    track = load_track("competition:2")
    positions, colours = track.cones.positions, track.cones.colours
    cones = Landmarks(positions, colours, np.ones(len(colours), bool))
    corridor = Corridor(20.0)
    for station in np.arange(0, 2.3 * track.length_m, 2.0):
        corridor.update(pose := track.lane.pose_at(station % track.length_m), cones)
    route = corridor.whole_lap(pose, cones).route
    assert len(route.points) * route.spacing == pytest.approx(track.length_m, rel=0.03)
