"""Where a detected cone really lay, given the errors of the detector's mount and stamps.

A detection z, from the mount m, is at p = m + lever + R(mount yaw) z on the car. It was made
t = offset + skew * bearing + jitter after the stamp, when the cone lay at R(r t) p + v t.
"""

import math

from fsai_sim.support.compiling import inline

_Numbers = tuple[float, ...]


@inline
def sighted(
    detection: _Numbers, mount: _Numbers, errors: _Numbers, velocity: _Numbers
) -> tuple[float, float, float, float]:
    """The cone in `base_link` at the stamp; and from the mount, in the car's axes."""
    (ahead, beside, bearing), (vx, vy, yaw_rate) = detection, velocity
    mount_yaw, lever, skew, offset, jitter = errors
    cos, sin = math.cos(mount_yaw), math.sin(mount_yaw)
    forward, left = cos * ahead - sin * beside, sin * ahead + cos * beside
    x, y = mount[0] + lever + forward, mount[1] + left
    late_s = offset + skew * bearing + jitter
    cos, sin = math.cos(yaw_rate * late_s), math.sin(yaw_rate * late_s)
    return cos * x - sin * y + vx * late_s, sin * x + cos * y + vy * late_s, forward, left
