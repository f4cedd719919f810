"""A researcher's own functions, which the tests name as module:function."""

import numpy as np


def centred(info):
    return info["gain_m"] - np.abs(info["offset_m"])


def wide(info):
    return np.abs(info["offset_m"]) > 0.5


def few_rays(info):
    return info["observation"][:, [3, 9, 15, 19]] ** 2


def on_the_lane(info):
    keys = "offset_m", "heading_error_rad", "curvature_per_m", "lane_width_m", "vx_mps", "station_m"
    return np.column_stack([info[key] for key in keys])
