"""A cone stops the beams that meet it. Spray, a tuft of grass or a stone lets them pass."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.trigonometry import angle_of

_BESIDE_M, _BEYOND_M = 0.4, 0.3
_CORE_RADIUS_M, _CORE_HEIGHT_M = 0.07, 0.3  # a solid that fits within every cone
_TIP_M = 0.36
_BESIDE_RAD = 0.05
_OVER_M = 0.04  # from the axis: the radius of a cone, two thirds of the way up
_ROW_M = 0.02  # a beam no higher than this above its top may have passed beside it
_CLEARANCE_M = 0.03
_WIDE_UP_TO_M = 0.18  # a beam as low as this does not slip past a cone
_BINS_PER_RAD, _MIDDLE_BIN = 1000, 3200


class PassingBeams(NamedTuple):
    """For each place, of the returns from beyond it whose beams passed at a cone's height."""

    through: Indices  # how many would have met a cone there
    beside: Indices  # how many passed near: with none, `through` proves nothing
    lowest_m: Floats  # these two: of those that are level with a cone's wide part
    highest_m: Floats
    over_m: Floats  # the lowest that passed straight over what stands there


@kernel
def passing_beams(
    points: NDArray[np.float32], feet: Floats, tops: Floats, most: int
) -> PassingBeams:
    """`feet` are (n, 3) places on the ground, seen from the origin. `through` stops at `most`.

    It is quickest when they are in the order of their bearings.
    """
    through, beside = np.zeros(len(feet), np.intp), np.zeros(len(feet), np.intp)
    lowest, highest, lengths = np.zeros(len(feet)), np.zeros(len(feet)), np.zeros((len(feet), most))
    polar, azimuths, over = np.zeros((len(feet), 3)), np.zeros(len(points)), np.zeros(len(feet))
    spans = np.zeros((2 * _MIDDLE_BIN, 2), np.intp)  # of the feet that each azimuth may be near
    nearest = np.zeros(len(spans))  # the squared distance of the nearest of them
    for foot in range(len(feet)):
        bearing, distance = (
            angle_of(feet[foot, 0], feet[foot, 1]),
            math.hypot(feet[foot, 0], feet[foot, 1]),
        )
        angle = min(_BESIDE_M / distance, _BESIDE_RAD)
        polar[foot, 0], polar[foot, 1], polar[foot, 2] = bearing, distance, angle
        lowest[foot], highest[foot], over[foot] = math.inf, -math.inf, math.inf
        first = int((bearing - angle) * _BINS_PER_RAD + _MIDDLE_BIN)
        for at in range(first, first + int(2 * angle * _BINS_PER_RAD) + 2):
            nearest[at] = min(nearest[at], distance**2) if spans[at, 1] else distance**2
            spans[at, 0], spans[at, 1] = spans[at, 0] if spans[at, 1] else foot, foot + 1
    for i in range(len(points)):
        azimuths[i] = angle_of(float(points[i, 0]), float(points[i, 1]))
    for i in range(len(points)):
        at = int(azimuths[i] * _BINS_PER_RAD + _MIDDLE_BIN)
        squared = points[i, 0] ** 2 + points[i, 1] ** 2
        for foot in range(spans[at, 0], spans[at, 1] if squared > nearest[at] else 0):
            aside, distance = abs(azimuths[i] - polar[foot, 0]), polar[foot, 1]
            if aside > polar[foot, 2]:
                continue
            length = math.sqrt(squared)
            height = points[i, 2] * distance / length - feet[foot, 2]
            if length > distance + _BEYOND_M and _CLEARANCE_M < height < _TIP_M:
                beside[foot] += 1
                if height < _WIDE_UP_TO_M:
                    lowest[foot], highest[foot] = (
                        min(lowest[foot], height),
                        max(highest[foot], height),
                    )
                if height > tops[foot] + _ROW_M and aside * distance < _OVER_M:
                    over[foot] = min(over[foot], height)
                is_new = aside * distance < _CORE_RADIUS_M * (1 - height / _CORE_HEIGHT_M)
                for earlier in range(through[foot]):  # a dual return is one beam
                    is_new &= lengths[foot, earlier] != length
                if is_new and through[foot] < most:
                    lengths[foot, through[foot]] = length
                    through[foot] += 1
    return PassingBeams(through, beside, lowest, highest, over)
