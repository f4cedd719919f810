"""A controller as a Python class: aim between the nearest blue and yellow cones.

fsai race --controller examples.cone_follower:ConeFollower --set tuning.speed=4
"""

import math

from fsai_sim.controllers import Briefing, Command, Observation, command_for_acceleration
from fsai_sim.track.cones import Colour

NEAREST_M = 3.0
HALF_LANE_M = 1.75


class ConeFollower:
    def reset(self, briefing: Briefing) -> None:
        self.vehicle = briefing.vehicle
        self.speed = briefing.tuning.get("speed", 4.0)

    def step(self, observation: Observation) -> Command:
        cones, aims = observation.cones, []
        for colour, side in ((Colour.BLUE, -1), (Colour.YELLOW, 1)):
            ahead = cones.positions[(cones.colours == colour) & (cones.positions[:, 0] > NEAREST_M)]
            aims += [(x, y + side * HALF_LANE_M) for x, y in ahead[:1]]  # they come nearest first
        x, y = min(aims, key=lambda aim: math.hypot(*aim), default=(1.0, 0.0))
        steer = math.atan(2 * self.vehicle.wheelbase_m * y / (x * x + y * y))
        if observation.chequered_flag:
            return Command(steer, brake=1.0)
        speed = observation.odometry.vx
        return command_for_acceleration(self.vehicle, steer, 2 * (self.speed - speed), speed)
