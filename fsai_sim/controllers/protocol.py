"""What a controller is told, and what it answers."""

from typing import Protocol

from fsai_sim.inputs.briefing import Briefing, MapMode, MissionName, Observation
from fsai_sim.stack.protocols import Explanation, Plan, Survey
from fsai_sim.vehicle.command import Command

__all__ = ["Briefing", "Explanation", "MapMode", "MissionName", "Observation", "Plan", "Survey"]

# Those with one lane to follow: rays cannot tell which way to go at the skidpad's crossing.
LANE_MISSIONS = "acceleration", "autocross", "trackdrive"


class Controller(Protocol):
    """Made with no arguments. docs/controllers.md lists the optional attributes."""

    def reset(self, briefing: Briefing) -> None: ...

    def step(self, observation: Observation) -> Command: ...
