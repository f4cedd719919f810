"""What the racing line minimises: the lap's time, and the squares of every limit that it breaks.

Each node has two unknowns: its offset from the centre line, and half the square of its speed. A
node's terms depend on four offsets and two speeds, so the Gauss-Newton matrix is a narrow band.
"""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.stack.boundaries import GAPS, Boundaries, measure_gaps
from fsai_sim.stack.vehicle_limits import VehicleLimits, demands, slip_at
from fsai_sim.support.compiling import inline, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.trigonometry import angle_of, wrap

BAND = 14
_LOCAL = 6
# The terms of a node. From _SMOOTH on each is squared, and from _LIMITS on only above zero.
_TIME, _FORWARD, _LATERAL, _SMOOTH, _LIMITS, _GAPS = 0, 1, 2, 3, 5, 10
_TERMS = _GAPS + GAPS
_NUDGE = 1e-6
_LOCK_SHARE, _RATE_SHARE = 0.96, 0.75
_SMOOTHNESS, _CENTRING = 0.04, 0.004
_GAP_WEIGHT, _LOCK_WEIGHT, _RATE_WEIGHT, _TOP_WEIGHT = 2.0, 2.0, 0.4, 1.0


class Nodes(NamedTuple):
    centres: Floats
    normals: Floats
    gates: Indices
    slots: Indices  # each node's place among the unknowns: neighbours lie close, also on a loop
    closed: bool
    clearances: Floats
    grips: Floats  # each node's share of what the car's limits allow
    anchors: Floats  # offsets at which the nodes are held,
    holds: Floats  # and how firmly
    tops: Floats  # speeds


@subkernel
def lap_cost(
    car: VehicleLimits,
    boundaries: Boundaries,
    nodes: Nodes,
    unknowns: Floats,
    stiffness: float,
    slopes: bool,
) -> tuple[float, Floats, Floats]:
    """With `slopes`, also its gradient and the lower band of its matrix."""
    count, cost = len(nodes.centres), 0.0
    gradient, band = np.zeros(2 * count), np.zeros((BAND, 2 * count * slopes))
    where, local, gaps = np.empty(_LOCAL, np.intp), np.empty(_LOCAL), np.empty((GAPS, 4))
    terms, weights, jacobian = np.empty(_TERMS), np.empty(_TERMS), np.empty((_LOCAL, _TERMS))
    for i in range(count):
        offset, energy = 2 * nodes.slots[i], 2 * nodes.slots[i] + 1
        away = unknowns[offset] - nodes.anchors[i]
        excess = unknowns[energy] - nodes.tops[i] ** 2 / 2
        cost += 0.5 * (nodes.holds[i] * away**2 + _TOP_WEIGHT * max(excess, 0.0) ** 2)
        if slopes:
            gradient[offset], gradient[energy] = nodes.holds[i] * away, _TOP_WEIGHT * max(excess, 0)
            band[0, offset], band[0, energy] = nodes.holds[i], _TOP_WEIGHT * (excess > -0.1)
    for i in range(0 if nodes.closed else 1, count if nodes.closed else count - 2):
        for j in range(4):
            where[j] = 2 * nodes.slots[_index(i + j - 1, count)]
        where[4], where[5] = where[1] + 1, where[2] + 1
        for j in range(_LOCAL):
            local[j] = unknowns[where[j]]
        pose = _terms(car, nodes, i, local, terms)
        measure_gaps(boundaries, nodes.gates[i], car.body, *pose, gaps)
        _gap_terms(nodes.clearances[i], gaps, pose, pose, terms)
        cost += terms[_TIME]
        for k in range(_SMOOTH, _TERMS):
            weights[k] = 1.0 if k < _LIMITS else stiffness * (terms[k] > 0)
            cost += 0.5 * weights[k] * terms[k] ** 2
        if not slopes:
            continue
        # Gauss-Newton does not see that the friction circle is round; this stands in for it.
        weights[_FORWARD] = weights[_LATERAL] = 0.15 * terms[_TIME]
        for j in range(_LOCAL):
            local[j] += _NUDGE
            moved = _terms(car, nodes, i, local, jacobian[j])
            _gap_terms(nodes.clearances[i], gaps, pose, moved, jacobian[j])
            local[j] -= _NUDGE
            for k in range(_TERMS):
                jacobian[j, k] = (jacobian[j, k] - terms[k]) * (1 / _NUDGE)
        _accumulate(where, terms, weights, jacobian, gradient, band)
    return cost, gradient, band


