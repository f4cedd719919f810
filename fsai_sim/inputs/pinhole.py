"""The camera's geometry. As in OpenCV and ROS, a pixel's centre has whole coordinates."""

import math
from functools import lru_cache

import numpy as np

from fsai_sim.inputs.optional_settings import CameraSettings
from fsai_sim.support.geometry import Floats


def intrinsics_of(camera: CameraSettings) -> Floats:
    focal = camera.width / 2 / math.tan(math.radians(camera.view_deg) / 2)
    return np.array(
        [[focal, 0, (camera.width - 1) / 2], [0, focal, (camera.height - 1) / 2], [0, 0, 1]]
    )


def optical_axes(camera: CameraSettings) -> Floats:
    """Rows in `base_link`: to the right of the image, down it, and into it."""
    forward, left, up = camera.mount.rotation.as_matrix().T
    return np.array([-left, -up, forward])


def project(camera: CameraSettings, points: Floats) -> tuple[Floats, Floats]:
    """The column and row (n, 2) and the depth (n,) of points (n, 3) in `base_link`.

    The body is taken to be level. A pixel may lie outside the image, and is NaN behind the camera.
    """
    seen = (points - camera.mount.position) @ _projection(camera)
    depths = seen[:, 2]
    return seen[:, :2] / np.where(depths > 0, depths, np.nan)[:, None], depths


@lru_cache(8)
def _projection(camera: CameraSettings) -> Floats:
    return (intrinsics_of(camera) @ optical_axes(camera)).T
