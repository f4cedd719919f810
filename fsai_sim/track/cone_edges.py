"""The detected cones, remembered in the odometry's frame as rows of a table."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import Colour

MOST_CONES = 160
X, Y, SIGHTINGS, BLUENESS, UNSEEN = range(5)  # the columns; the last counts frames
_BLUE, _YELLOW, _UNKNOWN = int(Colour.BLUE), int(Colour.YELLOW), int(Colour.UNKNOWN)
_SAME_CONE_M = 0.6
_NEAR_M = 6.0  # a cone this near may have left the view, and is kept
_MOST_UNSEEN = 6
_ALIGNED_WITHIN_M, _GATES_M = 12.0, (1.2, 0.4)
_LEAST_MATCHES = 3
_BLIND_M, _BESIDE = 3.0, math.cos(math.radians(35))


@kernel
def remember_cones(
    table: Floats,
    count: int,
    pose: tuple[float, float, float],
    positions: Floats,
    colours: NDArray[np.uint8],
    least_weight: float,
) -> int:
    """Takes in one frame of detections, made from `pose`. Returns the count of rows now.

    The more the poses drift, the more weight a new sighting needs.
    """
    x, y, cos, sin = pose[0], pose[1], math.cos(pose[2]), math.sin(pose[2])
    known = count
    for row in range(count):
        table[row, UNSEEN] += 1.0
    for i in range(len(positions)):
        at_x = x + cos * positions[i, 0] - sin * positions[i, 1]
        at_y = y + sin * positions[i, 0] + cos * positions[i, 1]
        match, least = count, _SAME_CONE_M**2
        for row in range(known):
            gap = (table[row, X] - at_x) ** 2 + (table[row, Y] - at_y) ** 2
            if gap < least:
                match, least = row, gap
        if match == len(table):
            continue
        if match == count:
            for column in range(table.shape[1]):
                table[count, column] = 0.0
            count += 1
        table[match, SIGHTINGS] += 1.0
        weight = max(1.0 / table[match, SIGHTINGS], least_weight)
        table[match, X] += weight * (at_x - table[match, X])
        table[match, Y] += weight * (at_y - table[match, Y])
        if colours[i] in (_BLUE, _YELLOW):
            table[match, BLUENESS] += 1.0 if colours[i] == _BLUE else -1.0
        elif colours[i] != _UNKNOWN:  # an orange cone that was once taken for blue has no side
            table[match, BLUENESS] = math.trunc(table[match, BLUENESS] / 2)
        table[match, UNSEEN] = 0.0
    kept = 0
    for row in range(count):
        dx, dy = table[row, X] - x, table[row, Y] - y
        is_passed = dx * dx + dy * dy < _NEAR_M**2 and cos * dx + sin * dy < 0.5
        if table[row, UNSEEN] < min(_MOST_UNSEEN, 2 * table[row, SIGHTINGS]) or (
            is_passed and table[row, SIGHTINGS] > 1
        ):
            for column in range(table.shape[1]):
                table[kept, column] = table[row, column]
            kept += 1
    return kept


@kernel
def carry_cones(
    table: Floats, count: int, pose: tuple[float, float, float], positions: Floats
) -> None:
    """Call before `remember_cones`, with the same frame.

    It shifts the table onto the frame, so that a slip makes no cone into two. And a cone that
    is too near or too far round for a detector is not counted as missed.
    """
    x, y, cos, sin = pose[0], pose[1], math.cos(pose[2]), math.sin(pose[2])
    for gate in _GATES_M:
        shift_x, shift_y, matches = 0.0, 0.0, 0
        for i in range(len(positions)):
            ahead, left = positions[i, 0], positions[i, 1]
            if ahead * ahead + left * left > _ALIGNED_WITHIN_M**2:
                continue
            at_x, at_y = x + cos * ahead - sin * left, y + sin * ahead + cos * left
            match, least = -1, gate**2
            for row in range(count):
                gap = (table[row, X] - at_x) ** 2 + (table[row, Y] - at_y) ** 2
                if gap < least:
                    match, least = row, gap
            if match >= 0:
                shift_x, shift_y = (
                    shift_x + at_x - table[match, X],
                    shift_y + at_y - table[match, Y],
                )
                matches += 1
        for row in range(count if matches >= _LEAST_MATCHES else 0):
            table[row, X] += shift_x / matches
            table[row, Y] += shift_y / matches
    for row in range(count):
        dx, dy = table[row, X] - x, table[row, Y] - y
        away = math.hypot(dx, dy)
        is_hidden = away < (_NEAR_M if cos * dx + sin * dy < _BESIDE * away else _BLIND_M)
        if is_hidden and table[row, SIGHTINGS] > 2:
            table[row, UNSEEN] = min(table[row, UNSEEN], 0.0)
