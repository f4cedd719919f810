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
from fsai_sim.controllers.policy.local_line.least_squares import ROW, add_square, solve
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
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.outline import Outline
from fsai_sim.vehicle.parameters import Vehicle, outline_of

_MARGIN_M, _LOCK_SHARE, _MOST_GAIN_LOST = 0.3, 0.95, 0.15
_CHANGE, _LOCK, _GAP, _DAMPING = 3.0, 60.0, 0.5, 5e-4  # weights, beside curvature's of 1
_ROUNDS, _MOST_MOVE_M, _ASTRAY_M = 4, 3.2, -0.7
_BOW = 1 / STEP_M**2  # the curvature that a move of a metre gives the next node


class LinePlanner(NamedTuple):
    body: Outline
    wheelbase: float
    max_steer: float
    grip: float
    speed_unit: float  # in which the features give speeds
    nodes: Floats  # this and the rest are scratch space
    gaps: Floats
    equations: Floats
    factors: Floats
    moves: Floats
    locked: Floats


def line_planner(vehicle: Vehicle, speed_unit: float = 1.0) -> LinePlanner:
    return LinePlanner(
        outline_of(vehicle.body),
        float(vehicle.wheelbase_m),
        float(vehicle.max_steer_rad),
        float(vehicle.grip_mps2),
        speed_unit,
        np.zeros((MOST_NODES, CURVATURE + 1)),
        np.zeros((2 * (MOST_NODES + MOST_POINTS), ACTIVE + 1)),
        np.zeros(ROW * MOST_NODES),
        np.zeros(ROW * MOST_NODES),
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
    return float(nodes[k, CURVATURE] + (moves[k - 1] - 2 * moves[k] + moves[k + 1]) * _BOW)


@inline
def _solve(planner: LinePlanner, gaps: Floats, least: float, most: float) -> None:
    """Within `least` and `most` curvature. A penalty counts from the round that first breaks it."""
    nodes, table, moves, locked = planner.nodes, planner.equations, planner.moves, planner.locked
    for k in range(MOST_NODES):
        moves[k] = locked[k] = 0.0
        for column in range(ROW):
            table[ROW * k + column] = 0.0 if column else _DAMPING if k >= FREE else 1e9
    for k in range(CAR, MOST_NODES - 1):
        curvature = nodes[k, CURVATURE]
        change = curvature - nodes[k - 1, CURVATURE]
        add_square(table, k - 1, _curvature_slopes(curvature), curvature, 1.0)
        add_square(table, k - 2, (-_BOW, 3 * _BOW, -3 * _BOW, _BOW), change, _CHANGE)
    for attempt in range(_ROUNDS):
        is_new = attempt == 0
        for gap in gaps:
            if (gap[ACTIVE] == 0) & (gap_after(gap, moves) < _MARGIN_M):
                gap[ACTIVE], is_new = 1.0, True
                slopes = gap[SLOPES], gap[SLOPES + 1], gap[SLOPES + 2]
                add_square(table, int(gap[NODE]) - 1, slopes, gap[GAP_M] - _MARGIN_M, _GAP)
        for k in range(CAR, MOST_NODES - 1):
            before, after = nodes[k, CURVATURE], _curvature_after(nodes, moves, k)
            if not least < after < most and not locked[k]:
                locked[k], is_new = 1.0, True
                excess = before - (most if after > 0 else least)
                add_square(table, k - 1, _curvature_slopes(before), excess, _LOCK)
        if not is_new:
            break
        solve(table, planner.factors, moves)
    largest = _MOST_MOVE_M
    for k in range(MOST_NODES):
        largest = max(largest, abs(moves[k]))
    for k in range(MOST_NODES):
        moves[k] *= _MOST_MOVE_M / largest


@inline
def _curvature_slopes(curvature: float) -> tuple[float, float, float]:
    """By the moves of the node before, its own, and the next."""
    return _BOW, curvature**2 / 2 - 2 * _BOW, _BOW
