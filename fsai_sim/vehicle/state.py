"""The truth about one car at one tick."""

import math
from typing import NamedTuple

from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.vcu_codes import Fault, State

AT_REST_MPS = 1e-3


class CarState(NamedTuple):
    """The pose of `base_link` in the track's frame, and its velocity in the body frame."""

    tick: int = 0
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    vx: float = 0.0
    vy: float = 0.0
    yaw_rate: float = 0.0
    ax: float = 0.0  # ax and ay are at the centre of gravity
    ay: float = 0.0
    steer: float = 0.0
    steer_cmd: float = 0.0  # the three requests, after the limits
    throttle: float = 0.0
    brake: float = 0.0
    vcu_state: State = State.OFF
    fault: Fault = Fault.NONE
    extra: tuple[float, ...] = ()  # the vehicle model's own rows

    @property
    def pose(self) -> Pose:
        return Pose(self.x, self.y, self.yaw)

    @property
    def at_rest(self) -> bool:
        return math.hypot(self.vx, self.vy) < AT_REST_MPS
