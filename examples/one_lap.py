"""The driving that eufs_node.py, fsds_node.py and pacsim_node.py share. It knows no simulator."""

import cmath
import math
from contextlib import suppress

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.parameter import Parameter

Points = list[tuple[float, float]]

PERIOD_S = 0.1
SPEED_MPS = 3.5
WHEELBASE_M = 1.53
HALF_LANE_M = 1.7
AIM_FROM_M, AIM_TO_M = 2.0, 8.5  # any nearer, and late cones would make it weave
RUN_OUT_M = 12.0  # from the start, to be sure of the timing line


def is_gate(blue: complex, yellow: complex) -> bool:
    """Whether they stand across a lane, with blue on the left."""
    return 2.5 < abs(blue - yellow) < 6.5 and (blue * yellow.conjugate()).imag > 0


def beside(cone: complex, leftwards: int) -> complex:
    """Where to aim, to pass a cone at half a lane."""
    return cone * cmath.rect(1, leftwards * math.asin(HALF_LANE_M / max(abs(cone), HALF_LANE_M)))


class OneLap(Node):
    """Calls `control` at 10 Hz of simulated time."""

    def __init__(self, name: str) -> None:
        super().__init__(name, parameter_overrides=[Parameter("use_sim_time", value=True)])
        self.steer = self.speed = 0.0  # rad, left positive; m/s
        self.has_left = self.has_returned = self.is_done = False
        self.sides: list[list[complex]] = [[], []]  # blue and yellow cones, as x + iy
        self.create_timer(PERIOD_S, self.on_timer)

    def on_timer(self) -> None:
        """Frames get lost, so the last one's cones are moved as the car moves."""
        step = self.speed * PERIOD_S
        turn = cmath.rect(1, step * math.tan(self.steer) / WHEELBASE_M)
        self.sides = [[(cone - step) / turn for cone in side] for side in self.sides]
        self.aim()
        self.control()

    def control(self) -> None:
        raise NotImplementedError

    @property
    def acceleration(self) -> float:
        return min(2.0 * (SPEED_MPS - self.speed), 3.0)

    def see(self, blue: Points, yellow: Points) -> None:
        """The cones, in the car's frame."""
        self.sides = [[complex(*cone) for cone in side] for side in (blue, yellow)]
        self.aim()

    def aim(self) -> None:
        """Steer for the middles of all pairs of cones, since any one cone may be wrong."""
        blue, yellow = (
            [c for c in side if c.real > 0 and abs(c) < AIM_TO_M] for side in self.sides
        )
        middles = [(left + right) / 2 for left in blue for right in yellow if is_gate(left, right)]
        middles = middles or [beside(c, -1) for c in blue] + [beside(c, 1) for c in yellow]
        if aims := [each for each in middles if abs(each) > AIM_FROM_M]:
            weights = [abs(each) ** -3 for each in aims]  # the nearest count most
            curvatures = [2 * each.imag / abs(each) ** 2 for each in aims]
            self.steer = math.atan(WHEELBASE_M * np.average(curvatures, weights=weights))

    def locate(self, x: float, y: float) -> None:
        """Count the lap, on a map that begins at the start."""
        distance = math.hypot(x, y)
        self.has_left |= distance > RUN_OUT_M
        self.has_returned |= self.has_left and distance < 3.0
        self.is_done |= self.has_returned and distance > RUN_OUT_M


def run(kind: type[OneLap]) -> None:
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(kind(kind.__name__.lower()))
