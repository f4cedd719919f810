"""Reads clouds and transforms as a team's node would: by what the messages say of themselves."""

import numpy as np
from scipy.spatial.transform import Rotation

SMALL_SENSORS = {
    "sensors__camera__width": 160,
    "sensors__camera__height": 90,
    "sensors__lidar3d__view_deg": 200,
    "sensors__lidar3d__clutter_per_100_m": 0,
}


def points_of(cloud):
    offsets = {field.name: field.offset for field in cloud.fields}
    data, step = bytes(cloud.data), cloud.point_step
    return np.column_stack([np.ndarray(cloud.width, "<f4", data, offsets[n], step) for n in "xyz"])


def through(transforms, frame, target, points):
    links = {each.child_frame_id: each for each in transforms}
    while frame != target:
        turn, shift = links[frame].transform.rotation, links[frame].transform.translation
        points = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply(points)
        points += shift.x, shift.y, shift.z
        frame = links[frame].header.frame_id
    return points


def depth_points_of(depth, info):
    """Those within 8 m, in optical axes."""
    depths = pixels_of(depth)
    rows, columns = np.nonzero(depths < 8)
    pixels = np.column_stack([columns, rows, np.ones(len(rows))])
    return pixels @ np.linalg.inv(np.reshape(info.k, (3, 3))).T * depths[rows, columns, None]


def pixels_of(image):
    kind = "<f4" if image.encoding == "32FC1" else np.uint8
    return np.frombuffer(image.data, kind).reshape(image.height, image.width, -1).squeeze()
