"""Casts a sweep's beams, and turns their echoes into points.

A column is the fan of beams that fire together. A beam has two echoes: from what its centre meets,
and from a nearer solid that only its rim touches.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.sim.sensors.scene.paints import ASPHALT, finish_at
from fsai_sim.sim.sensors.scene.solids import (
    Solids,
    Vector,
    dot,
    facing,
    in_axes_of,
    meet,
    moved,
    shape_of,
)
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import cos_and_sin

Singles = NDArray[np.float32]

ORIGIN, FORWARD, LEFT, UP = range(4)
CENTRE, RIM = range(2)
_RIM_SHARE = 0.25  # of the beam's power: between none and half of it falls on the solid
_RESOLVED_M = 0.5  # echoes that are closer than this are one pulse
_RATED_REFLECTIVITY = 0.1
_WEAK_SIGNAL = 4.0
_FULL_INTENSITY = 100.0  # of a white wall, head on


class Beams(NamedTuple):
    azimuths: Floats  # (columns, 2): cosine and sine
    elevations: Floats  # (rings, 2): the same
    times: Floats  # of each column
    divergence: float
    min_range: float
    max_range: float
    range_noise: float
    dropout: float
    dual_return: bool


class Echoes(NamedTuple):
    """Each is (2, columns, rings), for CENTRE and RIM."""

    ranges: Floats
    albedos: Floats  # the share of the light that comes back, against a white wall's


@inline
def _vector(fans: Floats, column: int, which: int) -> Vector:
    return fans[column, which, 0], fans[column, which, 1], fans[column, which, 2]


@kernel
def cast_at_ground(
    beams: Beams, position: Floats, axes: Floats, motion: Floats, fans: Floats, echoes: Echoes
) -> None:
    """Also fills `fans`, which is (columns, 4, 3): each one's origin and axes in the track's frame.

    The lidar has that `position` and those `axes` on a level car. The car has held the velocity
    and yaw rate of `motion` through the sweep, and ends at its pose.
    """
    (ranges, albedos), elevations = echoes, beams.elevations
    x, y, yaw, vx, vy, yaw_rate = motion[0], motion[1], motion[2], motion[3], motion[4], motion[5]
    for column in range(len(fans)):
        fan, half_turn = fans[column], yaw_rate * beams.times[column] / 2
        cos, sin = beams.azimuths[column, 0], beams.azimuths[column, 1]
        for axis in range(3):
            fan[ORIGIN, axis], fan[UP, axis] = position[axis], axes[axis, 2]
            fan[FORWARD, axis] = cos * axes[axis, 0] + sin * axes[axis, 1]
            fan[LEFT, axis] = cos * axes[axis, 1] - sin * axes[axis, 0]
        cos, sin = cos_and_sin(yaw + 2 * half_turn)
        for row in range(4):
            ahead, left = fan[row, 0], fan[row, 1]
            fan[row, 0], fan[row, 1] = cos * ahead - sin * left, sin * ahead + cos * left
        chord_s = 2 * math.sin(half_turn) / yaw_rate if half_turn else beams.times[column]
        cos, sin = cos_and_sin(yaw + half_turn)
        fan[ORIGIN, 0] += x + chord_s * (cos * vx - sin * vy)
        fan[ORIGIN, 1] += y + chord_s * (sin * vx + cos * vy)
        height, forward, up = fan[ORIGIN, 2], fan[FORWARD, 2], fan[UP, 2]
        for ring in range(len(elevations)):
            fall = max(-forward * elevations[ring, 0] - up * elevations[ring, 1], 0.0)
            ranges[CENTRE, column, ring] = height / fall if fall > 0 else math.inf
            ranges[RIM, column, ring] = math.inf
            # Rough ground sends back more of a grazing beam than Lambert's cosine would.
            albedos[CENTRE, column, ring] = ASPHALT.reflectivity * math.sqrt(fall)


@kernel
def cast_at_solids(
    fans: Floats, beams: Beams, turn: float, travel: float, solids: Solids, echoes: Echoes
) -> None:
    """From one column to the next, a fan turns and travels no more than `turn` and `travel`."""
    (ranges, albedos), elevations = echoes, beams.elevations
    for index in range(len(solids)):
        shape, paint = shape_of(solids[index]), solids[index].paint
        middle = moved(shape.foot, shape.axis, shape.height / 2)
        size = math.sqrt(shape.half_length**2 + shape.half_width**2 + shape.height**2 / 4)
        column = -1
        while column + 1 < len(fans):
            column += 1
            origin, forward = _vector(fans, column, ORIGIN), _vector(fans, column, FORWARD)
            offset = moved(middle, origin, -1.0)
            distance, ahead = math.sqrt(dot(offset, offset)), dot(offset, forward)
            half_beam = distance * beams.divergence / 2
            reach = size + 2 * half_beam
            gap = max(abs(dot(offset, _vector(fans, column, LEFT))), -ahead) - reach
            if gap > 0:  # skip the columns that cannot close it
                column += int(gap / ((distance + gap) * turn + travel))
                continue
            up = _vector(fans, column, UP)
            above, start = dot(offset, up), in_axes_of(shape, moved(origin, shape.foot, -1.0))
            forward, up = in_axes_of(shape, forward), in_axes_of(shape, up)
            for ring in range(len(elevations)):
                cos, sin = elevations[ring, 0], elevations[ring, 1]
                if abs(above * cos - ahead * sin) > reach:
                    continue
                direction = moved(moved((0.0, 0.0, 0.0), forward, cos), up, sin)
                for echo in range(2):
                    grown = half_beam if echo == RIM else 0.0
                    hit = meet(shape, start, direction, grown)
                    if hit.distance + grown < ranges[echo, column, ring]:
                        finish = finish_at(paint, hit.level, shape.top_radius > 0)
                        lit = _RIM_SHARE if echo == RIM else -facing(hit, direction)
                        ranges[echo, column, ring] = hit.distance + grown
                        albedos[echo, column, ring] = finish.reflectivity * lit
                    if hit.distance < math.inf:
                        break


@inline
def _signal(beams: Beams, distance: float, albedo: float) -> float:
    """1 for the dark target of a data sheet at the rated range, and 0 for no echo."""
    if not beams.min_range <= distance <= beams.max_range:
        return 0.0
    return albedo / _RATED_REFLECTIVITY * (beams.max_range / distance) ** 2


@inline
def _is_heard(signal: float, dropout: float, chance: float) -> bool:
    """The odds of a loss are those of `dropout`, times 1 + (_WEAK_SIGNAL / signal) squared."""
    lost, kept = dropout * (signal**2 + _WEAK_SIGNAL**2), (1 - dropout) * signal**2
    return kept > 0 and chance * (lost + kept) >= lost


@kernel
def gather_points(
    beams: Beams,
    echoes: Echoes,
    chances: Singles,
    noise: Singles,
    cloud: tuple[Singles, Singles, NDArray[np.uint16], Singles],
) -> int:
    """Fill the cloud's points, intensities, rings and times in firing order, and count them."""
    (ranges, albedos), (points, intensities, rings, times), count = echoes, cloud, 0
    for column in range(len(beams.azimuths)):
        for ring in range(len(beams.elevations)):
            far, near = ranges[CENTRE, column, ring], ranges[RIM, column, ring]
            if min(far, near) > beams.max_range:
                continue
            centre = _signal(beams, far, albedos[CENTRE, column, ring])
            is_apart = near < far - _RESOLVED_M
            rim = _signal(beams, near, albedos[RIM, column, ring]) if is_apart else 0.0
            has_centre = _is_heard(centre, beams.dropout, chances[column, ring])
            has_rim = _is_heard(rim, beams.dropout, chances[column, ring])
            if not (has_centre or has_rim):
                continue
            first = RIM if has_rim and (beams.dual_return or rim > centre) else CENTRE
            last = CENTRE if has_centre else RIM
            for number in range(2 if beams.dual_return else 1):
                echo = last if number else first
                distance = ranges[echo, column, ring] + beams.range_noise * noise[column, ring]
                level = distance * beams.elevations[ring, 0]
                points[count, 0] = level * beams.azimuths[column, 0]
                points[count, 1] = level * beams.azimuths[column, 1]
                points[count, 2] = distance * beams.elevations[ring, 1]
                intensities[count] = np.rint(_FULL_INTENSITY * albedos[echo, column, ring])
                rings[count], times[count] = ring, beams.times[column]
                count += 1
    return count
