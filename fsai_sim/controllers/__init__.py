"""Drivers, and what a team needs to write its own."""

from fsai_sim.controllers.driver import Driver
from fsai_sim.controllers.protocol import (
    Briefing,
    Controller,
    Explanation,
    Observation,
    Plan,
    Survey,
)
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.mission_request import MissionRequest

__all__ = [
    "Briefing",
    "Command",
    "Controller",
    "Driver",
    "Explanation",
    "MissionRequest",
    "Observation",
    "Plan",
    "Survey",
    "command_for_acceleration",
]
