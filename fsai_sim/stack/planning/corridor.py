"""The lane around the car, followed from frame to frame, and its centre line."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.planning.gate_scores import (
    END_FIELDS,
    FIRMNESS,
    HEADING,
    REAL,
    SPACING,
    WIDTH,
    Weights,
)
from fsai_sim.stack.planning.gate_search import Effort, middle_of, search_gates
from fsai_sim.stack.planning.last_lap import LastLap
from fsai_sim.support.compiling import compiled_for, inline, kernel
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths
from fsai_sim.track.lane import SPACING_M, Lane, Route

_FIRST_SPACING_M, _FIRST_WIDTH_M = 8.0, 3.5
DEAD_END_M = 3.0
_BEHIND_GATES = 12
_MAX_GATES = 5000
_ASTRAY_M = 9.0  # half of the longest gap
_SAME_CONE_M = 0.6
_CLOSING_M = 10.0  # ahead: near enough for the colours to have shown
_MIN_LAP_GATES = 20
_NO_CONE_MISSING_M = 6.0
_SMOOTHING = np.exp(-0.5 * (np.arange(7) / 2) ** 2)  # a Gaussian's weights
_LONG_GAP_M, _MOST_ROOM_M, _ROOM_POINTS = 6.0, 0.6, 6.0


class Landmarks(NamedTuple):
    positions: Floats
    colours: NDArray[np.uint8]
    inspected: NDArray[np.bool_]  # seen from near enough for its colour to show


class Corridor:
    """Gates that the car has passed are kept; those ahead are found anew from each frame."""

    weights, effort = Weights(), Effort()

    def __init__(self, reach: float, whole_track: bool = True, recalls: bool = False) -> None:
        """`whole_track` is for `whole_lap`. With `recalls` the last lap carries the lane on."""
        self._reach, self._last_lap = float(reach + 2), LastLap() if recalls else None
        self._most_passed = _MAX_GATES if whole_track or recalls else _BEHIND_GATES
        self.gates = np.zeros((0, 2, END_FIELDS))  # a few behind the car, then those ahead
        self._passed = self._ahead = gates = self.gates
        gate, nothing = _gate_at(Pose(0.0, 0.0, 0.0)), (np.zeros(0, np.uint8), np.zeros(0, bool))
        self._search = compiled_for(
            search_gates, self.weights, self.effort, gate, 0.0, 0.0, gate, *nothing
        )
        self._last_passed = compiled_for(_last_passed, gates, 0.0, 0.0)
        self._centre_line = compiled_for(_centre_line, gates)
        if whole_track:
            _follow_cones(np.zeros((0, 2, 2)), np.zeros((0, 2)))

    def update(self, pose: Pose, cones: Landmarks) -> None:
        seen = (
            np.ascontiguousarray(cones.positions, float).reshape(-1, 2),
            np.ascontiguousarray(cones.colours, np.uint8),
            np.ascontiguousarray(cones.inspected, bool),
        )
        if (passed := self._last_passed(self._ahead, pose.x, pose.y)) < 0:
            first, self._passed = _gate_at(pose), self._passed[:0]
        else:
            first = self._ahead[passed]
        if passed > 0:
            kept = self._passed, self._ahead[:passed]
            self._passed = np.concatenate(kept)[-self._most_passed :]
        (left_x, left_y), (right_x, right_y) = first[:, :2].tolist()
        behind_m = math.hypot((left_x + right_x) / 2 - pose.x, (left_y + right_y) / 2 - pose.y)
        self._ahead, ahead_m = self._search(
            self.weights, self.effort, first, behind_m, self._reach, *seen
        )
        if ahead_m < DEAD_END_M and len(self._passed):
            # One wrong cone in a gate that the car has passed can hide the way on.
            here = _gate_at(pose)
            here[:, FIRMNESS], here[:, SPACING:] = 1.0, first[:, SPACING:]
            anew, anew_m = self._search(self.weights, self.effort, here, 0.0, self._reach, *seen)
            if anew_m > 3 * DEAD_END_M:
                self._ahead = anew
        if self._last_lap:  # in a gap between frames the car may pass all the gates in sight
            self._ahead = self._last_lap.extend(self._passed, self._ahead)
        self.gates = np.concatenate((self._passed[-_BEHIND_GATES:], self._ahead))

    def move(self, shift: Pose) -> None:
        """With the map around the car. `whole_lap` finds where the earlier gates have gone."""
        self._passed, self._ahead = self._passed.copy(), self._ahead.copy()
        for gates in self._passed[-_BEHIND_GATES:], self._ahead:
            gates[..., :2] = shift.to_parent(gates[..., :2])
            gates[..., HEADING] += shift.yaw

    def centre_line(self) -> Route:
        points, gate_at = self._centre_line(self.gates)
        left, right = self.gates[:, 0, :2].copy(), self.gates[:, 1, :2].copy()
        return Route(points, SPACING_M, False, left, right, gate_at)

    def whole_lap(self, pose: Pose, cones: Landmarks) -> Lane | None:
        """The closed lane, once a gate just ahead is one that the car passed long ago."""
        passed, ahead, early = self._passed, self._ahead, self._passed[:-_MIN_LAP_GATES, None]
        away = lengths((early[..., 0, :2] + early[..., 1, :2]) / 2 - pose[:2])
        if len(early) < _MIN_LAP_GATES or away.min() > _CLOSING_M + _SAME_CONE_M:
            return None
        same = (lengths(early[..., :2] - ahead[..., :2]) < _SAME_CONE_M).all(axis=2)
        same &= ahead[:, :, REAL].all(axis=1) & early[..., REAL].all(axis=2)
        same &= lengths(ahead[:, :, :2].mean(axis=1) - pose[:2]) < _CLOSING_M
        if not same.any():
            return None
        pairs = np.argwhere(same)  # of the last lap alone, if the car has driven several
        first, last = pairs[pairs[:, 0] > pairs[-1, 0] - _MIN_LAP_GATES][0]
        ends = _without_needless_guesses(np.concatenate([passed[first:], ahead[:last]]))
        return lane_on_map(Lane(ends[:, 0], ends[:, 1], closed=True), cones.positions)


def _without_needless_guesses(gates: Floats) -> Floats:
    """The ends of a lap's gates. One that was imagined between two near cones goes to the first."""
    ends, rows = gates[:, :, :2].copy(), np.arange(len(gates))
    for side in range(2):
        real = np.flatnonzero(gates[:, side, REAL])
        at = np.searchsorted(real, rows, "right")
        before, after = ends[real[at - 1], side], ends[real[at % len(real)], side]
        is_near = lengths(after - before) < _NO_CONE_MISSING_M
        ends[is_near, side] = before[is_near]
    return ends[np.any(ends != np.roll(ends, 1, axis=0), axis=(1, 2))]


