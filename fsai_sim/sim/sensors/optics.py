"""What a cone detector can see, and where it truly is when it takes a frame."""

import math
from typing import NamedTuple

from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.support.compiling import inline

Motion = tuple[float, float, float, float, float, float]  # x, y, yaw; vx, vy in its own axes; rate


class Optics(NamedTuple):
    reach: float
    half_view: float
    colour_reach: float
    range_noise: float
    bearing_noise: float
    miss_rate: float
    wrong_colour_rate: float
    occlusion: bool
    mount_x: float  # these three as stated
    mount_y: float
    mount_yaw: float
    actual_x: float
    actual_yaw: float
    nearest: float
    skew: float
    time_offset: float
    stamp_jitter: float


def optics_of(settings: ConeSettings, occlusion: bool, errors: SensorErrors) -> Optics:
    mount = settings.mount
    return Optics(
        settings.range_m,
        math.radians(settings.view_deg) / 2,
        settings.colour_range_m,
        settings.range_noise_m,
        settings.bearing_noise_rad,
        settings.miss_rate,
        settings.wrong_colour_rate,
        occlusion,
        mount.x_m,
        mount.y_m,
        math.radians(mount.yaw_deg),
        mount.x_m + errors.mount_x_m,
        math.radians(mount.yaw_deg + errors.mount_yaw_deg),
        errors.min_range_m,
        errors.skew_s_per_rad,
        errors.time_offset_s,
        errors.stamp_jitter_s,
    )


@inline
def pose_after(motion: Motion, seconds: float) -> tuple[float, float, float]:
    """At a steady velocity, for a small part of a second, either way."""
    x, y, yaw, vx, vy, yaw_rate = motion
    cos, sin = math.cos(yaw + yaw_rate * seconds / 2), math.sin(yaw + yaw_rate * seconds / 2)
    forward, left = vx * seconds, vy * seconds
    return x + cos * forward - sin * left, y + sin * forward + cos * left, yaw + yaw_rate * seconds


@inline
def sensor_motion(optics: Optics, car: Motion, jitter: float) -> Motion:
    """From the car's at the frame's stamp. `jitter` is a standard normal draw."""
    x, y, yaw = pose_after(car, optics.time_offset + optics.stamp_jitter * jitter)
    ahead, left, yaw_rate = optics.actual_x, optics.mount_y, car[5]
    cos, sin = math.cos(yaw), math.sin(yaw)
    x, y = x + cos * ahead - sin * left, y + sin * ahead + cos * left
    vx, vy = car[3] - yaw_rate * left, car[4] + yaw_rate * ahead
    cos, sin = math.cos(optics.actual_yaw), math.sin(optics.actual_yaw)
    return x, y, yaw + optics.actual_yaw, cos * vx + sin * vy, cos * vy - sin * vx, yaw_rate
