"""A whole drive, as finally estimated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.slam.graph.calibration import Calibration
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.cones import Cones


class Detections(NamedTuple):
    """Every one of the drive, in the order of their frames."""

    frames: Indices
    positions: Floats  # (n, 2): in `base_link` at the frame's pose, with the calibration applied
    colours: NDArray[np.uint8]
    objects: Indices  # the row of `MappedDrive.objects` that each is of, or -1


@dataclass(frozen=True)
class MappedDrive:
    """The map's frame is the first pose's. The first three fields have a row for each frame."""

    times_s: Floats  # stamps, on the observations' clock
    poses: Floats  # (n, 3): x, y and yaw of `base_link`
    velocities: Floats  # (n, 3): vx, vy and yaw rate
    objects: Cones  # all that was seen again and again, beside the track too
    detections: Detections
    calibration: Calibration
    calibration_error: Calibration  # one standard deviation of each
    stamp_jitter_s: float  # one standard deviation
    loop_gaps_m: tuple[float, ...]  # the drift that each loop closure took out
