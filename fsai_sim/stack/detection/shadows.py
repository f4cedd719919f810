"""A cone stops the beams that meet it. Spray, a tuft of grass or a stone lets them pass."""

from typing import NamedTuple

import numpy as np

from fsai_sim.support.geometry import Floats, Indices

_BESIDE_M, _BEYOND_M = 0.4, 0.3
_CORE_RADIUS_M, _CORE_HEIGHT_M = 0.07, 0.3  # a solid that fits within every cone
_TIP_M = 0.36
_BESIDE_RAD = 0.05
_CLEARANCE_M = 0.03
_WIDE_UP_TO_M = 0.18  # a beam as low as this does not slip past a cone
_BINS_PER_RAD = 1000


class PassingBeams(NamedTuple):
    """For each place, of the returns from beyond it whose beams passed at a cone's height."""

    through: Indices  # how many would have met a cone there
    beside: Indices  # how many passed near: with none, `through` proves nothing
    lowest_m: Floats  # these two: of those that are level with a cone's wide part
    highest_m: Floats


def passing_beams(points: Floats, feet: Floats) -> PassingBeams:
    """`feet` are (n, 3) places on the ground. The beams start at the origin."""
    bearings, distances = np.arctan2(feet[:, 1], feet[:, 0]), np.hypot(feet[:, 0], feet[:, 1])
    azimuths = np.arctan2(points[:, 1], points[:, 0])
    foot, beam = _pairs_within(azimuths, bearings, np.minimum(_BESIDE_M / distances, _BESIDE_RAD))
    x, y, z = (axis[beam] for axis in points.T)
    distance, length = distances[foot], np.sqrt(x * x + y * y)
    height = z * distance / length - feet[:, 2][foot]
    passed = (length > distance + _BEYOND_M) & (height > _CLEARANCE_M) & (height < _TIP_M)
    foot, beam, height = foot[passed], beam[passed], height[passed]

    aside = np.abs(azimuths[beam] - bearings[foot]) * distances[foot]
    inside = aside < _CORE_RADIUS_M * (1 - height / _CORE_HEIGHT_M)
    distinct = np.unique(foot[inside] + 1j * length[passed][inside])  # a dual return is one beam
    lowest, highest = np.full(len(feet), np.inf), np.full(len(feet), -np.inf)
    level = height < _WIDE_UP_TO_M
    np.minimum.at(lowest, foot[level], height[level])
    np.maximum.at(highest, foot[level], height[level])
    return PassingBeams(
        np.bincount(distinct.real.astype(np.intp), minlength=len(feet)),
        np.bincount(foot, minlength=len(feet)),
        lowest,
        highest,
    )


def _pairs_within(azimuths: Floats, bearings: Floats, angles: Floats) -> tuple[Indices, Indices]:
    """Each bearing with each azimuth that is within its angle of it."""
    bins = (azimuths * _BINS_PER_RAD).astype(np.int16)
    order = bins.argsort(kind="stable")  # a radix sort, for 16 bits
    limits = (np.array([bearings - angles, bearings + angles]) * _BINS_PER_RAD).astype(np.int16)
    first, last = np.searchsorted(bins[order], limits)
    counts = last - first
    owners = np.repeat(np.arange(len(bearings)), counts)
    return owners, order[np.arange(len(owners)) + (last - counts.cumsum())[owners]]
