"""A controller as a Python class: aim between the nearest blue and yellow cones.

fsai race --controller examples.cone_follower:ConeFollower --set tuning.speed=4
"""

import math

import numpy as np

from fsai_sim.controllers import Briefing, Command, Observation, command_for_acceleration
from fsai_sim.track.cones import Colour

AIM_FROM_M, AIM_TO_M = 2.5, 8.0
HALF_LANE_M = 1.75


class ConeFollower:
    def reset(self, briefing: Briefing) -> None:
        self.vehicle = briefing.vehicle
        self.speed = briefing.tuning.get("speed", 4.0)
        self.frame_tick, self.steer = None, 0.0

    def step(self, observation: Observation) -> Command:
        cones, pose, aims = observation.cones, observation.odometry.pose, []
        # Frames get lost, so the odometry keeps the last one's cones in their places.
        if cones.tick != self.frame_tick:
            self.frame_tick, self.places = cones.tick, pose.to_parent(cones.positions)
        for colour, side in ((Colour.BLUE, -1), (Colour.YELLOW, 1)):
            near = pose.to_local(self.places[cones.colours == colour])  # they come nearest first
            ahead = [(x, y) for x, y in near if x > 1 and AIM_FROM_M < math.hypot(x, y) < AIM_TO_M]
            aims += [(x, y + side * HALF_LANE_M) for x, y in ahead[:1]]
        if aims:
            x, y = np.mean(aims, axis=0)
            self.steer = math.atan(2 * self.vehicle.wheelbase_m * y / (x * x + y * y))
        if observation.chequered_flag:
            return Command(self.steer, brake=1.0)
        speed = observation.odometry.vx
        return command_for_acceleration(self.vehicle, self.steer, 2 * (self.speed - speed), speed)
