"""The simulator's clouds and images, in another's frames and layouts."""

from functools import cache
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields
from numpy.typing import NDArray

from fsai_sim.analysis.bags.optional_decoding import POINT, pixels_from
from fsai_sim.inputs.optional_settings import CameraSettings
from fsai_sim.nodes.interfaces.sensor_messages import image_message, points_message


def in_frame(frame: str, message: Any) -> Any:
    message.header.frame_id = frame
    return message


def bare_cloud(frame: str, cloud: Any) -> Any:
    """With x, y and z alone."""
    rows = repack_fields(np.frombuffer(cloud.data, POINT)[["x", "y", "z"]], align=False)
    return in_frame(frame, points_message(rows, cloud.header))


def bgr_image(frame: str, image: Any) -> Any:
    return in_frame(frame, bgr_message(pixels_from(image), image.header))


def bgr_message(rgb: NDArray[Any], head: Any) -> Any:
    return image_message(np.stack([rgb[..., 2], rgb[..., 1], rgb[..., 0]], axis=-1), "bgr8", head)


def range_image(camera: CameraSettings, frame: str, depth: Any) -> Any:
    return in_frame(frame, range_message(camera, pixels_from(depth), depth.header))


def range_message(camera: CameraSettings, depth: NDArray[Any], head: Any) -> Any:
    """The distance along each pixel's ray, and not along the optical axis."""
    ranges = depth * _ray_lengths(camera.width, camera.height, camera.view_deg)
    return image_message(ranges, "32FC1", head)


@cache
def _ray_lengths(width: int, height: int, view_deg: float) -> NDArray[np.float32]:
    focal = width / 2 / np.tan(np.radians(view_deg / 2))
    right, down = ((np.arange(size) - (size - 1) / 2) / focal for size in (width, height))
    lengths: NDArray[np.float32] = np.sqrt(1 + right**2 + down[:, None] ** 2).astype(np.float32)
    return lengths
