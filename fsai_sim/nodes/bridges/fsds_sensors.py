"""FSDS's lidars and cameras: the simulator's own where they are on, and those of settings.json."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from fsai_sim.inputs.optional_readings import CameraFrame, PointCloud
from fsai_sim.inputs.optional_settings import CameraSettings
from fsai_sim.nodes.bridges import clouds_and_images as layouts
from fsai_sim.nodes.bridges.rendered_sensors import Build
from fsai_sim.nodes.bridges.simulator import SimulatorBridge
from fsai_sim.nodes.interfaces import messages, sensor_messages, topics
from fsai_sim.race.settings.fsds_sensors import FsdsCamera, FsdsLidar

_EDGE_DEG = 1e-3  # keeps the beams at a view's very edge, whatever the rounding


class FsdsSensorTopics:
    def __init__(self, bridge: SimulatorBridge, roots: dict[str, bool]) -> None:
        """`roots` says of each whether its topics yield to the stack's own."""
        self._bridge, self._roots = bridge, roots
        sensors, fsds = bridge.config.sensors, bridge.config.bridge.fsds
        self._is_optical = fsds.optical_frames
        # Where two have one name, the team's file comes first, and the stock sensor last.
        self._taken = set(fsds.sensors.names if fsds.sensors else ())
        if sensors.lidar3d.enabled and self._take(fsds.lidar):
            self._relay_lidar(fsds.lidar)
        if sensors.camera.enabled and self._take(fsds.camera):
            self._relay_camera(topics.IMAGE, fsds.camera, layouts.bgr_image)
        if sensors.camera.enabled and self._take(fsds.depth_camera):
            ranges = partial(layouts.range_image, sensors.camera)
            self._relay_camera(topics.DEPTH, fsds.depth_camera, ranges)
        fitted = fsds.fitted
        settings = fitted.laid_over(sensors, bridge.frames.ahead_m)
        for lidar in fitted.lidars:
            if fsds.sensors or self._take(lidar.name):
                self._render_lidar(lidar, settings[lidar.name])
        for camera in fitted.cameras:
            if fsds.sensors or self._take(camera.name):
                self._render_camera(camera, settings[camera.name])

    def _take(self, name: str) -> bool:
        is_free = name not in self._taken
        self._taken.add(name)
        return is_free

    def _image_folders(self, camera: str) -> dict[str, bool]:
        """Always under `fsds`. From March 2023 to September 2025, FSDS put `camera` before it."""
        folders = {root + camera: yields for root, yields in self._roots.items()}
        return folders | {f"fsds/{camera}": False, f"fsds/camera{camera}": False}

    def _relay_lidar(self, lidar: str) -> None:
        bridge, frame = self._bridge, f"fsds/{lidar}"
        bridge.mount_sensor(frame, bridge.config.sensors.lidar3d.mount)
        bare = partial(layouts.bare_cloud, frame)
        for root, yields in self._roots.items():
            bridge.stack.relay(topics.CLOUD, f"{root}lidar/{lidar}", PointCloud2, bare, yields)

    def _relay_camera(
        self, source: topics.Topic, camera: str, convert: Callable[[str, Any], Any]
    ) -> None:
        bridge, relay, frame = self._bridge, self._bridge.stack.relay, f"fsds/{camera}"
        bridge.mount_sensor(frame, bridge.config.sensors.camera.mount, self._is_optical)
        info = partial(layouts.in_frame, frame)
        for folder, yields in self._image_folders(camera).items():
            relay(source, f"{folder}/image_color", Image, partial(convert, frame), yields)
            relay(topics.CAMERA_INFO, f"{folder}/camera_info", CameraInfo, info, yields)

    def _render_lidar(self, lidar: FsdsLidar, settings: Any) -> None:
        bridge = self._bridge
        bridge.mount_sensor(f"fsds/{lidar.name}", settings.mount)
        output = partial(bridge.stack.output, kind=PointCloud2)
        build: Build = partial(cloud_message, lidar)
        outputs = [
            (output(f"{root}lidar/{lidar.name}", yields=yields), build)
            for root, yields in self._roots.items()
        ]
        bridge.rendered.add(lidar.name, settings, outputs)

    def _render_camera(self, camera: FsdsCamera, settings: CameraSettings) -> None:
        bridge = self._bridge
        bridge.mount_sensor(f"fsds/{camera.name}", settings.mount, self._is_optical)
        parts: list[tuple[str, Any, Build]] = [
            ("camera_info", CameraInfo, partial(_info_message, camera)),
            ("image_color", Image, partial(_image_message, camera, settings)),
        ]
        outputs = [
            (bridge.stack.output(f"{folder}/{name}", kind, yields=yields), build)
            for name, kind, build in parts
            for folder, yields in self._image_folders(camera.name).items()
        ]
        bridge.rendered.add(camera.name, settings, outputs)


def cloud_message(lidar: FsdsLidar, cloud: PointCloud, now: int) -> Any:
    x, y, _ = cloud.points.T
    past_start_deg = (np.degrees(np.arctan2(y, x)) - lidar.start_deg + _EDGE_DEG) % 360
    points = cloud.points[past_start_deg <= lidar.end_deg - lidar.start_deg + 2 * _EDGE_DEG]
    rows = unstructured_to_structured(points, np.dtype([(axis, "<f4") for axis in "xyz"]))
    return sensor_messages.points_message(rows, messages.header(now, f"fsds/{lidar.name}"))


def _info_message(camera: FsdsCamera, frame: CameraFrame, now: int) -> Any:
    return sensor_messages.camera_info_message(frame, messages.header(now, f"fsds/{camera.name}"))


def _image_message(
    camera: FsdsCamera, settings: CameraSettings, frame: CameraFrame, now: int
) -> Any:
    head = messages.header(now, f"fsds/{camera.name}")
    if camera.depth:
        return layouts.range_message(settings, frame.depth, head)
    return layouts.bgr_message(frame.colour, head)
