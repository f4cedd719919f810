"""The colour of a cone whose place is known, by a vote of the pixels that show it."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.optional_readings import CameraFrame
from fsai_sim.inputs.optional_settings import CameraSettings
from fsai_sim.inputs.pinhole import project
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import BIG_CONE_RADIUS_M, Colour

GRASS = len(Colour)  # beside the values of Colour: not a cone at all
_NO_VOTE = int(Colour.UNKNOWN)

_HUE_EDGES_DEG = 8, 37, 68, 160, 195, 255
_HUE_VOTES = np.array(
    [_NO_VOTE, Colour.ORANGE, Colour.YELLOW, GRASS, _NO_VOTE, Colour.BLUE, _NO_VOTE]
)
_MIN_SATURATION, _MIN_CHROMA = 0.4, 25  # asphalt, stripes and noise have less
_MIN_VOTES, _MIN_SHARE = 2, 0.75
_TALLEST_M, _BIG_FROM_M = 0.505, 0.4
_SLACK_RAD = 0.008  # for the errors of the cone's place, the odometry and the body's tilt
_DEPTH_SLACK_M = 0.4


def colours_in(frame: CameraFrame, camera: CameraSettings, feet: Floats) -> NDArray[np.uint8]:
    """`feet` are (n, 3), in `base_link` as it was when the frame was taken."""
    pixels, depths = project(camera, np.vstack([feet, feet + np.array([0, 0, _TALLEST_M])]))
    ends, focal = pixels.reshape(2, -1, 2), frame.intrinsics[0, 0]
    colours = np.full(len(feet), Colour.UNKNOWN, np.uint8)
    for i in np.flatnonzero(np.isfinite(ends).all(axis=(0, 2))):
        depth = depths[i]
        margin = focal * (_SLACK_RAD + np.array([BIG_CONE_RADIUS_M, 0.0]) / depth)
        first, last = ends[:, i].min(axis=0) - margin, ends[:, i].max(axis=0) + margin
        left, top, right, bottom = (max(math.ceil(edge), 0) for edge in (*first, *last))
        step = 1 + max(bottom - top, 0) // 32  # a near cone has far more pixels than a vote needs
        window = np.s_[top:bottom:step, left:right:step]
        if not frame.depth[window].size:
            continue
        # Cones in a row overlap in the image, and the depth tells them apart.
        slack = _DEPTH_SLACK_M + 3 * camera.depth_noise_per_m * depth**2
        seen = np.minimum(frame.depth[window], camera.depth_range_m)
        is_there = np.abs(seen - min(depth, camera.depth_range_m)) < slack
        if is_there.any():
            votes = _votes(frame.colour[window][is_there])
            colours[i] = _elect(votes, np.nonzero(is_there)[0] * step * depth / focal)
    return colours


def _votes(pixels: NDArray[np.uint8]) -> NDArray[np.intp]:
    """By hue, which shade does not change."""
    red, green, blue = channels = pixels.T.astype(float)
    brightest = channels.max(axis=0)
    chroma = brightest - channels.min(axis=0)
    hues = np.degrees(np.arctan2(math.sqrt(3) * (green - blue), 2 * red - green - blue)) % 360
    is_vivid = chroma > np.maximum(_MIN_SATURATION * brightest, _MIN_CHROMA)
    return np.where(is_vivid, _HUE_VOTES[np.searchsorted(_HUE_EDGES_DEG, hues)], _NO_VOTE)


def _elect(votes: NDArray[np.intp], levels_m: Floats) -> int:
    tally = np.bincount(votes, minlength=GRASS + 1)
    tally[_NO_VOTE] = 0
    winner = int(tally.argmax())
    if tally[winner] < max(_MIN_VOTES, _MIN_SHARE * tally.sum()):
        return Colour.UNKNOWN
    if winner == Colour.ORANGE and np.ptp(levels_m[votes == winner]) > _BIG_FROM_M:
        return Colour.BIG_ORANGE
    return winner
