"""How far a car on the line is from each row of cones, and how moving the nodes changes that."""

import numpy as np

from fsai_sim.controllers.policy.local_line.nodes import CAR, COS, CURVATURE, SIN, STEP_M
from fsai_sim.controllers.policy.local_map import MOST_NODES, RUN_ON_M
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.outline import Outline
from fsai_sim.track.cones import CONE_RADIUS_M

# A gap's columns. Its slopes are by moves to the left: of the node before, its own, and the next.
NODE, SIDE, GAP_M, SLOPES, ACTIVE = 0, 1, 2, 3, 6
_NEAR_M = 2.5
_TRUSTED_M = 2.0  # past a row's last cone


@inline
def measure_gaps(
    nodes: Floats, body: Outline, row: Floats, side: float, gaps: Floats, count: int
) -> int:
    """From the nose's corner to the row, and from each of its cones to the body's side."""
    span, lever = 0, body.nose / (2 * STEP_M)
    for k in range(CAR, MOST_NODES - 1 if len(row) > 1 else 0):
        cos, sin = nodes[k, COS], nodes[k, SIN]
        x = nodes[k, 0] + cos * body.nose - sin * side * body.half_width
        y = nodes[k, 1] + sin * body.nose + cos * side * body.half_width
        while span < len(row) - 2 and _from_span(row, span, x, y)[0] > 1:
            span += 1
        share, aside = _from_span(row, span, x, y)
        gap = side * aside
        if span == len(row) - 2 and share * RUN_ON_M > _TRUSTED_M:
            break
        if span < len(row) - 2:
            share, aside = _from_span(row, span + 1, x, y)
            gap = min(gap, side * aside) if share > 0 else gap
        count = _note(gaps, count, k, side, gap, lever)
    k = CAR
    for cone in range(1, len(row) - 1):
        x, y = row[cone, 0], row[cone, 1]
        while True:
            dx, dy = x - nodes[k, 0], y - nodes[k, 1]
            along = nodes[k, COS] * dx + nodes[k, SIN] * dy
            if along < STEP_M / 2 or k == MOST_NODES - 2:
                break
            k += 1
        if abs(along) < STEP_M:
            aside = nodes[k, COS] * dy - nodes[k, SIN] * dx - nodes[k, CURVATURE] * along**2 / 2
            gap = side * aside - body.half_width
            count = _note(gaps, count, k, side, gap, along / (2 * STEP_M))
    return count


@inline
def gap_after(gap: Floats, moves: Floats) -> float:
    k, moved = int(gap[NODE]), gap[GAP_M]
    for node in range(3):
        moved += gap[SLOPES + node] * moves[np.uintp(k - 1 + node)]
    return float(moved)


@inline
def _from_span(row: Floats, span: int, x: float, y: float) -> tuple[float, float]:
    """The share of the way along it, and how far to its right."""
    a, b = row[np.uintp(span)], row[np.uintp(span + 1)]
    span_x, span_y, dx, dy, scale = b[0] - a[0], b[1] - a[1], x - a[0], y - a[1], 1 / (b[2] - a[2])
    return (dx * span_x + dy * span_y) * scale * scale, (span_y * dx - span_x * dy) * scale


@inline
def _note(gaps: Floats, count: int, node: int, side: float, gap: float, lever: float) -> int:
    row = gaps[np.uintp(count)]
    row[NODE], row[SIDE], row[GAP_M], row[ACTIVE] = node, side, gap - CONE_RADIUS_M, 0.0
    row[SLOPES], row[SLOPES + 1], row[SLOPES + 2] = side * lever, -side, -side * lever
    return count + (gap < _NEAR_M)
