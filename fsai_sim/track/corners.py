"""Where a track's corners are."""

import itertools
import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane import SPACING_M
from fsai_sim.track.model import Track

_SMOOTHING_M = 2.0
_WIDEST_RADIUS_M = 40.0
_LEAST_TURN = math.radians(25)


def corners_of(track: Track, line: float, length_m: float) -> tuple[Floats, Floats]:
    """The sectors' bounds; each apex's x, y, outward direction and distance from `line`."""
    lane, along = track.lane, np.arange(0, length_m, SPACING_M)
    if track.event != "circuit":
        return np.array([0, length_m]), np.empty((0, 5))
    period = lane.length_m if lane.closed else None
    curvature = np.interp(line + along, lane.stations, lane.curvature, period=period)
    curvature = gaussian_filter1d(curvature, _SMOOTHING_M / SPACING_M, mode="nearest")
    hands = np.sign(curvature) * (np.abs(curvature) > 1 / _WIDEST_RADIUS_M)
    stretches = np.split(np.arange(len(along)), np.flatnonzero(np.diff(hands)) + 1)
    bends = [
        s for s in stretches if hands[s[0]] and abs(curvature[s].sum()) * SPACING_M > _LEAST_TURN
    ]
    apexes = []
    for bend in bends:
        at = float(np.average(along[bend], weights=curvature[bend] ** 2))
        x, y, yaw = lane.pose_at(line + at)
        apexes.append((x, y, math.sin(yaw) * hands[bend[0]], -math.cos(yaw) * hands[bend[0]], at))
    between = [(along[a[-1]] + along[b[0]]) / 2 for a, b in itertools.pairwise(bends)]
    return np.array([0, *between, length_m]), np.array(apexes).reshape(-1, 5)
