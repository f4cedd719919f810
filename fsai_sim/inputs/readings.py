"""What the sensors report. Each reading carries the tick at which it was taken."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.geometry import Floats, Pose


class DetectedCones(NamedTuple):
    """In `base_link` as it was at `tick`, nearest first."""

    tick: int
    positions: Floats  # (n, 2)
    colours: NDArray[np.uint8]  # values of fsai_sim.track.cones.Colour
    covariances: Floats  # (n, 2, 2)


class Rays(NamedTuple):
    tick: int
    angles: Floats  # rad from straight ahead, positive left
    ranges: Floats  # m; inf where nothing is within range


NO_RAYS = Rays(0, np.zeros(0), np.zeros(0))  # where there is no such sensor


class Odometry(NamedTuple):
    """The pose of `base_link`, and its velocity in the body frame."""

    pose: Pose
    vx: float
    vy: float
    yaw_rate: float


class Imu(NamedTuple):
    """At the centre of gravity."""

    ax: float
    ay: float
    yaw_rate: float


class Wheels(NamedTuple):
    """Front left, front right, rear left, rear right."""

    rpm: tuple[float, ...]
    pulse_counts: tuple[int, ...]  # 20 a turn, wrapping at 16 bits
    steering_angle: float  # rad, as the wheels stand


class MotionReadings(NamedTuple):
    tick: int
    odometry: Odometry
    imu: Imu
    wheels: Wheels


class Readings(NamedTuple):
    """The newest of each. Cones and rays are None until their first frame is delivered."""

    motion: MotionReadings
    cones: DetectedCones | None
    rays: Rays | None


Features = NDArray[np.float32]
