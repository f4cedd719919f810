"""Frames for `render_mode="rgb_array"`: from above, with the car heading up."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from fsai_sim.inputs.sensor_settings import RaySettings
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.support.outline import Outline

_SIZE, _PIXELS_PER_M = 480, 12


def draw_race(
    pose: Pose, body: Outline, edges: Floats, rays: RaySettings, ranges: Floats
) -> NDArray[np.uint8]:
    image = Image.new("RGB", (_SIZE, _SIZE), (28, 32, 38))
    pen = ImageDraw.Draw(image)

    def pixels(local: Floats) -> list[float]:
        return list(((_SIZE / 2, _SIZE * 0.8) - _PIXELS_PER_M * local[:, ::-1]).ravel())

    for angle, distance in zip(np.radians(rays.angles_deg), ranges, strict=True):
        mount = Pose(rays.mount_x_m, 0.0, angle)
        pen.line(pixels(np.array([mount[:2], mount.ahead(distance)[:2]])), (50, 130, 150))
    for edge in edges:
        pen.line(pixels(pose.to_local(edge.reshape(2, 2))), (235, 200, 60), 2)
    nose, tail, side = body
    corners = np.array([(nose, side), (nose, -side), (-tail, -side), (-tail, side)])
    pen.polygon(pixels(corners), (240, 50, 40))
    return np.array(image)
