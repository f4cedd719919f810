"""The line of least curvature: each decision takes one Gauss-Newton step in the nodes' offsets.

The penalties are on curvature, its change, the steering's lock, and the body's clearance. The
stack's minimum-time planner costs too much to run for every car at every step of training.
"""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.controllers.policy.local_line.gaps import (
    ACTIVE,
    GAP_M,
    NODE,
    SLOPES,
    gap_after,
    measure_gaps,
)
from fsai_sim.controllers.policy.local_line.nodes import (
    CAR,
    COS,
    CURVATURE,
    FREE,
    SIN,
    STEP_M,
    Start,
    lay_nodes,
)
from fsai_sim.controllers.policy.local_map import (
    GATES,
    LEFT_POINTS,
    LINE_NODES,
    MOST_NODES,
    MOST_POINTS,
    LocalMaps,
)
from fsai_sim.controllers.policy.motion_filter import STEER_GAIN, STEER_OFFSET, slope
from fsai_sim.support.banded import solve_banded
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.outline import Outline
from fsai_sim.vehicle.parameters import Vehicle, outline_of

_MARGIN_M, _LOCK_SHARE, _MOST_GAIN_LOST = 0.3, 0.95, 0.15
_CHANGE, _LOCK, _GAP, _DAMPING = 3.0, 60.0, 0.5, 5e-4  # weights, beside curvature's of 1
_ROUNDS, _MOST_MOVE_M, _ASTRAY_M = 4, 3.2, -0.7


class LinePlanner(NamedTuple):
    body: Outline
    wheelbase: float
    max_steer: float
    grip: float
    nodes: Floats  # this and the rest are room to work in
    gaps: Floats
    band: Floats
    moves: Floats
    locked: Floats


def line_planner(vehicle: Vehicle) -> LinePlanner:
    return LinePlanner(
        outline_of(vehicle.body),
        float(vehicle.wheelbase_m),
        float(vehicle.max_steer_rad),
        float(vehicle.grip_mps2),
        np.zeros((MOST_NODES, CURVATURE + 1)),
        np.zeros((2 * (MOST_NODES + MOST_POINTS), ACTIVE + 1)),
        np.zeros((4, MOST_NODES)),
        np.zeros(MOST_NODES),
        np.zeros(MOST_NODES),
    )


@inline
def plan_line(planner: LinePlanner, maps: LocalMaps, i: int, start: Start) -> int:
    """Fills the curvatures of `planner.nodes`, and as many `planner.gaps` as it returns."""
    nodes, moves, count = planner.nodes, planner.moves, 0
    car, line, counts = maps.motion[i], maps.lines[i], maps.counts[i]
    lay_nodes(line[: counts[LINE_NODES]], start, maps.gates[i, : counts[GATES]], nodes)
    for side in range(2):
        row = maps.rows[i, side, : counts[LEFT_POINTS + side]]
        count = measure_gaps(nodes, planner.body, row, 1.0 - 2 * side, planner.gaps, count)
    gaps = planner.gaps[:count]
    lock = planner.max_steer * (1 + min(max(slope(car, STEER_GAIN), -_MOST_GAIN_LOST), 0.0))
    offset, share = slope(car, STEER_OFFSET), _LOCK_SHARE / planner.wheelbase
    _solve(planner, gaps, share * math.tan(offset - lock), share * math.tan(offset + lock))

    counts[LINE_NODES] = MOST_NODES
    for gap in gaps:
        if gap[GAP_M] < _ASTRAY_M:  # the lane is not where it was, so the rest is laid anew
            counts[LINE_NODES] = min(counts[LINE_NODES], max(int(gap[NODE]) - 2, 0))
        gap[GAP_M] = gap_after(gap, moves)
    for k in range(MOST_NODES):
        line[k, 0] = nodes[k, 0] - moves[k] * nodes[k, SIN]
        line[k, 1] = nodes[k, 1] + moves[k] * nodes[k, COS]
    for k in range(1, MOST_NODES - 1):
        nodes[k, CURVATURE] = _curvature_after(nodes, moves, k)
    return count


@inline
def _curvature_after(nodes: Floats, moves: Floats, k: int) -> float:
    return float(nodes[k, CURVATURE] + (moves[k - 1] - 2 * moves[k] + moves[k + 1]) / STEP_M**2)


@inline
def _solve(planner: LinePlanner, gaps: Floats, least: float, most: float) -> None:
    """Within `least` and `most` curvature. A penalty counts from the round that first breaks it."""
    nodes, band, moves, locked = planner.nodes, planner.band, planner.moves, planner.locked
    bow = 1 / STEP_M**2
    for k in range(MOST_NODES):
        moves[k] = locked[k] = 0.0
    for attempt in range(_ROUNDS):
        is_new = attempt == 0
        for gap in gaps:
            if not gap[ACTIVE] and gap_after(gap, moves) < _MARGIN_M:
                gap[ACTIVE], is_new = 1.0, True
        for k in range(CAR, MOST_NODES - 1):
            curvature = _curvature_after(nodes, moves, k)
            if not locked[k] and not least < curvature < most:
                locked[k], is_new = most if curvature > 0 else least, True
        if not is_new:
            break
        for k in range(MOST_NODES):
            band[0, k] = _DAMPING if k >= FREE else 1e9
            band[1, k] = band[2, k] = band[3, k] = moves[k] = 0.0
        for k in range(CAR, MOST_NODES - 1):
            curvature, weight = nodes[k, CURVATURE], 1.0 + _LOCK * (locked[k] != 0)
            slopes = 0.0, bow, curvature**2 / 2 - 2 * bow, bow
            _penalise(band, moves, k, slopes, curvature - _LOCK * locked[k] / weight, weight)
            change = curvature - nodes[k - 1, CURVATURE]
            _penalise(band, moves, k, (-bow, 3 * bow, -3 * bow, bow), change, _CHANGE)
        for gap in gaps:
            if gap[ACTIVE]:
                slopes = 0.0, gap[SLOPES], gap[SLOPES + 1], gap[SLOPES + 2]
                _penalise(band, moves, int(gap[NODE]), slopes, gap[GAP_M] - _MARGIN_M, _GAP)
        solve_banded(band, moves)
    largest = _MOST_MOVE_M
    for k in range(MOST_NODES):
        largest = max(largest, abs(moves[k]))
    for k in range(MOST_NODES):
        moves[k] *= _MOST_MOVE_M / largest


@inline
def _penalise(
    band: Floats,
    pull: Floats,
    k: int,
    slopes: tuple[float, float, float, float],
    error: float,
    weight: float,
) -> None:
    """Adds the square of an error, given its slopes by the moves of nodes k - 2 to k + 1."""
    for a in range(4):
        pull[k - 2 + a] -= weight * slopes[a] * error
        for b in range(a, 4):
            band[b - a, k - 2 + a] += weight * slopes[a] * slopes[b]