def lane_on_map(lane: Lane, positions: Floats) -> Lane:
    """The same lane, with its cones where the map now has them."""
    ends = np.stack([lane.left, lane.right], axis=1)
    from_start = ends[::-1].copy()
    _follow_cones(ends, positions)
    # Where the loop has just closed the shift has a step, which hides what lies beyond it.
    if (is_lost := ~np.isin(ends[..., 0], positions[:, 0])).any():
        _follow_cones(from_start, positions)
        is_lost &= np.isin(from_start[::-1, :, 0], positions[:, 0])
        ends[is_lost] = from_start[::-1][is_lost]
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
                cone_x, cone_y = positions[cone, 0], positions[cone, 1]
                squared = (cone_x - x - shift_x) ** 2 + (cone_y - y - shift_y) ** 2
                if squared < nearest:
                    nearest, near_x, near_y = squared, cone_x, cone_y
            ends[gate, side, 0], ends[gate, side, 1] = near_x, near_y
            shift_x, shift_y = (shift_x + near_x - x) / 2, (shift_y + near_y - y) / 2


def _gate_at(pose: Pose) -> Floats:
    gate = np.zeros((2, END_FIELDS))
    set_gate_at(gate, *pose)
    return gate


@inline
def set_gate_at(gate: Floats, x: float, y: float, yaw: float) -> None:
    """Of imagined cones, on either side of the car."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    for side in range(2):
        end, left = gate[side], (0.5 - side) * _FIRST_WIDTH_M
        for field in range(END_FIELDS):
            end[field] = 0.0
        end[0], end[1] = x - 0.5 * cos - left * sin, y - 0.5 * sin + left * cos
        end[HEADING], end[FIRMNESS] = yaw, 0.5
        end[SPACING], end[WIDTH] = _FIRST_SPACING_M, _FIRST_WIDTH_M


@inline
def _last_passed(gates: Floats, x: float, y: float) -> int:
    """As `count_passed`, or -1 if the point is not in that lane."""
    passed = count_passed(gates, x, y)
    return -1 if is_astray(gates[passed:], x, y) else passed


@inline
def count_passed(gates: Floats, x: float, y: float) -> int:
    """The index of the last gate that is behind the point."""
    for i in range(1, len(gates)):
        left, right = gates[i, 0], gates[i, 1]
        if (right[0] - left[0]) * (y - left[1]) <= (right[1] - left[1]) * (x - left[0]):
            return i - 1
    return max(len(gates) - 1, 0)


@inline
def is_astray(gates: Floats, x: float, y: float) -> bool:
    """A gate may be long, so the car is near the lane if it is near any part of one."""
    for gate in gates[:3]:
        dx, dy = gate[1, 0] - gate[0, 0], gate[1, 1] - gate[0, 1]
        to_x, to_y = x - gate[0, 0], y - gate[0, 1]
        along = min(max((to_x * dx + to_y * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        if math.hypot(to_x - along * dx, to_y - along * dy) < _ASTRAY_M:
            return False
    return True


@kernel
def _centre_line(gates: Floats) -> tuple[Floats, Indices]:
    """Through the middles of the gates: evenly spaced, and smoothed but for its ends."""
    most = 2
    for row in range(1, len(gates)):
        (x, y), (last_x, last_y) = middle_of(gates[row]), middle_of(gates[row - 1])
        most += int(math.hypot(x - last_x, y - last_y) / SPACING_M) + 2
    points, gate_at, count = np.empty((most, 2)), np.zeros(most, np.intp), 1
    points[0, 0], points[0, 1] = middle_of(gates[0])
    for row in range(1, len(gates)):
        (x, y), last_x, last_y = middle_of(gates[row]), points[count - 1, 0], points[count - 1, 1]
        gap = math.hypot(x - last_x, y - last_y)
        for step in range(1, int(gap / SPACING_M) + 1):
            share = step * SPACING_M / gap
            points[count, 0] = last_x + (x - last_x) * share
            points[count, 1] = last_y + (y - last_y) * share
            gate_at[count], count = row - 1, count + 1
    if count == 1:
        points[1, 0] = points[0, 0] + SPACING_M * math.cos(gates[0, 0, HEADING])
        points[1, 1] = points[0, 1] + SPACING_M * math.sin(gates[0, 0, HEADING])
        count = 2
    line = np.empty((count, 2))
    for i in range(count):
        span, x, y, total = min(i, count - 1 - i, len(_SMOOTHING) - 1), 0.0, 0.0, 0.0
        for j in range(i - span, i + span + 1):
            weight = _SMOOTHING[abs(j - i)]
            x, y, total = x + weight * points[j, 0], y + weight * points[j, 1], total + weight
        line[i, 0], line[i, 1] = x / total, y / total
    for row in range(1, len(gates)):
        for side in range(2):
            before, gate = gates[row - 1, side], gates[row, side]
            cone = gates[row, 1 - side]
            if cone[REAL] and math.hypot(gate[0] - before[0], gate[1] - before[1]) > _LONG_GAP_M:
                _make_room(line, cone)
    return line, gate_at[:count]


@inline
def _make_room(line: Floats, cone: Floats) -> None:
    """The chord of a long gap cuts a bend short, and pushes the line at the cone across from it."""
    nearest, least = 0, math.inf
    for i in range(len(line)):
        gap = math.sqrt((line[i, 0] - cone[0]) ** 2 + (line[i, 1] - cone[1]) ** 2)
        nearest, least = (i, gap) if gap < least else (nearest, least)
    share = min(max(cone[WIDTH] / 2 - least, 0.0), _MOST_ROOM_M) / max(least, 1e-9)
    dx, dy = share * (line[nearest, 0] - cone[0]), share * (line[nearest, 1] - cone[1])
    for i in range(len(line)):
        weight = math.exp(-0.5 * ((i - nearest) / _ROOM_POINTS) ** 2)
        line[i, 0], line[i, 1] = line[i, 0] + weight * dx, line[i, 1] + weight * dy
