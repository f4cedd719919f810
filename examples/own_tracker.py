"""A tracker: steer at a point ahead on the path, at a share of the planned speed.

fsai race --controller mpc --tracker examples.own_tracker:AimAhead --set tuning.pace=0.7
"""

import math

import numpy as np

from fsai_sim.stack import Briefing, Command, Estimate, Observation, Trajectory
from fsai_sim.stack import command_for_acceleration as command_for


class AimAhead:
    def reset(self, briefing: Briefing) -> None:
        self.vehicle, self.pace = briefing.vehicle, briefing.tuning.get("pace", 0.7)

    def step(self, observation: Observation, estimate: Estimate, trajectory: Trajectory) -> Command:
        pose, speed = estimate.odometry.pose, estimate.odometry.vx
        # The stack's points are 0.5 m apart, and start just behind the car.
        points = pose.to_local(trajectory.points[:60])
        here = int(np.argmin(np.hypot(*points[:12].T)))
        x, y = points[min(here + round(2 * (1.6 + 0.35 * speed)), len(points) - 1)]
        steer = math.atan2(2 * self.vehicle.wheelbase_m * y, x * x + y * y)
        if observation.chequered_flag:
            return Command(steer, brake=0.6)
        assert trajectory.speeds is not None  # the stack adds any that the planner left out
        wanted = self.pace * trajectory.speeds[here : here + 6].min()
        return command_for(self.vehicle, steer, min(3 * (wanted - speed), 4.0), speed)
