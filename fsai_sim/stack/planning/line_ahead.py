"""A racing line through the lane seen so far, planned anew from each frame.

It starts on the last one, so the car's line has no step, and ends in the middle of the lane at a
speed from which the car can stop or take any corner.
"""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fsai_sim.inputs.readings import Odometry
from fsai_sim.stack.boundaries import Boundaries
from fsai_sim.stack.planning.lap_cost import Nodes
from fsai_sim.stack.planning.line_search import improve
from fsai_sim.stack.planning.minimum_time import NODE_M, SMOOTHING_M, first_speeds
from fsai_sim.stack.resampled import CREEP_MPS
from fsai_sim.stack.vehicle_limits import VehicleLimits
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats, Indices, interpolate_rows, lengths
from fsai_sim.track.lane import Route
from fsai_sim.vehicle.parameters import GRAVITY

_BEHIND, _PINNED, _PAST_END = 2, 3, 2  # nodes
_MIN_AHEAD_M, _PADDING = 5.0, 10
_HOLD, _END_HOLD, _JOINING_HOLD = 400.0, 2.0, 0.03
_FRAMES, _REACTION_S = 7, 0.1
_ON_LINE_M, _FADE = 0.35, 0.6
_STIFFNESSES, _STEPS = (1.0, 3.0, 10.0), 5


class LineAhead:
    def __init__(self) -> None:
        self._last: tuple[Floats, Floats] | None = None
        self._seen_m: deque[float] = deque(maxlen=_FRAMES)
        self._improve: Callable[..., float] | None = None

    def plan(
        self,
        car: VehicleLimits,
        lane: Route,
        boundaries: Boundaries,
        clearance_m: float,
        motion: Odometry,
        onto_mps: float | None = None,
    ) -> tuple[Floats, Floats] | None:
        """Points and speeds. None if too little of the lane lies ahead.

        With `onto_mps`, the lane's points are a racing line, which it joins at that speed.
        """
        if (nodes := _nodes_from(lane, motion, clearance_m, onto_mps)) is None:
            self._last = None
            return None
        offsets, speeds = np.zeros(len(nodes.slots)), first_speeds(car, lane, nodes)
        known = 0
        if self._last:
            points, last_speeds = self._last
            across, index, known = _crossings(nodes, points)
            here = _crossings(nodes, _arc_of(motion))[0][_BEHIND]
            known = known if known > _PINNED and abs(across[_BEHIND] - here) < _ON_LINE_M else 0
            offsets[:known] = across[:known]
            speeds[:known] = np.maximum(speeds, last_speeds[index])[:known]
        if not known:
            known = _PINNED + 1
            offsets[:known] = _crossings(nodes, _arc_of(motion))[0][:known]
        offsets[known:] = offsets[known - 1] * _FADE ** np.arange(1, len(offsets) - known + 1)
        nodes.anchors[:_PINNED] = offsets[:_PINNED]
        unknowns = np.column_stack([offsets, np.minimum(speeds, nodes.tops) ** 2 / 2]).ravel()
        problem, damping = (car, boundaries, nodes, unknowns), 1.0
        self._improve = self._improve or compiled_for(improve, *problem, 0.0, 0.0, 0)
        for stiffness in _STIFFNESSES:
            damping = self._improve(*problem, stiffness, damping, _STEPS)
        points = nodes.centres + unknowns[::2, None] * nodes.normals
        speeds = np.sqrt(2 * unknowns[1::2])
        speeds[0] = speeds[1]
        self._last = points, speeds
        if not onto_mps:
            speeds = np.minimum(speeds, self._cruising_speed(car, nodes, motion.vx))
        return points[:-1], np.append(speeds[:-2], 0.0)

    def _cruising_speed(self, car: VehicleLimits, nodes: Nodes, speed: float) -> float:
        """The lane's end jumps on from gate to gate. To chase it would make the pedals chatter."""
        self._seen_m.append(
            float(lengths(np.diff(nodes.centres[_BEHIND:-_PAST_END], axis=0)).sum())
        )
        braking = min(car.grip_share * car.chassis.tyre.friction * GRAVITY, car.chassis.braking)
        room_m = max(min(self._seen_m) - _REACTION_S * speed, 0.0)
        return math.sqrt(CREEP_MPS**2 + 2 * braking * room_m)


