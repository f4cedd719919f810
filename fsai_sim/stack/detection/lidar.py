"""Cones from the 3D lidar's points, with their colours from the camera's pixels."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.optional_readings import CameraFrame, PointCloud, read_only
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.stack.detection.cloud_cones import find_cones
from fsai_sim.stack.detection.colours import GRASS, colours_in
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths
from fsai_sim.track.cones import Colour

_SHAPE_M = 0.03  # where on a cone its points fall
_BODY_MARGIN_M = 0.2  # beyond the body and the wheels' middles: a steered tyre, and a mount's error
_BEARING_RAD = 0.002  # what the odometry leaves of the sweep's distortion


class LidarDetector:
    """It reports what lies within `sensors.cones`' range and view, where SLAM expects cones."""

    needs = ("lidar3d", "camera")

    def reset(self, briefing: Briefing) -> None:
        self._sensors = sensors = briefing.sensors
        mount = sensors.lidar3d.mount
        self._to_car_axes = mount.rotation.as_matrix().T.astype(np.float32)
        stated = sensors.cones.mount
        self._view_from = Pose(stated.x_m, stated.y_m, math.radians(stated.yaw_deg))
        self._range_m = sensors.cones.range_m + math.dist(mount.position[:2], self._view_from[:2])
        body, tyre_m = briefing.vehicle.body, briefing.vehicle.wheel_radius_m
        nose_m = max(body.nose_m, briefing.vehicle.wheelbase_m + tyre_m)
        side_m = max(body.width_m, briefing.vehicle.wheel_track_m) / 2
        corners = np.array([(-max(body.tail_m, tyre_m), -side_m), (nose_m, side_m)])
        self._own_car = corners + np.array([[-_BODY_MARGIN_M], [_BODY_MARGIN_M]])
        # A history is asked in the order of time, and each sensor has its own delay.
        self._for_lidar, self._for_camera = OdometryHistory(), OdometryHistory()
        self._tick: int | None = None
        # A rehearsal compiles the kernels while the car is not waiting for them.
        ground = [(x, y, -0.5) for x in range(1, 9) for y in range(8)]
        find_cones(np.array([*ground, (4, 4.5, -0.3)], np.float32))
        blank = CameraFrame(
            0, np.zeros((2, 2, 3), np.uint8), np.zeros((2, 2), np.float32), np.eye(3)
        )
        read_only(blank)
        colours_in(blank, sensors.camera, np.zeros((1, 3)))

    def step(self, observation: Observation) -> DetectedCones | None:
        for history in self._for_lidar, self._for_camera:
            history.add(observation.time_s, observation.odometry)
        cloud = observation.cloud
        if cloud is None or cloud.tick == self._tick:
            return None
        self._tick = cloud.tick
        feet, counts, pose = self._locate(cloud)
        colours = self._colour(observation.camera, feet, pose)

        limits, places = self._sensors.cones, feet[:, :2]
        seen = self._view_from.to_local(places)
        distances, bearings = lengths(seen), np.arctan2(seen[:, 1], seen[:, 0])
        in_view = (distances <= limits.range_m) & (
            np.abs(bearings) <= math.radians(limits.view_deg) / 2
        )
        kept = np.flatnonzero(in_view & (colours != GRASS))
        kept = kept[distances[kept].argsort()]
        covariances = self._covariances(places[kept], counts[kept])
        return DetectedCones(cloud.tick, places[kept], colours[kept], covariances)

    def _locate(self, cloud: PointCloud) -> tuple[Floats, Indices, Pose]:
        """The cones' feet in `base_link` at the sweep's end, their points, and the pose then.

        Driving does not bend the ground or one cone, so it is enough to move each cone afterwards.
        """
        found = find_cones(cloud.points @ self._to_car_axes, self._range_m)
        feet, end_s = found.feet + self._sensors.lidar3d.mount.position, to_seconds(cloud.tick)
        # The car moves with the lidar, so its own parts are told before the sweep is undone.
        is_clear = ((feet[:, :2] < self._own_car[0]) | (feet[:, :2] > self._own_car[1])).any(axis=1)
        feet, times = feet[is_clear], end_s + cloud.times[found.members[is_clear]].astype(float)
        for i in times.argsort():
            seen = Pose(feet[i, 0], feet[i, 1], 0.0)
            feet[i, :2] = self._for_lidar.pose_at(times[i]).compose(seen)[:2]
        pose = self._for_lidar.pose_at(end_s)
        feet[:, :2] = pose.to_local(feet[:, :2])
        return feet, found.counts[is_clear], pose

    def _colour(self, frame: CameraFrame | None, feet: Floats, pose: Pose) -> NDArray[np.uint8]:
        if frame is None:
            return np.full(len(feet), Colour.UNKNOWN, np.uint8)
        then = self._for_camera.pose_at(to_seconds(frame.tick))
        places = then.to_local(pose.to_parent(feet[:, :2]))
        return colours_in(frame, self._sensors.camera, np.column_stack([places, feet[:, 2]]))

    def _covariances(self, places: Floats, counts: Indices) -> Floats:
        """Range noise along the beam; across it, the gap between two beams."""
        lidar = self._sensors.lidar3d
        offsets = places - lidar.mount.position[:2]
        distances = np.maximum(lengths(offsets), _SHAPE_M)
        along = _SHAPE_M**2 + lidar.range_noise_m**2 / counts
        angular = math.radians(lidar.azimuth_step_deg) ** 2 / 12 + _BEARING_RAD**2
        across = _SHAPE_M**2 + angular * distances**2
        beams = offsets / distances[:, None]
        radial = beams[:, :, None] * beams[:, None, :]
        covariances: Floats = along[:, None, None] * radial + across[:, None, None] * (
            np.eye(2) - radial
        )
        return covariances
