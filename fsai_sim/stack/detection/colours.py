"""The colour of a cone whose place is known, by a vote of the pixels that show it."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.optional_readings import CameraFrame
from fsai_sim.inputs.optional_settings import CameraSettings
from fsai_sim.inputs.pinhole import project
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import angle_of
from fsai_sim.track.cones import BIG_CONE_RADIUS_M, Colour

GRASS = len(Colour)  # beside the values of Colour: not a cone at all
_NO_VOTE, _ORANGE, _BIG_ORANGE = int(Colour.UNKNOWN), int(Colour.ORANGE), int(Colour.BIG_ORANGE)

_VOTE_BY_HUE = np.full(360, _NO_VOTE)  # for each degree
_VOTE_BY_HUE[8:37], _VOTE_BY_HUE[37:68] = Colour.ORANGE, Colour.YELLOW
_VOTE_BY_HUE[68:160], _VOTE_BY_HUE[195:255] = GRASS, Colour.BLUE
_MIN_SATURATION, _MIN_CHROMA = 0.4, 25  # asphalt, stripes and noise have less
_MIN_VOTES, _MIN_SHARE = 2, 0.75
_TALLEST_M, _BIG_FROM_M = 0.505, 0.4
_SLACK_RAD = 0.008  # for the errors of the cone's place, the odometry and the body's tilt
_DEPTH_SLACK_M = 0.4


def colours_in(frame: CameraFrame, camera: CameraSettings, feet: Floats) -> NDArray[np.uint8]:
    """`feet` are (n, 3), in `base_link` as it was when the frame was taken."""
    pixels, depths = project(camera, np.vstack([feet, feet + np.array([0, 0, _TALLEST_M])]))
    ends, focal = pixels.reshape(2, -1, 2), float(frame.intrinsics[0, 0])
    depths, colours = depths[: len(feet)].copy(), np.full(len(feet), _NO_VOTE, np.uint8)
    with np.errstate(divide="ignore", invalid="ignore"):
        margins = focal * (_SLACK_RAD + np.array([BIG_CONE_RADIUS_M, 0.0]) / depths[:, None])
    corners = np.hstack([ends.min(axis=0) - margins, ends.max(axis=0) + margins])
    # Behind the camera a corner is NaN, which becomes 0.
    boxes = np.ceil(np.fmin(np.fmax(corners, 0), 1e6)).astype(np.intp)
    limits = focal, float(camera.depth_range_m), float(camera.depth_noise_per_m)
    _vote(frame.colour, frame.depth, boxes, depths, *limits, colours)
    return colours


@kernel
def _vote(
    image: NDArray[np.uint8],
    seen: NDArray[np.float32],
    boxes: NDArray[np.intp],
    depths: Floats,
    focal: float,
    range_m: float,
    noise_per_m: float,
    colours: NDArray[np.uint8],
) -> None:
    for i in range(len(boxes)):
        left, top, right, bottom = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        step = 1 + (bottom - top) // 32  # a near cone has far more pixels than a vote needs
        depth, slack = min(depths[i], range_m), _DEPTH_SLACK_M + 3 * noise_per_m * depths[i] ** 2
        tally, first_orange, last_orange = np.zeros(GRASS + 1), bottom, top
        for row in range(top, min(bottom, len(seen)), step):
            for column in range(left, min(right, seen.shape[1]), step):
                # Cones in a row overlap in the image, and the depth tells them apart.
                if abs(min(seen[row, column], range_m) - depth) < slack:
                    vote = _vote_of(image[row, column])
                    tally[vote] += vote != _NO_VOTE
                    if vote == _ORANGE:
                        first_orange, last_orange = min(first_orange, row), row
        winner, total = 0, 0.0
        for vote in range(len(tally)):
            winner, total = vote if tally[vote] > tally[winner] else winner, total + tally[vote]
        if tally[winner] >= max(_MIN_VOTES, _MIN_SHARE * total):
            is_tall = (last_orange - first_orange) * depths[i] / focal > _BIG_FROM_M
            colours[i] = _BIG_ORANGE if winner == _ORANGE and is_tall else winner


@inline
def _vote_of(pixel: NDArray[np.uint8]) -> int:
    """By hue, which shade does not change."""
    red, green, blue = pixel[0] + 0.0, pixel[1] + 0.0, pixel[2] + 0.0
    brightest = max(red, green, blue)
    if brightest - min(red, green, blue) <= max(_MIN_SATURATION * brightest, _MIN_CHROMA):
        return _NO_VOTE
    hue = math.degrees(angle_of(2 * red - green - blue, math.sqrt(3) * (green - blue)))
    return int(_VOTE_BY_HUE[math.floor(hue) % 360])
