"""The first guess at the line: evenly spaced nodes on the last one, and then down the lane."""

import math

from fsai_sim.controllers.policy.local_map import MOST_NODES
from fsai_sim.stack.planning.gate_search import middle_of
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import cos_and_sin

CAR, FREE = 2, 3  # the rear axle's node, and the first that may move
COS, SIN, CURVATURE = range(2, 5)  # a node's columns, after x and y
STEP_M = 1.2
_PURSUIT_M = 3.5

Start = tuple[float, float, float, float]  # the rear axle's x, y, course and curvature


@inline
def lay_nodes(last: Floats, start: Start, gates: Floats, nodes: Floats) -> None:
    _extend(nodes, gates, _carry_over(last, start, nodes))
    for k in range(MOST_NODES):
        a, b, c = nodes[max(k - 1, 0)], nodes[k], nodes[min(k + 1, MOST_NODES - 1)]
        scale = 1.0 / (math.sqrt((c[0] - a[0]) ** 2 + (c[1] - a[1]) ** 2) + 1e-9)
        b[COS], b[SIN] = cos, sin = scale * (c[0] - a[0]), scale * (c[1] - a[1])
        bow = cos * (a[1] - 2 * b[1] + c[1]) - sin * (a[0] - 2 * b[0] + c[0])
        b[CURVATURE] = bow / STEP_M**2


@inline
def _carry_over(line: Floats, start: Start, nodes: Floats) -> int:
    """Nodes behind the car on its arc, then along the last line. Returns how many are laid."""
    x, y, course, curvature = start
    for k in range(CAR + 1):
        back = (CAR - k) * STEP_M
        cos, sin = cos_and_sin(course - curvature * back / 2)
        nodes[k, 0], nodes[k, 1] = x - back * cos, y - back * sin
    count, wanted = FREE, STEP_M
    for k in range(CAR, len(line) - 1):
        span_x, span_y = line[k + 1, 0] - line[k, 0], line[k + 1, 1] - line[k, 1]
        length = math.sqrt(span_x * span_x + span_y * span_y) + 1e-9
        if k == CAR:
            wanted += max(((x - line[k, 0]) * span_x + (y - line[k, 1]) * span_y) / length, 0.0)
        while wanted <= length and count < MOST_NODES:
            nodes[count, 0] = line[k, 0] + wanted / length * span_x
            nodes[count, 1] = line[k, 1] + wanted / length * span_y
            count, wanted = count + 1, wanted + STEP_M
        wanted -= length
    return count


@inline
def _extend(nodes: Floats, gates: Floats, count: int) -> None:
    """By pure pursuit of the gates' middles, and straight on after the last."""
    gate, least = 0, math.inf
    for k in range(count, MOST_NODES):
        x, y = nodes[k - 1, 0], nodes[k - 1, 1]
        cos, sin = x - nodes[k - 2, 0], y - nodes[k - 2, 1]
        scale = 1.0 / (math.sqrt(cos * cos + sin * sin) + 1e-9)
        cos, sin, turn = scale * cos, scale * sin, 0.0
        for at in range(len(gates) if k == count else 0):
            dx, dy = _to_middle(gates[at], x, y)
            gate, least = (at, dx * dx + dy * dy) if dx * dx + dy * dy < least else (gate, least)
        while gate < len(gates):
            dx, dy = _to_middle(gates[gate], x, y)
            if dx * dx + dy * dy > _PURSUIT_M**2 and cos * dx + sin * dy > 0:
                turn = 2 * STEP_M * (cos * dy - sin * dx) / (dx * dx + dy * dy)
                break
            gate += 1
        step = STEP_M / math.sqrt(1 + turn * turn)
        nodes[k, 0], nodes[k, 1] = x + step * (cos - turn * sin), y + step * (sin + turn * cos)


@inline
def _to_middle(gate: Floats, x: float, y: float) -> tuple[float, float]:
    middle_x, middle_y = middle_of(gate)
    return middle_x - x, middle_y - y
