"""What the sensors that are off unless asked for report."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.geometry import Floats


class PointCloud(NamedTuple):
    """One sweep, which ended at `tick`. Each point is from where the lidar was as it fired."""

    tick: int
    points: NDArray[np.float32]  # (n, 3): x forward, y left, z up
    intensities: NDArray[np.float32]  # (n,): 0 to 255
    rings: NDArray[np.uint16]  # (n,): 0 is the lowest beam
    times: NDArray[np.float32]  # (n,): seconds after `tick`, so zero or less


class CameraFrame(NamedTuple):
    tick: int
    colour: NDArray[np.uint8]  # (height, width, 3): red, green, blue
    depth: NDArray[np.float32]  # (height, width): m along the optical axis; inf beyond its range
    intrinsics: Floats  # (3, 3), with no distortion


class TrueBoxes(NamedTuple):
    """The cones that show in the camera's frame of the same tick."""

    tick: int
    corners: Floats  # (n, 4): left, top, right, bottom, in pixels
    colours: NDArray[np.uint8]  # values of fsai_sim.track.cones.Colour


class Fix(NamedTuple):
    """Of the GNSS receiver, on WGS 84."""

    tick: int
    latitude_deg: float
    longitude_deg: float
    altitude_m: float
    east_mps: float
    north_mps: float
    variance_m2: float  # on each axis


class GroundSpeed(NamedTuple):
    """Of the sensor over the ground, along its own axes."""

    tick: int
    vx: float
    vy: float


_Frame = TypeVar("_Frame", PointCloud, CameraFrame)


class OptionalReadings(NamedTuple):
    """The newest of each. None from a sensor that is off, or has yet to deliver."""

    cloud: PointCloud | None = None
    camera: CameraFrame | None = None
    gnss: Fix | None = None
    ground_speed: GroundSpeed | None = None


NO_READINGS = OptionalReadings()


def read_only(frame: _Frame) -> _Frame:
    """Every stage is given the same frame, which is too big to copy for each."""
    for array in frame[1:]:
        if isinstance(array, np.ndarray):
            array.flags.writeable = False
    return frame
