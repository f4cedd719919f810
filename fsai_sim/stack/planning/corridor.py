"""The lane around the car, followed from frame to frame, and its centre line."""

import math
import statistics
from collections import deque

import numpy as np

from fsai_sim.stack.planning.gate_search import END_FIELDS, REAL, search_gates
from fsai_sim.stack.slam.mapper import Landmarks
from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths
from fsai_sim.track.lane import SPACING_M, Lane, Route

_USUAL_WIDTH_M = 3.5
_BEHIND_GATES = 12
_MAX_GATES = 5000
_ASTRAY_M = 4.0  # beyond the lane's half width
_SAME_CONE_M = 0.6
_CLOSING_M = 10.0  # ahead: near enough for the colours to have shown
_MIN_LAP_GATES = 20
_SMOOTHING_POINTS = 2.0


class Corridor:
    """Gates that the car has passed are kept; those ahead are found anew from each frame."""

    def __init__(self, reach: float, whole_track: bool = True) -> None:
        """Without `whole_track` it forgets the lane behind, and so never finds a lap."""
        self._reach = reach + 2
        self._passed: deque[Floats] = deque(maxlen=_MAX_GATES if whole_track else _BEHIND_GATES)
        self._widths = deque([_USUAL_WIDTH_M], maxlen=9)
        self._ahead = np.zeros((0, 2, END_FIELDS))
        self.gates = self._ahead  # a few behind the car, then those ahead
        _width_between(np.zeros((2, END_FIELDS)), np.ones((2, END_FIELDS)))  # compiles it
        if whole_track:
            _follow_cones(np.zeros((0, 2, 2)), np.zeros((0, 2)))

    def update(self, pose: Pose, cones: Landmarks) -> None:
        passed = _count_passed(self._ahead, pose.x, pose.y)
        for before, gate in zip(self._ahead[:passed], self._ahead[1:], strict=False):
            self._passed.append(before.copy())
            if before[:, REAL].all() and gate[:, REAL].all():
                self._widths.append(_width_between(before, gate))
        width = statistics.median(self._widths)
        first = self._ahead[passed] if len(self._ahead) else None
        if first is None or _is_astray(self._ahead[passed:], pose.x, pose.y, width):
            self._passed.clear()
            first = _imagined_gate(pose, width)
        self._ahead = search_gates(first, width, self._reach, *cones)
        behind = [self._passed[i] for i in range(-min(_BEHIND_GATES, len(self._passed)), 0)]
        self.gates = np.concatenate([behind, self._ahead]) if behind else self._ahead

    def centre_line(self) -> Route:
        points, gate_at = _centre_line(self.gates)
        left, right = self.gates[:, 0, :2].copy(), self.gates[:, 1, :2].copy()
        return Route(points, SPACING_M, False, left, right, gate_at)

    def whole_lap(self, pose: Pose, cones: Landmarks) -> Lane | None:
        """The closed lane, once a gate just ahead is one that the car passed long ago."""
        if len(self._passed) < 2 * _MIN_LAP_GATES:
            return None
        passed, ahead = np.array(self._passed), self._ahead
        early = passed[:-_MIN_LAP_GATES, None]
        same = (lengths(early[..., :2] - ahead[..., :2]) < _SAME_CONE_M).all(axis=2)
        same &= ahead[:, :, REAL].all(axis=1) & early[..., REAL].all(axis=2)
        same &= lengths(ahead[:, :, :2].mean(axis=1) - pose[:2]) < _CLOSING_M
        if not same.any():
            return None
        first, last = np.argwhere(same)[0]
        ends = np.concatenate([passed[first:], ahead[:last]])[:, :, :2]
        return lane_on_map(Lane(ends[:, 0], ends[:, 1], closed=True), cones.positions)


def lane_on_map(lane: Lane, positions: Floats) -> Lane:
    """The same lane, with its cones where the map now has them."""
    ends = np.stack([lane.left, lane.right], axis=1)
    _follow_cones(ends, positions)
    return Lane(ends[:, 0].copy(), ends[:, 1].copy(), lane.closed)