@inline
def _accumulate(
    where: Indices, terms: Floats, weights: Floats, jacobian: Floats, gradient: Floats, band: Floats
) -> None:
    for j in range(_LOCAL):
        gradient[where[j]] += jacobian[j, _TIME]
        for k in range(_FORWARD, _TERMS):
            if weights[k]:
                pull = weights[k] * jacobian[j, k]
                gradient[where[j]] += pull * terms[k] * (k >= _SMOOTH)
                for other in range(_LOCAL):
                    if where[other] >= where[j]:
                        band[where[other] - where[j], where[j]] += pull * jacobian[other, k]


@inline
def _index(i: int, count: int) -> int:
    """Round a loop, without the division of `%`. Below zero, it counts from the end already."""
    return i - count if i >= count else i


@inline
def _chord(nodes: Nodes, i: int, offset: float, next_offset: float) -> tuple[float, float]:
    count, centres, normals = len(nodes.centres), nodes.centres, nodes.normals
    a, b = _index(i, count), _index(i + 1, count)
    return (
        (centres[b, 0] - centres[a, 0]) + next_offset * normals[b, 0] - offset * normals[a, 0],
        (centres[b, 1] - centres[a, 1]) + next_offset * normals[b, 1] - offset * normals[a, 1],
    )


@inline
def _bend(into: tuple[float, float], out: tuple[float, float]) -> tuple[float, float]:
    """The curvature between two chords, and the length of the second."""
    before, after = math.sqrt(into[0] ** 2 + into[1] ** 2), math.sqrt(out[0] ** 2 + out[1] ** 2)
    cross, dot = into[0] * out[1] - into[1] * out[0], into[0] * out[0] + into[1] * out[1]
    return 4 * cross / (before * after + dot) / (before + after), after


@inline
def _terms(
    car: VehicleLimits, nodes: Nodes, i: int, local: Floats, terms: Floats
) -> tuple[float, float, float]:
    """All but the gaps. Returns the pose of the body."""
    into, out = _chord(nodes, i - 1, local[0], local[1]), _chord(nodes, i, local[1], local[2])
    curvature, length = _bend(into, out)
    next_curvature, _ = _bend(out, _chord(nodes, i + 1, local[2], local[3]))
    speed = math.sqrt(local[4] + local[5])
    forward, lateral = (local[5] - local[4]) / length, 2 * local[4] * curvature
    swing = (next_curvature - curvature) / length * speed
    steering = swing * car.wheelbase / (1 + (car.wheelbase * curvature) ** 2) / car.steer_rate
    front, rear, pedals = demands(car, speed, forward, lateral, swing * speed + forward * curvature)
    grip = 10 * car.chassis.tyre.friction
    terms[_TIME], terms[_FORWARD], terms[_LATERAL] = length / speed, forward / grip, lateral / grip
    terms[_SMOOTH], terms[_SMOOTH + 1] = _SMOOTHNESS * steering, _CENTRING * local[1]
    terms[_LIMITS], terms[_LIMITS + 1] = front / nodes.grips[i] - 1, rear / nodes.grips[i] - 1
    terms[_LIMITS + 2], limits = pedals - 1, car.limits
    lock = abs(angle_of(1.0, curvature * car.wheelbase) - limits.steer_offset)
    lock /= limits.steer_gain * limits.max_steer
    terms[_LIMITS + 3] = _LOCK_WEIGHT * (lock - _LOCK_SHARE)
    terms[_LIMITS + 4] = _RATE_WEIGHT * (abs(steering) - _RATE_SHARE)
    heading = angle_of(out[0], out[1]) - curvature * length / 2
    return (
        nodes.centres[i, 0] + local[1] * nodes.normals[i, 0],
        nodes.centres[i, 1] + local[1] * nodes.normals[i, 1],
        heading + slip_at(car, speed, lateral),
    )


@inline
def _gap_terms(
    clearance: float,
    gaps: Floats,
    measured: tuple[float, ...],
    pose: tuple[float, ...],
    terms: Floats,
) -> None:
    turn = wrap(pose[2] - measured[2])
    for k in range(GAPS):
        moved = gaps[k, 1] * (pose[0] - measured[0]) + gaps[k, 2] * (pose[1] - measured[1])
        terms[_GAPS + k] = _GAP_WEIGHT * (clearance - gaps[k, 0] - moved - gaps[k, 3] * turn)
