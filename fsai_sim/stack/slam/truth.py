"""No SLAM at all: the true pose and cones, in the track's frame. It makes the map a known one."""

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.protocols import Estimate


class TrueMap:
    def reset(self, briefing: Briefing) -> None:
        if briefing.track is None:
            raise ValueError("it needs map=known")
        self._cones = briefing.track.cones

    def step(self, observation: Observation) -> Estimate:
        if observation.ground_truth is None:
            raise ValueError("it needs map=known")
        return Estimate(observation.ground_truth, self._cones)
