"""The simulator's own detections, with the faults that `sensors.cones` gives them."""

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones


class SimulatedDetector:
    def reset(self, briefing: Briefing) -> None:
        pass

    def step(self, observation: Observation) -> DetectedCones | None:
        return observation.cones
