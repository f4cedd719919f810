"""The frames and joints of eufs_sim's car, and what the IMU in its ZED camera feels."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import Quaternion, Vector3
from msgspec.structs import replace
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState

from fsai_sim.analysis.bags.decoding import time_of
from fsai_sim.inputs.mount import MountPose
from fsai_sim.nodes.bridges.measured_motion import wheel_angles
from fsai_sim.support.clock import to_seconds
from fsai_sim.vehicle.parameters import Vehicle

IMU, ZED_IMU = "imu_base_link", "zed_imu_base_link"
COLOUR, DEPTH = "zed_left_camera_optical_frame", "zed_depth_camera_frame"
_BASELINE_M = 0.12
_JOINTS = [
    *(f"{side}_steering_hinge_joint" for side in ("left", "right")),
    *(f"{end}_{side}_wheel_joint" for end in ("front", "rear") for side in ("left", "right")),
]


def fixed_frames(vehicle: Vehicle, camera: MountPose) -> dict[str, MountPose]:
    """Each from `base_link`. The simulator's camera is the ZED's left one."""
    centre, right = (_to_the_right(camera, share * _BASELINE_M) for share in (0.5, 1))
    return {
        "chassis": MountPose(x_m=vehicle.wheelbase_m / 2, z_m=vehicle.wheel_radius_m),
        IMU: MountPose(x_m=vehicle.cog_to_rear_m, z_m=vehicle.cog_height_m),
        **dict.fromkeys(("zed_camera_center", ZED_IMU), centre),
        **dict.fromkeys(("zed_left_camera_frame", COLOUR, DEPTH), camera),
        **dict.fromkeys(("zed_right_camera_frame", "zed_right_camera_optical_frame"), right),
    }


def _to_the_right(mount: MountPose, distance_m: float) -> MountPose:
    x_m, y_m, z_m = (mount.position + mount.rotation.apply((0, -distance_m, 0))).tolist()
    return replace(mount, x_m=x_m, y_m=y_m, z_m=z_m)


def joint_states(wheels: Any) -> JointState:
    wheels.header.frame_id = ""
    return JointState(
        header=wheels.header,
        name=_JOINTS,
        position=[wheels.steering_angle] * 2 + wheel_angles(wheels),
        velocity=[0.0, 0.0] + [rpm * math.tau / 60 for rpm in wheels.rpm.tolist()],
    )


class MovedImu:
    """The car's one IMU, as it would read at another mount."""

    def __init__(self, own: MountPose, other: MountPose) -> None:
        self._lever, self._turn = other.position - own.position, other.rotation
        self._before: tuple[int, float] | None = None  # the last stamp, and the yaw rate then

    def read(self, imu: Any) -> Any:
        now, rate = time_of(imu), imu.angular_velocity.z
        (then, rate_then), self._before = self._before or (now, rate), (now, rate)
        gain = (rate - rate_then) / to_seconds(now - then) if now > then else 0.0
        (x, y, _), felt, heading = self._lever, imu.linear_acceleration, imu.orientation
        there = felt.x - gain * y - rate**2 * x, felt.y + gain * x - rate**2 * y, felt.z
        vectors = self._turn.apply(np.array([there, (0.0, 0.0, rate)]), inverse=True).tolist()
        imu.linear_acceleration, imu.angular_velocity = (
            Vector3(x=x, y=y, z=z) for x, y, z in vectors
        )
        car = Rotation.from_quat([heading.x, heading.y, heading.z, heading.w])
        x, y, z, w = (car * self._turn).as_quat().tolist()
        imu.orientation = Quaternion(x=x, y=y, z=z, w=w)
        return imu
