"""How far the odometry may have drifted, to first order, from its readings and noise figures."""

import numpy as np

from fsai_sim.inputs.readings import MotionReadings
from fsai_sim.inputs.sensor_settings import MotionSettings
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Floats

_X, _Y, _YAW, _SCALE, _BIAS = range(5)


class OdometryCovariance:
    """The wheels' scale error and the gyro's bias last a whole run, so they are states too."""

    def __init__(self, noise: MotionSettings) -> None:
        self._noise, self._tick, self._x, self._y = noise, 0, 0.0, 0.0
        self._all = np.diag([0, 0, 0, noise.wheel_scale_error, noise.gyro_bias_rad_per_s]) ** 2.0
        self._jacobian = np.eye(5)

    def update(self, motion: MotionReadings) -> Floats:
        """Of x, y and yaw."""
        (x, y, _), vx, _, _ = motion.odometry
        elapsed, dx, dy = to_seconds(motion.tick - self._tick), x - self._x, y - self._y
        self._tick, self._x, self._y = motion.tick, x, y
        if vx:  # at rest the odometry is held still
            jacobian, noise = self._jacobian, self._noise
            jacobian[_X, _YAW], jacobian[_Y, _YAW] = -dy, dx
            jacobian[_X, _SCALE], jacobian[_Y, _SCALE], jacobian[_YAW, _BIAS] = dx, dy, elapsed
            grown = self._all = jacobian @ self._all @ jacobian.T
            grown[_X, _X] += (noise.wheel_noise_mps * elapsed) ** 2
            grown[_Y, _Y] += (noise.wheel_noise_mps * elapsed) ** 2
            grown[_YAW, _YAW] += (noise.gyro_noise_rad_per_s * elapsed) ** 2
        return self._all[:_SCALE, :_SCALE]
