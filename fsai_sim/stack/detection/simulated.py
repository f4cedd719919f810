"""The simulator's own detections, with the faults that `sensors.cones` gives them."""

from fsai_sim.sensors.readings import DetectedCones
from fsai_sim.stack.inputs import Briefing, Observation


class SimulatedDetector:
    def reset(self, briefing: Briefing) -> None:
        pass

    def step(self, observation: Observation) -> DetectedCones | None:
        return observation.cones