def _nodes_from(
    lane: Route, motion: Odometry, clearance_m: float, onto_mps: float | None
) -> Nodes | None:
    """From just behind the car to just past the last gate."""
    padded = np.pad(lane.points, ((_PADDING, _PADDING), (0, 0)), "reflect", reflect_type="odd")
    smoothing = SMOOTHING_M / lane.spacing
    smooth = padded if onto_mps else gaussian_filter1d(padded, smoothing, 0, mode="nearest")
    tangents = np.gradient(smooth, axis=0)
    x, y, yaw = motion.pose
    wrong_way = tangents @ (math.cos(yaw), math.sin(yaw)) < 0
    here = int(np.argmin(lengths(smooth - (x, y)) + 10 * wrong_way))
    along = np.append(0, np.cumsum(lengths(np.diff(smooth, axis=0))))
    direction = tangents[here] / max(math.hypot(*tangents[here]), 1e-9)
    start = along[here] + direction @ ((x, y) - smooth[here])
    ahead_m = along[-1 - _PADDING] - start
    if ahead_m < _MIN_AHEAD_M or start < _BEHIND * NODE_M:
        return None
    count = round(ahead_m / NODE_M)
    wanted = start + np.arange(-_BEHIND, count + _PAST_END + 1) * (ahead_m / count)
    table = interpolate_rows(wanted, along, np.column_stack([smooth, tangents]))
    index = np.clip(np.searchsorted(along, wanted) - _PADDING - 1, 0, len(lane.points) - 1)
    holds, tops = np.zeros(len(wanted)), np.full(len(wanted), math.inf)
    holds[:] = _JOINING_HOLD if onto_mps else 0.0
    holds[:_PINNED], holds[-_PAST_END - 1 :] = _HOLD, _END_HOLD
    tops[-_PAST_END - 1 :] = onto_mps or CREEP_MPS
    return Nodes(
        table[:, :2].copy(),
        np.ascontiguousarray(table[:, :1:-1] * (-1, 1) / lengths(table[:, 2:])[:, None]),
        lane.gate_at[index],
        np.arange(len(wanted)),
        False,
        np.full(len(wanted), clearance_m, float),
        np.ones(len(wanted)),
        np.zeros(len(wanted)),
        holds,
        tops,
    )


def _arc_of(motion: Odometry) -> Floats:
    """Where the car has been and is going, if it holds its curvature."""
    pose, vx, vy, yaw_rate = motion
    along, speed = np.linspace(-4, 4, 17), max(vx, 3.0)
    across = along * vy / speed + along**2 / 2 * yaw_rate / speed
    return pose.to_parent(np.column_stack([along, across]))


def _crossings(nodes: Nodes, points: Floats) -> tuple[Floats, Indices, int]:
    """Each node's offset to a line, the line's nearest point, and how many nodes it reaches."""
    index = np.argmin(lengths(points[1:-1] - nodes.centres[:, None]), axis=1) + 1
    before, at, after = points[index - 1], points[index], points[index + 1]
    slope, bend, gap = (after - before) / 2, (after + before) / 2 - at, at - nodes.centres
    tangents, share = nodes.normals[:, ::-1] * (1, -1), np.zeros((len(index), 1))
    pace = np.maximum(np.sum(slope * tangents, 1, keepdims=True), 0.1)
    for _ in range(3):  # on the parabola through three points
        share -= np.sum((gap + share * (slope + share * bend)) * tangents, 1, keepdims=True) / pace
        share = np.clip(share, -2, 2)
    offsets = np.sum((gap + share * (slope + share * bend)) * nodes.normals, 1)
    is_lost = (share[:, 0] > 1) | (np.abs(offsets) > 3)
    return offsets, index, int(np.argmax(np.append(is_lost, True)))
