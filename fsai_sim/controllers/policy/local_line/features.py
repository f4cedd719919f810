"""What a policy is told of the line: its curvature, the speed that it allows, and its clearance."""

import math

from fsai_sim.controllers.policy.local_line.gaps import GAP_M, NODE, SIDE
from fsai_sim.controllers.policy.local_line.nodes import CAR, CURVATURE, FREE, STEP_M, Start
from fsai_sim.controllers.policy.local_line.planner import LinePlanner, plan_line
from fsai_sim.controllers.policy.local_map import MOST_NODES, LocalMaps
from fsai_sim.inputs.readings import Features
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats

_SHOWN = 2, 3, 4, 5, 6, 8, 10, 12, 15, 18  # the nodes whose curvature is given
_NEAR_NODE, _FAR_NODE, _LEAST_GAP_M, _MOST_GAP_M = 4, 11, -0.3, 1.0
_UNSEEN_MPS, _MOST_SPARE_MPS, _GENTLE_SHARE = 6.0, 3.0, 0.6


@inline
def observe_line(
    planner: LinePlanner, maps: LocalMaps, i: int, start: Start, known_m: float, features: Features
) -> None:
    count = plan_line(planner, maps, i, start)
    left, right, worst = _least_gaps(planner.gaps[:count])
    car, nodes = maps.motion[i], planner.nodes
    for index in range(len(_SHOWN)):
        features[index] = nodes[_SHOWN[index], CURVATURE]
    soon = (nodes[CAR, CURVATURE] + nodes[FREE, CURVATURE]) / 2
    unit = planner.speed_unit
    hard, gentle = _speeds_allowed(nodes, planner.grip / unit**2, known_m)
    values = (
        math.atan(planner.wheelbase * soon) - car.steer,
        soon - start[3],
        min(max(soon * car.u**2 / planner.grip, -2.0), 2.0),
        min(hard - car.u / unit, _MOST_SPARE_MPS),
        min(gentle - car.u / unit, _MOST_SPARE_MPS),
        left,
        right,
        worst,
    )
    for index in range(len(values)):
        features[len(_SHOWN) + index] = values[index]


@inline
def _least_gaps(gaps: Floats) -> tuple[float, float, float]:
    """Just ahead on the left and on the right, and further on either."""
    left = right = worst = _MOST_GAP_M
    for row in gaps:
        gap = max(row[GAP_M], _LEAST_GAP_M)
        worst = min(worst, gap if row[NODE] <= _FAR_NODE else _MOST_GAP_M)
        near = gap if row[NODE] <= _NEAR_NODE else _MOST_GAP_M
        left = min(left, near if row[SIDE] > 0 else _MOST_GAP_M)
        right = min(right, near if row[SIDE] < 0 else _MOST_GAP_M)
    return left, right, worst


@inline
def _speeds_allowed(nodes: Floats, grip: float, known_m: float) -> tuple[float, float]:
    """To brake for each bend with all of the grip that is spare, and with a fixed share of it."""
    hard = gentle = _UNSEEN_MPS**2
    for k in range(MOST_NODES - 2, CAR, -1):
        if (k - CAR) * STEP_M < known_m:
            bend = abs(nodes[k, CURVATURE]) + 1e-4
            hard = min(hard, grip / bend)
            hard += 2 * STEP_M * math.sqrt(max(grip**2 - (hard * bend) ** 2, 0.0))
            gentle = min(gentle, grip / bend) + 2 * STEP_M * _GENTLE_SHARE * grip
    return math.sqrt(hard), math.sqrt(gentle)
