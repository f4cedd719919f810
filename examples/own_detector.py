"""A detector: it drops the far and the doubtful from the simulator's own detections.

fsai race --detector examples.own_detector:NearCones
"""

import numpy as np

from fsai_sim.stack import Briefing, DetectedCones, Observation

MAX_RANGE_M = 14.0
MAX_VARIANCE_M2 = 0.1


class NearCones:
    def reset(self, briefing: Briefing) -> None:
        self.last_tick = -1

    def step(self, observation: Observation) -> DetectedCones | None:
        tick, positions, colours, covariances = observation.cones
        if tick == self.last_tick:
            return None  # no new frame: the last answer stands
        self.last_tick = tick
        near = np.hypot(*positions.T) < MAX_RANGE_M
        sure = np.trace(covariances, axis1=1, axis2=2) < MAX_VARIANCE_M2
        keep = near & sure
        return DetectedCones(tick, positions[keep], colours[keep], covariances[keep])
