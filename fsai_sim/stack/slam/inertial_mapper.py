"""Localisation and mapping from the IMU, the wheels and the cones, with side slip."""

import math
import struct
from typing import Any

import numpy as np

from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.stack.slam import inertial
from fsai_sim.stack.slam import kalman_filter as ekf
from fsai_sim.stack.slam.kalman_filter import BIAS, LEVER, SCALE, U, V
from fsai_sim.stack.slam.stale_imu import StaleImu
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Pose, wrap_angle
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

MAX_MAPPED = 600  # the filter's cost grows with the square of this
_SAMPLES = 256  # enough for the latest of frames, at 100 Hz
_SAMPLE = struct.Struct(f"{inertial.AGE + 1}d")  # writes a row several times as fast as numpy
_FRAME_TYPES = float, np.uint8, float  # of its positions, colours and covariances
_LEVER_ERROR = 0.03  # of the wheelbase: where the centre of gravity really is
_START_ERROR_MPS = 0.02
# One standard deviation of each of the detector's errors, in the order of the state.
_DETECTOR_ERRORS = math.radians(2), 0.1, 0.02, 0.02, 0.01


class InertialMapper:
    """The filter stays at the last frame's time of capture. A copy runs on from there to now.

    The map's frame is that of the odometry when the mapper first sees it.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        sensors: SensorSettings,
        whole_track: bool = True,
        calibrates: bool = True,
    ) -> None:
        """Without `whole_track` it keeps only the cones around the car, which is far cheaper.

        Without `calibrates` it takes the detector's mount and stamps to be exact.
        """
        cones, motion, rear = sensors.cones, sensors.motion, vehicle.axle_tyres[1]
        self.odometry = Odometry(Pose(0.0, 0.0, 0.0), 0.0, 0.0, 0.0)
        self.frozen = False  # set it to stop mapping, and only localise
        self.agreement = 0, 0, 0  # of the last frame with the map, as `correct` returns it
        self._model = ekf.Model(
            cones.range_m,
            math.radians(cones.view_deg) / 2,
            cones.colour_range_m,
            math.inf if whole_track else 0.5 * cones.range_m + 8,
            cones.range_noise_m,
            cones.bearing_noise_rad,
            float(cones.mount.x_m),
            float(cones.mount.y_m),
        )
        rig = inertial.Rig(
            vehicle.wheelbase_m,
            vehicle.wheel_track_m / 2,
            1 / (rear.B * rear.C * rear.D * GRAVITY),
            motion.wheel_noise_mps,
            motion.gyro_noise_rad_per_s,
            motion.accelerometer_noise_mps2,
        )
        capacity = MAX_MAPPED if whole_track else MAX_MAPPED // 3
        size = ekf.FIRST_CONE + 2 * capacity
        state, covariance = np.zeros(size), np.zeros((size, size))
        state[SCALE], state[LEVER] = 1.0, vehicle.cog_to_rear_m
        covariance[SCALE, SCALE] = motion.wheel_scale_error**2
        covariance[BIAS, BIAS] = motion.gyro_bias_rad_per_s**2
        covariance[LEVER, LEVER] = (_LEVER_ERROR * vehicle.wheelbase_m) ** 2
        covariance[U, U] = covariance[V, V] = _START_ERROR_MPS**2
        errors, variances = np.arange(ekf.CAR_STATES, ekf.FIRST_CONE), np.square(_DETECTOR_ERRORS)
        covariance[errors, errors] = variances * calibrates
        tally, jitter = np.zeros((capacity, ekf.TRUST + 1)), variances[-1:] * calibrates
        belief = self._belief = ekf.Filter(state, covariance, tally, np.zeros(1, np.intp), jitter)
        self._mps_per_rpm = 1 / vehicle.rpm_per_mps
        self._stale_imu = StaleImu(vehicle)
        self._samples: Any = np.zeros((_SAMPLES, inertial.AGE + 1))
        self._held = rig, np.zeros(inertial.BLOCK_SHAPE), self._samples
        self._count, self._filter_s, self._copy_s = 0, 0.0, 0.0
        self._frame_tick: int | None = None
        # Compiled now, and not while the car waits for a command.
        example = *self._held, 0, (0.0, 0.0), False, False
        self._advance = compiled_for(inertial.advance, belief, False, *example)
        frame = np.zeros((0, 2)), np.zeros(0, np.uint8), np.zeros((0, 2, 2))
        self._correct = compiled_for(ekf.correct, belief, self._model, False, 0.0, *frame)
        self._trusted = compiled_for(ekf.trusted_cones, belief, 0)

    def observe(self, observation: Observation, cones: DetectedCones | None = None) -> bool:
        """Call at every step. Returns whether the frame was new. `cones` replace its own."""
        time_s, cones = observation.time_s, cones or observation.cones
        self._sample(observation)
        if is_new := cones.tick != self._frame_tick:
            self._frame_tick, captured_s = cones.tick, max(to_seconds(cones.tick), self._filter_s)
            yaw_rate = self._run(self._filter_s, captured_s, True, True)[-1]
            frame = map(np.ascontiguousarray, cones[1:], _FRAME_TYPES)
            self.agreement = self._correct(self._belief, self._model, self.frozen, yaw_rate, *frame)
            self._filter_s = self._copy_s = captured_s
        self._run_copy_to(time_s, is_new)
        return is_new

    def dead_reckon(self, observation: Observation) -> Odometry:
        """In place of `observe`, for a caller that has its own use for the cones."""
        self._sample(observation)
        self._run_copy_to(observation.time_s, self._count == 1)
        return self.odometry

    def trusted_cones(self, sightings: int = 2) -> ekf.TrustedCones:
        """A false cone is seldom seen twice in one place."""
        return self._trusted(self._belief, sightings)

    def _sample(self, observation: Observation) -> None:
        time_s, (rpm, _, steer) = observation.time_s, observation.wheels
        odometry, scale = observation.odometry, self._mps_per_rpm
        wheels = scale * rpm[0], scale * rpm[1], scale * rpm[2], scale * rpm[3]
        imu, age_s = self._stale_imu.bridge(time_s, observation.imu, steer, self.odometry.vx)
        sample = time_s, *imu, steer, *wheels, odometry.vy, age_s
        _SAMPLE.pack_into(self._samples, self._count % _SAMPLES * _SAMPLE.size, *sample)
        self._count += 1
        if self._count == 1:
            self._start(time_s, odometry)

    def _run_copy_to(self, time_s: float, restart: bool) -> None:
        x, y, yaw, vx, vy, yaw_rate = self._run(self._copy_s, time_s, restart, False)
        self._copy_s = time_s
        self.odometry = Odometry(Pose(x, y, wrap_angle(yaw)), vx, vy, yaw_rate)

    def _start(self, time_s: float, odometry: Odometry) -> None:
        state, self._filter_s, self._copy_s = self._belief.state, time_s, time_s
        state[:3] = odometry.pose
        state[U], state[V] = odometry.vx, odometry.vy + state[LEVER] * odometry.yaw_rate

    def _run(self, from_s: float, to_s: float, restart: bool, keep: bool) -> tuple[float, ...]:
        belief, span = self._belief, (from_s, to_s)
        return self._advance(belief, self.frozen, *self._held, self._count, span, restart, keep)