@kernel
def _follow_cones(ends: Floats, positions: Floats) -> None:
    """Closing the loop has moved the cones since they were passed, each much as its neighbour."""
    shift_x = shift_y = 0.0
    for gate in range(len(ends) - 1, -1, -1):
        for side in range(2):
            x, y = ends[gate, side, 0], ends[gate, side, 1]
            nearest, near_x, near_y = _SAME_CONE_M**2, x + shift_x, y + shift_y
            for cone in range(len(positions)):
                dx, dy = positions[cone, 0] - x - shift_x, positions[cone, 1] - y - shift_y
                if dx * dx + dy * dy < nearest:
                    nearest, near_x, near_y = (
                        dx * dx + dy * dy,
                        positions[cone, 0],
                        positions[cone, 1],
                    )
            ends[gate, side, 0], ends[gate, side, 1] = near_x, near_y
            shift_x, shift_y = (shift_x + near_x - x) / 2, (shift_y + near_y - y) / 2


def _imagined_gate(pose: Pose, width: float) -> Floats:
    ends = pose.to_parent(np.array([(-0.5, width / 2), (-0.5, -width / 2)]))
    return np.column_stack([ends, [(pose.yaw, 0.5, 0.0)] * 2])


@kernel
def _count_passed(gates: Floats, x: float, y: float) -> int:
    """The index of the last gate that is behind the point."""
    for i in range(1, len(gates)):
        left, right = gates[i, 0], gates[i, 1]
        if (right[0] - left[0]) * (y - left[1]) <= (right[1] - left[1]) * (x - left[0]):
            return i - 1
    return max(len(gates) - 1, 0)


@kernel
def _width_between(before: Floats, gate: Floats) -> float:
    """From the end that two gates share, to the segment between their other ends."""
    moved = 0 if before[0, 0] != gate[0, 0] or before[0, 1] != gate[0, 1] else 1
    x, y = gate[1 - moved, 0] - before[moved, 0], gate[1 - moved, 1] - before[moved, 1]
    dx, dy = gate[moved, 0] - before[moved, 0], gate[moved, 1] - before[moved, 1]
    along = min(max((x * dx + y * dy) / (dx * dx + dy * dy), 0.0), 1.0)
    return math.hypot(x - along * dx, y - along * dy)


@kernel
def _is_astray(gates: Floats, x: float, y: float, width: float) -> bool:
    for gate in gates[:3]:
        if (
            math.hypot((gate[0, 0] + gate[1, 0]) / 2 - x, (gate[0, 1] + gate[1, 1]) / 2 - y)
            < width / 2 + _ASTRAY_M
        ):
            return False
    return True


@kernel
def _centre_line(gates: Floats) -> tuple[Floats, Indices]:
    """Through the middles of the gates: evenly spaced, and smoothed but for its ends."""
    points = [((gates[0, 0, 0] + gates[0, 1, 0]) / 2, (gates[0, 0, 1] + gates[0, 1, 1]) / 2)]
    gate_at = [0]
    for before, gate in enumerate(gates[1:]):
        x, y = (gate[0, 0] + gate[1, 0]) / 2, (gate[0, 1] + gate[1, 1]) / 2
        last_x, last_y = points[-1]
        gap = math.hypot(x - last_x, y - last_y)
        for step in range(1, int(gap / SPACING_M) + 1):
            share = step * SPACING_M / gap
            gate_at.append(before)
            points.append((last_x + (x - last_x) * share, last_y + (y - last_y) * share))
    if len(points) == 1:
        heading = gates[0, 0, 2]
        gate_at.append(0)
        points.append(
            (
                points[0][0] + SPACING_M * math.cos(heading),
                points[0][1] + SPACING_M * math.sin(heading),
            )
        )
    line = np.empty((len(points), 2))
    weights = np.exp(-0.5 * (np.arange(7) / _SMOOTHING_POINTS) ** 2)
    for i in range(len(points)):
        span, x, y, total = min(i, len(points) - 1 - i, len(weights) - 1), 0.0, 0.0, 0.0
        for j in range(i - span, i + span + 1):
            weight = weights[abs(j - i)]
            x, y, total = x + weight * points[j][0], y + weight * points[j][1], total + weight
        line[i, 0], line[i, 1] = x / total, y / total
    return line, np.array(gate_at, np.intp)
