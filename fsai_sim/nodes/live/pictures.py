"""Clouds and images, made small enough to send several times a second."""

import io
import math
from base64 import b64encode
from typing import Any

import numpy as np

from fsai_sim.analysis.bags.optional_decoding import POINT, pixels_from
from fsai_sim.inputs.mount import MountPose
from fsai_sim.vehicle.state import CarState

_MOST_POINTS = 3000  # of the ground, and as many above it
_GROUND_M, _ROLL = 0.05, 0.015  # the car's roll lifts far ground
_RANGE_M = 45.0  # further than the close view reaches
_WIDEST = 640  # pixels


def cloud_from_above(message: Any, mount: MountPose, car: CarState) -> dict[str, bytes]:
    """x and y in `base_link` at the sweep's end, as little-endian 16-bit centimetres."""
    rows: Any = np.frombuffer(message.data, POINT)
    points = mount.rotation.as_matrix() @ np.array([rows["x"], rows["y"], rows["z"]])
    x, y, z = points + mount.position[:, None]
    fired = rows["time"]
    x, y = x + fired * (car.vx - car.yaw_rate * y), y + fired * (car.vy + car.yaw_rate * x)
    near, raised = np.maximum(abs(x), abs(y)) < _RANGE_M, z > _GROUND_M + _ROLL * np.hypot(x, y)
    parts = {}
    for name, kept in (("ground", near & ~raised), ("raised", near & raised)):
        chosen = np.flatnonzero(kept)
        if len(chosen) > _MOST_POINTS:  # an even stride would drop whole rings
            chosen = chosen[np.random.default_rng(0).integers(len(chosen), size=_MOST_POINTS)]
        parts[name] = (100 * np.column_stack([x[chosen], y[chosen]])).astype("<i2").tobytes()
    return parts


def image_address(message: Any) -> str:
    from PIL import Image  # most launches have no camera

    image, file = Image.fromarray(pixels_from(message)), io.BytesIO()
    image.reduce(math.ceil(message.width / _WIDEST)).save(file, "JPEG", quality=70)
    return f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
