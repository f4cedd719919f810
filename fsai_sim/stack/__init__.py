"""The driving stack, and what a team needs to write a stage of its own."""

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.optional_readings import CameraFrame, Fix, GroundSpeed, PointCloud
from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.stack.protocols import Detector, Estimate, Planner, Slam, Tracker, Trajectory
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.vehicle.command import Command, command_for_acceleration

__all__ = [
    "Briefing",
    "CameraFrame",
    "Colour",
    "Command",
    "Cones",
    "DetectedCones",
    "Detector",
    "Estimate",
    "Fix",
    "GroundSpeed",
    "Observation",
    "Odometry",
    "Planner",
    "PointCloud",
    "Pose",
    "Slam",
    "Tracker",
    "Trajectory",
    "command_for_acceleration",
]
