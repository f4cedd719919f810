"""What a drive's processes tell each other, as JSON."""

from typing import Literal, NamedTuple

import msgspec

from fsai_sim.inputs.briefing import MissionName
from fsai_sim.inputs.readings import Wheels
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.command import Command

# paused: braking, and it may drive on by itself. stopped: it needs a new Go. failed: a new launch.
DriveState = Literal["waiting", "driving", "paused", "stopped", "finishing", "finished", "failed"]


class StackReport(NamedTuple):
    """From the stack to the guard, for each step, or in place of one."""

    began_s: float  # by the machine's monotonic clock
    mission: MissionName | None = None  # that the stack is set up for
    trouble: str = ""  # why the car must not drive now
    failure: str = ""  # why it must never drive again
    command: Command | None = None  # None: not even the steering can be trusted
    speed: float | None = None  # None: the odometry is missing or stale
    is_over: bool = False  # the mission
    asks_for_ebs: bool = False  # as the end of a mission that tests it


class DriveStatus(msgspec.Struct, frozen=True):
    """From the guard to the stack, the displays and the bag."""

    state: DriveState = "waiting"
    reason: str = ""  # for that state
    why_not_go: str = ""
    has_started: bool = False
    mission: MissionName | None = None
    command: Command = Command()  # as it goes out as pedals
    speed_request: float = 0.0  # and as a speed
    vcu: str = ""  # this and the next: on CAN
    wheels: Wheels | None = None


class Picture(msgspec.Struct, frozen=True):
    """What the stack knows, for the displays. Each cone is x, y and its colour."""

    t: float
    pose: Pose  # this, `mapped` and `line` are in the SLAM's frame
    speed: float
    lap: int
    laps: int
    seen_at: float
    cones: list[list[float]]  # this and `plan` are in base_link
    plan: list[list[float]]
    mapped: list[list[float]]
    line: list[list[float]]
