"""Localisation and mapping from the IMU, the wheels and the cones, with side slip."""

import numpy as np

from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import Odometry
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.stack.slam import inertial
from fsai_sim.stack.slam.kalman_filter import LEVER, U, V
from fsai_sim.stack.slam.mapper import Mapper
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Pose, wrap_angle
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

_SAMPLES = 256  # enough for the latest of frames, at 100 Hz
_LEVER_ERROR = 0.03  # of the wheelbase: where the centre of gravity really is
_START_ERROR_MPS = 0.02


class InertialMapper(Mapper):
    """The filter lives at the last frame's time of capture. A copy runs on from there to now."""

    def __init__(self, vehicle: Vehicle, sensors: SensorSettings, whole_track: bool = True) -> None:
        super().__init__(sensors, whole_track)
        motion, rear, belief = sensors.motion, vehicle.axle_tyres[1], self._belief
        self._rig = inertial.Rig(
            vehicle.wheelbase_m,
            vehicle.wheel_track_m / 2,
            1 / (rear.B * rear.C * rear.D * GRAVITY),
            motion.wheel_noise_mps,
            motion.gyro_noise_rad_per_s,
            motion.accelerometer_noise_mps2,
        )
        belief.state[LEVER] = vehicle.cog_to_rear_m
        belief.covariance[LEVER, LEVER] = (_LEVER_ERROR * vehicle.wheelbase_m) ** 2
        belief.covariance[U, U] = belief.covariance[V, V] = _START_ERROR_MPS**2
        self._mps_per_rpm = 1 / vehicle.rpm_per_mps
        self._samples, self._count = np.zeros((_SAMPLES, inertial.SIDEWAYS + 1)), 0
        self._block = np.zeros(inertial.BLOCK_SHAPE)
        self._filter_s = self._copy_s = 0.0
        example = self._rig, self._block, self._samples, 0, (0.0, 0.0), False, False
        self._advance = compiled_for(inertial.advance, belief, False, *example)
        self.odometry = Odometry(self.pose, 0.0, 0.0, 0.0)

    def observe(self, observation: Observation) -> bool:
        """Call at every step. Returns whether the frame of cones was a new one."""
        time_s, cones, (rpm, _, steer) = observation.time_s, observation.cones, observation.wheels
        odometry, scale = observation.odometry, self._mps_per_rpm
        wheels = scale * rpm[0], scale * rpm[1], scale * rpm[2], scale * rpm[3]
        sample = time_s, *observation.imu, steer, *wheels, odometry.vy
        self._samples[self._count % _SAMPLES] = sample
        self._count += 1
        if self._count == 1:
            self._start(time_s, odometry)
        if is_new := cones.tick != self._frame_tick:
            self._frame_tick, captured_s = cones.tick, max(to_seconds(cones.tick), self._filter_s)
            self._run(self._filter_s, captured_s, True, True)
            self._correct_by(cones)
            self._filter_s = self._copy_s = captured_s
        x, y, yaw, *velocity = self._run(self._copy_s, time_s, is_new, False)
        self._copy_s, self.pose = time_s, Pose(x, y, wrap_angle(yaw))
        self.odometry = Odometry(self.pose, *velocity)
        return is_new

    def _compile_motion(self) -> None:
        """It has no use for the odometry's increments."""

    def _start(self, time_s: float, odometry: Odometry) -> None:
        state, self._filter_s = self._belief.state, time_s
        state[:3] = odometry.pose
        state[U], state[V] = odometry.vx, odometry.vy + state[LEVER] * odometry.yaw_rate

    def _run(self, from_s: float, to_s: float, restart: bool, keep: bool) -> tuple[float, ...]:
        held = self._rig, self._block, self._samples, self._count
        return self._advance(self._belief, self.frozen, *held, (from_s, to_s), restart, keep)
