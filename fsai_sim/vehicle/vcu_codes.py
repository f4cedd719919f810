"""The VCU's states, missions and faults, numbered as in the FS-AI API."""

from enum import IntEnum

TURNING_RPM = 10.0


class State(IntEnum):
    OFF = 1
    READY = 2
    DRIVING = 3
    EMERGENCY_BRAKE = 4
    FINISHED = 5


class Mission(IntEnum):
    NONE = 0
    ACCELERATION = 1
    SKIDPAD = 2
    AUTOCROSS = 3
    TRACKDRIVE = 4
    STATIC_INSPECTION_A = 5
    STATIC_INSPECTION_B = 6
    DEMO = 7

    @classmethod
    def named(cls, mission: str) -> "Mission":
        """By its name in a race's configuration."""
        return cls[mission.replace("inspection", "static_inspection").upper()]


class MissionStatus(IntEnum):
    NOT_SELECTED = 0
    SELECTED = 1
    RUNNING = 2
    FINISHED = 3


class Fault(IntEnum):
    """Why the EBS is on. In lower case, the name is the DNF's reason."""

    NONE = 0
    EMERGENCY_STOP = 1
    CONTROLLER_SILENT = 2
    FINISHED_WHILE_MOVING = 3
    NEUTRAL_WHILE_MOVING = 4
    CONTROLLER_TIMEOUT = 5
    CONTROLLER_ERROR = 6
    DETECTOR_ERROR = 7
    SLAM_ERROR = 8
    PLANNER_ERROR = 9
    TRACKER_ERROR = 10
    AI_EMERGENCY_STOP = 11
    COMMS_LOST = 12
    BRAKE_PLAUSIBILITY = 13
    SWITCHED_OFF = 14  # Go, or the autonomous system's master switch
    HARDWARE_FAULT = 15
    NO_LANE = 16

    @classmethod
    def of_stage(cls, kind: str) -> "Fault":
        name = "NO_LANE" if kind == "no_lane" else f"{kind.upper()}_ERROR"
        return cls.__members__.get(name, cls.CONTROLLER_ERROR)
