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
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.lane import Route
from fsai_sim.vehicle.parameters import GRAVITY

_BEHIND, _PINNED, _PAST_END = 2, 3, 2  # nodes
_MIN_AHEAD_M, _PADDING = 5.0, 10
_HOLD, _END_HOLD, _JOINING_HOLD = 400.0, 2.0, 0.03
_FRAMES, _REACTION_S = 7, 0.1
_ON_LINE_M, _FADE = 0.35, 0.6
_STIFFNESSES, _STEPS = (1.0, 3.0, 10.0), 5
_ARC_M = np.linspace(-4, 4, 17)


class LineAhead:
    def __init__(self) -> None:
        self._last: tuple[Floats, Floats] | None = None
        self._seen_m: deque[float] = deque(maxlen=_FRAMES)
        self._improve: Callable[..., float] | None = None
        self._crossings = compiled_for(_crossings, *[np.zeros((3, 2))] * 3)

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
        known, arc = 0, self._crossings(nodes.centres, nodes.normals, _arc_of(motion))[0]
        if self._last:
            points, last_speeds = self._last
            across, index, known = self._crossings(nodes.centres, nodes.normals, points)
            is_on_line = known > _PINNED and abs(across[_BEHIND] - arc[_BEHIND]) < _ON_LINE_M
            known = known if is_on_line else 0
            offsets[:known] = across[:known]
            speeds[:known] = np.maximum(speeds, last_speeds[index])[:known]
        if not known:
            known = _PINNED + 1
            offsets[:known] = arc[:known]
        offsets[known:] = offsets[known - 1] * _FADE ** np.arange(1, len(offsets) - known + 1)
        nodes.anchors[:_PINNED] = offsets[:_PINNED]
        unknowns = np.array([offsets, np.minimum(speeds, nodes.tops) ** 2 / 2]).ravel("F")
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
        return points[:-1], np.concatenate([speeds[:-2], [0.0]])

    def _cruising_speed(self, car: VehicleLimits, nodes: Nodes, speed: float) -> float:
        """The lane's end jumps on from gate to gate. To chase it would make the pedals chatter."""
        centres = nodes.centres.view(complex)[_BEHIND:-_PAST_END]
        self._seen_m.append(float(abs(centres[1:] - centres[:-1]).sum()))
        braking = min(car.grip_share * car.chassis.tyre.friction * GRAVITY, car.chassis.braking)
        room_m = max(min(self._seen_m) - _REACTION_S * speed, 0.0)
        return math.sqrt(CREEP_MPS**2 + 2 * braking * room_m)


def _nodes_from(
    lane: Route, motion: Odometry, clearance_m: float, onto_mps: float | None
) -> Nodes | None:
    """From just behind the car to just past the last gate."""
    points, padding = lane.points, min(_PADDING, len(lane.points) - 1)
    before, after = points[padding:0:-1], points[::-1][1 : padding + 1]
    padded = np.concatenate([2 * points[0] - before, points, 2 * points[-1] - after])
    if not onto_mps:
        padded = gaussian_filter1d(padded, SMOOTHING_M / lane.spacing, 0, mode="nearest")
    line, (x, y, yaw) = padded @ (1, 1j), motion.pose  # x + iy
    chords, from_line = line[1:] - line[:-1], complex(x, y) - line
    tangents = np.concatenate([chords[:1], (chords[1:] + chords[:-1]) / 2, chords[-1:]])
    wrong_way = (tangents * complex(math.cos(yaw), -math.sin(yaw))).real < 0
    here = (abs(from_line) + 10 * wrong_way).argmin()
    along = np.concatenate([[0.0], abs(chords).cumsum()])
    direction = tangents[here] / max(abs(tangents[here]), 1e-9)
    start = along[here] + (from_line[here] * direction.conjugate()).real
    ahead_m = along[-1 - padding] - start
    if ahead_m < _MIN_AHEAD_M or start < _BEHIND * NODE_M:
        return None
    count = round(ahead_m / NODE_M)
    wanted = start + np.arange(-_BEHIND, count + _PAST_END + 1) * (ahead_m / count)
    normals = 1j * np.interp(wanted, along, tangents)
    holds = np.full(len(wanted), _JOINING_HOLD if onto_mps else 0.0)
    tops = np.full(len(wanted), math.inf)
    holds[:_PINNED], holds[-_PAST_END - 1 :] = _HOLD, _END_HOLD
    tops[-_PAST_END - 1 :] = onto_mps or CREEP_MPS
    return Nodes(
        np.interp(wanted, along, line)[:, None].view(float),
        (normals / abs(normals))[:, None].view(float),
        lane.gate_at.take(along.searchsorted(wanted) - padding - 1, mode="clip"),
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
    across = (vy + yaw_rate / 2 * _ARC_M) * _ARC_M / max(vx, 3.0)
    return np.ascontiguousarray(pose.to_parent(np.array([_ARC_M, across]).T))


@kernel
def _crossings(centres: Floats, normals: Floats, line: Floats) -> tuple[Floats, Indices, int]:
    """Each node's offset to a line, the line's nearest point, and how many nodes it reaches."""
    offsets, nearest, reached = np.empty(len(centres)), np.empty(len(centres), np.intp), 0
    for node in range(len(centres)):
        x, y, at, least = centres[node, 0], centres[node, 1], 1, math.inf
        for i in range(1, len(line) - 1):
            squared = (line[i, 0] - x) ** 2 + (line[i, 1] - y) ** 2
            at, least = (i, squared) if squared < least else (at, least)
        # On the parabola through three points, in axes along the lane and across it.
        turn = complex(normals[node, 1], normals[node, 0])
        gap = complex(line[at, 0] - x, line[at, 1] - y) * turn
        back = complex(line[at - 1, 0] - x, line[at - 1, 1] - y) * turn
        on = complex(line[at + 1, 0] - x, line[at + 1, 1] - y) * turn
        slope, bend, share = 0.5 * (on - back), 0.5 * (on + back) - gap, 0.0
        for _ in range(3):
            share -= (gap + share * (slope + share * bend)).real / max(slope.real, 0.1)
            share = min(max(share, -2.0), 2.0)
        offsets[node], nearest[node] = (gap + share * (slope + share * bend)).imag, at
        reached += reached == node and share <= 1 and abs(offsets[node]) <= 3
    return offsets, nearest, reached
