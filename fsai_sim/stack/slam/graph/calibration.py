"""How a car's detector and odometry differ from what is stated."""

from typing import NamedTuple


class Calibration(NamedTuple):
    """Each is zero for a perfect car.

    A cone at bearing b from the mount was seen at the frame's stamp + time_offset_s + b * skew.
    """

    mount_yaw_rad: float = 0.0  # the detector points this much further left than stated
    mount_x_m: float = 0.0  # and sits this much further forward
    skew_s_per_rad: float = 0.0
    time_offset_s: float = 0.0
    speed_scale: float = 0.0  # the true speed is the odometry's times one plus this
    yaw_rate_scale: float = 0.0  # likewise
    gyro_bias_rad_per_s: float = 0.0  # what the odometry's yaw rate has too much of
    slip_rad_per_mps2: float = 0.0  # the rear axle's side slip that the odometry leaves out
