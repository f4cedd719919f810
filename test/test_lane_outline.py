"""The edges that rays are cast at, when they come from detected cones."""

import numpy as np
import pytest

from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.race.config import load_config
from fsai_sim.stack.lane_outline import LaneOutline
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour

HALF_WIDTH_M = 2.0


def row(y, colour, first_x=1.0):
    return [(x, y, colour) for x in np.arange(first_x, 18, 4.0)]


OWN_LANE = row(HALF_WIDTH_M, Colour.BLUE) + row(-HALF_WIDTH_M, Colour.YELLOW)


def edges_after(*frames):
    config = load_config(None)
    outline = LaneOutline(config.sensors.cones, config.vehicle.body)
    for tick, frame in enumerate(map(np.array, frames)):
        positions, colours = frame[:, :2].copy(), frame[:, 2].astype(np.uint8)
        cones = DetectedCones(tick, positions, colours, np.zeros((len(frame), 2, 2)))
        edges = outline.edges_after(cones, Pose(0.0, 0.0, 0.0))
    return edges


@pytest.mark.parametrize("gap_m", [1.0, 2.0, 3.0])
@pytest.mark.parametrize(
    "colours", [(Colour.BLUE, Colour.YELLOW), (Colour.YELLOW, Colour.BLUE)], ids=["against", "with"]
)
def test_no_edge_joins_the_cones_of_two_lanes(gap_m, colours):
    """The other lane's cones are nearer to ours than ours are to each other."""
    near_y = HALF_WIDTH_M + gap_m
    other_lane = row(near_y, colours[0], 3.0) + row(near_y + 3.5, colours[1], 3.0)
    edges = edges_after(*[OWN_LANE + other_lane] * 4)
    seen = edges[(edges[:, 0] >= 1) & (edges[:, 2] <= 17)]
    assert np.abs(seen[:, 1::2]) == pytest.approx(HALF_WIDTH_M)
    assert (seen[:, 1] == seen[:, 3]).all()
    assert (seen[:, 2] - seen[:, 0]).sum() == pytest.approx(2 * 16)


def test_a_closed_lane_opens_only_for_clearly_more_room():
    def is_closed(*places):
        frames = [[*OWN_LANE, (11, y, Colour.UNKNOWN)] for y in places for _ in range(6)]
        edges = edges_after(*frames)
        return bool((np.abs(edges[:, 1] - edges[:, 3]) > 1.9 * HALF_WIDTH_M).any())

    assert is_closed(0.2)
    assert not is_closed(0.4)
    assert is_closed(0.2, 0.4)
    assert not is_closed(0.2, 0.6)
