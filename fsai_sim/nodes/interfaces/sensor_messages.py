"""The optional sensors' readings as ROS messages. `optional_decoding` is the way back."""

from array import array
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Quaternion, TransformStamped, TwistWithCovarianceStamped
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, NavSatFix, NavSatStatus, PointCloud2, PointField
from std_msgs.msg import Header
from visualization_msgs.msg import ImageMarker

from fsai_sim.analysis.bags.decoding import FIRST_ORIGIN
from fsai_sim.analysis.bags.optional_decoding import POINT
from fsai_sim.inputs.mount import MountPose
from fsai_sim.inputs.optional_readings import CameraFrame, Fix, PointCloud, TrueBoxes
from fsai_sim.inputs.sensor_settings import SensorSettings, enabled_sensors
from fsai_sim.nodes.interfaces import messages
from fsai_sim.nodes.viz.markers import colour
from fsai_sim.nodes.viz.track_scene import PAINT

CAMERA_OPTICAL = "camera_optical"  # x right, y down, z forward
OPTICAL_AXES = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_FIELD_TYPES = {"<f4": PointField.FLOAT32, "<u2": PointField.UINT16}
_UNMEASURED = 1e6  # a variance


def link_of(sensor: str) -> str:
    return f"{sensor}_link"


def _bytes_of(values: NDArray[Any]) -> "array[int]":
    """rclpy takes an array whole, but goes through any other sequence byte by byte."""
    data = array("B")
    data.frombytes(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
    return data


def points_message(rows: NDArray[Any], head: Header) -> PointCloud2:
    """From a structured array."""
    fields = [
        PointField(name=name, offset=offset, datatype=_FIELD_TYPES[kind.str], count=1)
        for name, (kind, offset, *_) in (rows.dtype.fields or {}).items()
    ]
    sizes = {"height": 1, "width": len(rows), "point_step": rows.itemsize, "row_step": rows.nbytes}
    return PointCloud2(header=head, fields=fields, data=_bytes_of(rows), is_dense=True, **sizes)


def cloud_message(cloud: PointCloud, head: Header) -> PointCloud2:
    rows = np.zeros(len(cloud.points), POINT)
    rows["x"], rows["y"], rows["z"] = cloud.points.T
    rows["intensity"], rows["ring"], rows["time"] = cloud.intensities, cloud.rings, cloud.times
    return points_message(rows, head)


def image_message(pixels: NDArray[Any], encoding: str, head: Header) -> Image:
    height, width = pixels.shape[:2]
    sizes = {"height": height, "width": width, "step": pixels.nbytes // height}
    return Image(header=head, encoding=encoding, data=_bytes_of(pixels), **sizes)


def camera_info_message(frame: CameraFrame, head: Header) -> CameraInfo:
    height, width = frame.depth.shape
    info = CameraInfo(header=head, height=height, width=width, distortion_model="plumb_bob")
    info.d, info.k[:], info.r[::4] = [0.0] * 5, frame.intrinsics.ravel(), 1.0
    info.p.reshape(3, 4)[:, :3] = frame.intrinsics
    return info


def boxes_message(boxes: TrueBoxes, head: Header) -> ImageMarker:
    """Four lines a box, from its top left corner. Their z is the cone's colour."""
    marker = ImageMarker(header=head, ns="cones", type=ImageMarker.LINE_LIST, scale=1.0)
    for (left, top, right, bottom), kind in zip(
        boxes.corners.tolist(), boxes.colours.tolist(), strict=True
    ):
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
        a, b, c, d = (Point(x=x, y=y, z=float(kind)) for x, y in corners)
        marker.points.extend((a, b, b, c, c, d, d, a))
        marker.outline_colors.extend([colour(PAINT[kind])] * 8)
    return marker


def fix_message(fix: Fix, head: Header) -> NavSatFix:
    message = NavSatFix(
        header=head,
        status=NavSatStatus(status=NavSatStatus.STATUS_FIX, service=NavSatStatus.SERVICE_GPS),
        latitude=fix.latitude_deg,
        longitude=fix.longitude_deg,
        altitude=fix.altitude_m,
        position_covariance_type=NavSatFix.COVARIANCE_TYPE_DIAGONAL_KNOWN,
    )
    message.position_covariance[::4] = fix.variance_m2
    return message


def velocity_message(
    vx: float, vy: float, noise_mps: float, scale_error: float, head: Header
) -> TwistWithCovarianceStamped:
    message = TwistWithCovarianceStamped(header=head)
    message.twist.twist.linear.x, message.twist.twist.linear.y = vx, vy
    variances = [noise_mps**2 + (scale_error * v) ** 2 + messages.LEAST_VARIANCE for v in (vx, vy)]
    message.twist.covariance[::7] = variances + [_UNMEASURED] * 4
    return message


def mount_message(
    parent: str, child: str, mount: MountPose, ahead_m: float = 0.0, optical: bool = False
) -> TransformStamped:
    """`parent` lies `ahead_m` in front of `base_link`."""
    message = TransformStamped(header=messages.header(FIRST_ORIGIN, parent), child_frame_id=child)
    shift = message.transform.translation
    shift.x, shift.y, shift.z = (mount.position - (ahead_m, 0, 0)).tolist()
    x, y, z, w = (mount.rotation * OPTICAL_AXES if optical else mount.rotation).as_quat().tolist()
    message.transform.rotation = Quaternion(x=x, y=y, z=z, w=w)
    return message


def mount_messages(settings: SensorSettings) -> list[TransformStamped]:
    """Of the sensors that are on."""
    found = [
        mount_message(messages.BASE_LINK, link_of(name), getattr(settings, name).mount)
        for name in enabled_sensors(settings)
    ]
    if settings.camera.enabled:
        found.append(mount_message(link_of("camera"), CAMERA_OPTICAL, MountPose(), optical=True))
    return found
