"""A race whose car is put down by hand, somewhere other than the start."""

import math
from dataclasses import replace

import numpy as np

from fsai_sim.race.entry import Race
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose, wrap_angle

_SPACING_M = 0.25
_M_PER_RAD = 1.0  # where the lane crosses itself, the heading says which pass is meant
_SAME = 1e-4  # in metres and radians


def is_at_start(race: Race, pose: Pose) -> bool:
    x, y, yaw = race.track.start
    return math.hypot(pose.x - x, pose.y - y, wrap_angle(pose.yaw - yaw)) < _SAME


def placed_at(race: Race, pose: Pose) -> Race:
    if not all(map(math.isfinite, pose)):
        raise InputError("the pose is not finite")
    track, lane = race.track, race.track.lane

    def mismatch(station: float) -> float:
        x, y, yaw = lane.pose_at(station)
        return math.hypot(pose.x - x, pose.y - y) + _M_PER_RAD * abs(wrap_angle(pose.yaw - yaw))

    first = track.start_station if lane.closed else 0.0
    station = min((first + np.arange(0, lane.length_m, _SPACING_M)).tolist(), key=mismatch)
    if math.dist(lane.pose_at(station)[:2], pose[:2]) > race.config.rules.lost_m:
        raise InputError("the pose is further from the centre line than rules.lost_m")
    return Race(race.config, replace(track, start=pose, start_station=station), race.asked)
