"""A planner: walk up the lane from gate to gate, each a blue cone and its nearest yellow one.

fsai race --controller mpc --planner examples.own_planner:Midpoints
"""

import numpy as np

from fsai_sim.stack import Briefing, Colour, Estimate, Observation, Trajectory

MAX_WIDTH_M, MAX_STEP_M, MIN_STEP_M, POINTS = 10.0, 12.0, 1.5, 6


class Midpoints:
    def reset(self, briefing: Briefing) -> None:
        self.last_tick = -1

    def step(self, observation: Observation, estimate: Estimate) -> Trajectory | None:
        blue, yellow = (estimate.cones.of(c) @ (1, 1j) for c in (Colour.BLUE, Colour.YELLOW))
        if observation.cones.tick == self.last_tick or not (len(blue) and len(yellow)):
            return None  # the last trajectory stands
        self.last_tick = observation.cones.tick
        gaps = np.abs(blue[:, None] - yellow)
        left = np.concatenate([blue, blue[gaps.argmin(axis=0)]])
        right = np.concatenate([yellow[gaps.argmin(axis=1)], yellow])
        middles, forwards = (left + right) / 2, (left - right) / 1j
        x, y, yaw = estimate.odometry.pose
        here, heading, path = complex(x, y), np.exp(1j * yaw), []
        for _ in range(POINTS):
            steps = middles - here
            usable = (abs(forwards) < MAX_WIDTH_M) & (abs(np.angle(forwards / heading)) < 1.3)
            usable &= (abs(steps) > MIN_STEP_M) & (abs(np.angle(steps / heading)) < 1.1)
            best = np.argmin(np.where(usable, abs(steps), np.inf))
            if not usable[best] or abs(steps[best]) > MAX_STEP_M:
                break
            here, heading = middles[best], forwards[best] / abs(forwards[best])
            path.append((here.real, here.imag))
        return Trajectory(np.array(path)) if path else None
