"""Trackers that drive straight on, and go wrong once the car is under way."""

import os
import re

from fsai_sim.stack import Command


class _Tracker:
    def reset(self, briefing):
        pass

    def step(self, observation, estimate, trajectory):
        if observation.odometry.vx > 2:
            self.go_wrong()
        return Command(throttle=1.0)


class HoldsTheGil(_Tracker):
    def go_wrong(self):
        re.fullmatch("(a+)+b", "a" * 100)


class Dies(_Tracker):
    def go_wrong(self):
        os._exit(3)
