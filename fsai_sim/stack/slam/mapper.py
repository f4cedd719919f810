"""Localisation and mapping, from late detections and drifting odometry."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.stack.slam import kalman_filter as ekf
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones

MAX_MAPPED = 600  # the filter's cost grows with the square of this
_SAMPLE_S = 0.02
_TRAVEL_FLOOR, _TURN_FLOOR = 2e-4, 4e-7  # for the odometry's errors of integration


class Landmarks(NamedTuple):
    positions: Floats
    colours: NDArray[np.uint8]
    inspected: NDArray[np.bool_]  # seen from near enough for its colour to show


class Mapper:
    """The map's frame is that of the odometry when the mapper first sees it."""

    def __init__(self, sensors: SensorSettings, whole_track: bool = True) -> None:
        """Without `whole_track` it keeps only the cones around the car, which is far cheaper."""
        cones, motion = sensors.cones, sensors.motion
        self.pose = Pose(0.0, 0.0, 0.0)
        self.frozen = False  # set it to stop mapping, and only localise
        self._model = ekf.Model(
            cones.range_m,
            math.radians(cones.view_deg) / 2,
            cones.colour_range_m,
            math.inf if whole_track else 0.5 * cones.range_m + 8,
            _SAMPLE_S * motion.wheel_noise_mps**2 + _TRAVEL_FLOOR,
            _SAMPLE_S * motion.gyro_noise_rad_per_s**2 + _TURN_FLOOR,
            cones.range_noise_m,
            cones.bearing_noise_rad,
        )
        capacity = MAX_MAPPED if whole_track else MAX_MAPPED // 3
        size = ekf.CAR_STATES + 2 * capacity
        tally = np.zeros((capacity, ekf.TRUST + 1))
        belief = ekf.Filter(np.zeros(size), np.zeros((size, size)), tally, np.zeros(1, np.intp))
        belief.state[ekf.SCALE] = 1.0
        belief.covariance[ekf.SCALE, ekf.SCALE] = motion.wheel_scale_error**2
        belief.covariance[ekf.BIAS, ekf.BIAS] = motion.gyro_bias_rad_per_s**2
        self._belief = belief
        self._history = OdometryHistory()
        self._frame_tick: int | None = None
        self._pose_at_frame = self.pose
        self._unwind, self._scale = self.pose, 1.0
        # Compiled now, and not while the car waits for a command.
        self._compile_motion()
        frame = np.zeros((0, 2)), np.zeros(0, np.uint8), np.zeros((0, 2, 2))
        self._correct = compiled_for(ekf.correct, belief, self._model, False, *frame)
        self._trusted = compiled_for(ekf.trusted_cones, belief, 0)

    @property
    def speed_scale(self) -> float:
        """What the odometry's speeds must be multiplied by."""
        return self._scale

    def update(self, time_s: float, odometry: Odometry, cones: DetectedCones) -> bool:
        """Call at every step. Returns whether the frame of cones was a new one."""
        self._history.add(time_s, odometry)
        if is_new := cones.tick != self._frame_tick:
            self._take_in(cones)
        x, y, turn = self._unwind.compose(odometry.pose)
        self.pose = self._pose_at_frame.compose(Pose(self._scale * x, self._scale * y, turn))
        return is_new

    def landmarks(self, sightings: int = 2) -> Landmarks:
        return Landmarks(*self.trusted_cones(sightings)[:3])

    def trusted_cones(self, sightings: int = 2) -> ekf.TrustedCones:
        """A false cone is seldom seen twice in one place."""
        return self._trusted(self._belief, sightings)

    def cones(self) -> Cones:
        return Cones(*self.landmarks(3)[:2])

    def _compile_motion(self) -> None:
        still = False, 0.0, 0.0, 0.0, 0.0
        self._predict = compiled_for(ekf.predict, self._belief, self._model, *still)

    def _take_in(self, cones: DetectedCones) -> None:
        """The filter lives at the time of capture; the odometry bridges from there to now."""
        belief, then = self._belief, self._history.pose_at(to_seconds(cones.tick))
        if self._frame_tick is None:
            belief.state[:3] = then
        else:
            elapsed = to_seconds(cones.tick - self._frame_tick)
            self._predict(belief, self._model, self.frozen, *self._unwind.compose(then), elapsed)
        self._correct_by(cones)
        x, y, yaw, self._scale = belief.state[:4].tolist()
        self._frame_tick, self._unwind, self._pose_at_frame = (
            cones.tick,
            then.inverse(),
            Pose(x, y, yaw),
        )

    def _correct_by(self, cones: DetectedCones) -> None:
        frame = (
            np.ascontiguousarray(cones.positions, float),
            np.ascontiguousarray(cones.colours, np.uint8),
            np.ascontiguousarray(cones.covariances, float),
        )
        self._correct(self._belief, self._model, self.frozen, *frame)
