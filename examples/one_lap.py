"""The driving that eufs_node.py, fsds_node.py and pacsim_node.py share. It knows no simulator."""

import cmath
import math
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.parameter import Parameter

Points = list[tuple[float, float]]

PERIOD_S = 0.1
SPEED_MPS = 3.5
WHEELBASE_M = 1.53
HALF_LANE_M = 1.7
AIM_FROM_M, AIM_TO_M = 2.5, 8.0  # most of a second ahead, or late cones would make it weave
RUN_OUT_M = 12.0  # from the start, to be sure of the timing line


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
        """Steer between the nearest cones ahead."""
        ahead = (
            [c for c in side if c.real > 1.0 and AIM_FROM_M < abs(c) < AIM_TO_M]
            for side in self.sides
        )
        blue, yellow = (min(side, key=abs, default=None) for side in ahead)
        if blue and yellow:
            aim = (blue + yellow) / 2
        elif cone := blue or yellow:  # pass it at half a lane
            aim = cone * cmath.rect(1, math.asin(HALF_LANE_M / abs(cone)) * (-1 if blue else 1))
        else:
            return
        self.steer = math.atan(2 * WHEELBASE_M * aim.imag / abs(aim) ** 2)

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
