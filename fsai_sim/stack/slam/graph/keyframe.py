"""One frame of detections in the graph, with the odometry at its stamp."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths

# A frame's state. The first four are estimated: its pose, and how much later than its stamp it was.
X, Y, YAW, JITTER = range(4)
# The rest is the odometry's. Its yaw is unwrapped, and DRIFT_S is how long its gyro has integrated.
ODOM_X, ODOM_Y, ODOM_YAW, TRAVEL, DRIFT_S, TIME, VX, VY, YAW_RATE = range(4, 13)
# A sighting: from the mount, and the lower triangle of the matrix that whitens its noise.
FORWARD, LEFT, BEARING, WHITEN_XX, WHITEN_YX, WHITEN_YY = range(6)
NO_CONE = -1

_LEAST_NOISE_M, _NO_COVARIANCE_M = 0.01, 0.02
_MOST_DETECTIONS = 100  # the nearest: the solve's time grows with the cube of their number


@dataclass(slots=True, eq=False)
class Keyframe:
    state: Floats
    sightings: Floats  # a row for each detection
    colours: NDArray[np.uint8]
    cone_ids: Indices

    @property
    def pose(self) -> Pose:
        return Pose(*self.state[:JITTER].tolist())


def keyframe_of(cones: DetectedCones, odometry: Floats, settings: ConeSettings) -> Keyframe:
    """`odometry` is the state from ODOM_X on. The frame is not yet placed or associated."""
    used = np.sort(np.argsort(lengths(cones.positions), kind="stable")[:_MOST_DETECTIONS])
    from_mount = cones.positions[used] - (settings.mount.x_m, settings.mount.y_m)
    covariances = np.array(cones.covariances[used], float, order="C")
    noise = float(settings.range_noise_m), float(settings.bearing_noise_rad)
    return Keyframe(
        np.concatenate([np.zeros(ODOM_X), odometry]),
        _sightings(np.ascontiguousarray(from_mount, float), covariances, *noise),
        np.array(cones.colours[used], np.uint8),
        np.full(len(from_mount), NO_CONE),
    )


@kernel
def _sightings(
    positions: Floats, covariances: Floats, range_noise: float, bearing_noise: float
) -> Floats:
    rows = np.empty((len(positions), WHITEN_YY + 1))
    for i in range(len(positions)):
        x, y = positions[i, 0], positions[i, 1]
        xx, xy, yy = covariances[i, 0, 0], covariances[i, 0, 1], covariances[i, 1, 1]
        if xx + yy < _NO_COVARIANCE_M**2:
            xx = yy = range_noise**2 + bearing_noise**2 * (x * x + y * y) / 2
            xy = 0.0
        xx, yy = xx + _LEAST_NOISE_M**2, yy + _LEAST_NOISE_M**2
        across = 1 / np.sqrt(yy - xy * xy / xx)
        rows[i, FORWARD], rows[i, LEFT], rows[i, BEARING] = x, y, np.arctan2(y, x)
        rows[i, WHITEN_XX], rows[i, WHITEN_YY] = 1 / np.sqrt(xx), across
        rows[i, WHITEN_YX] = -across * xy / xx
    return rows
