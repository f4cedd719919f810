"""The lane from frame to frame: as the map jumps, grows, or suggests another way."""

from types import SimpleNamespace

import numpy as np
import pytest

from fsai_sim.inputs.readings import Odometry
from fsai_sim.sim import Simulation
from fsai_sim.stack.map_jumps import MapJumps
from fsai_sim.stack.planning.lane_agreement import agreed_part
from fsai_sim.stack.planning.lane_finder import LaneFinder
from fsai_sim.stack.protocols import Estimate
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.lane import Lane
from helpers import race_of

ORIGIN, SHIFT = Pose(0.0, 0.0, 0.0), Pose(0.4, 2.2, 0.05)


def rows(xs, frame=ORIGIN):
    return [frame.to_parent(np.array([(x, y) for x in xs], float)) for y in (1.7, -1.7)]


def estimate_at(pose, frame=ORIGIN, end_m=25, tentative=None):
    left, right = rows(range(0, end_m, 4), frame)
    cones = Cones.from_groups((Colour.BLUE, left), (Colour.YELLOW, right))
    return Estimate(Odometry(pose, 0.0, 0.0, 0.0), cones, tentative=tentative)


def lane_after(*estimates):
    finder = LaneFinder(Simulation(race_of()).briefing, whole_track=True)
    for tick, estimate in enumerate(estimates):
        frame = SimpleNamespace(tick=tick, positions=estimate.cones.positions)
        lane = finder.update(SimpleNamespace(time_s=tick / 10, cones=frame), estimate)
    return lane


def test_a_jump_has_a_shift_only_if_the_cones_went_with_the_car():
    jumps = MapJumps()
    assert jumps.update(0.0, estimate_at(ORIGIN)) is None
    assert jumps.update(0.1, estimate_at(SHIFT, SHIFT)).shift == pytest.approx(SHIFT)
    assert jumps.update(0.2, estimate_at(ORIGIN, SHIFT)).shift is None


def test_the_lane_moves_with_the_map():
    poses = [Pose(x, 0.0, 0.0) for x in (1.0, 5.0, 9.0)]
    lane = lane_after(*map(estimate_at, poses), estimate_at(SHIFT.compose(poses[-1]), SHIFT))
    assert abs(SHIFT.to_local(lane.points)[:, 1]).max() < 0.05


def test_tentative_cones_carry_the_lane_on():
    new = Cones.from_groups((Colour.UNKNOWN, np.vstack(rows([16, 20]))))
    ends = [lane_after(estimate_at(ORIGIN, end_m=13, tentative=t)).points[-1] for t in (None, new)]
    assert np.array(ends)[:, 0] == pytest.approx([12, 20], abs=0.6)


def test_a_lane_ends_where_it_turns_off_the_last_but_not_where_it_goes_further():
    last = Lane(*rows(range(0, 21, 2)), closed=False).route
    longer, turning = rows(range(0, 31, 2)), rows(range(0, 31, 2))
    for row in turning:
        row[:, 1] += np.maximum(row[:, 0] - 12, 0)
    longer, turning = (Lane(*each, closed=False).route for each in (longer, turning))
    assert agreed_part(longer, last, ORIGIN) is longer
    assert agreed_part(turning, last, ORIGIN).points[-1] == pytest.approx((12, 0), abs=0.6)
