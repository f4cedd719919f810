"""Why the VCU stopped the car, in terms that a team can act on."""

from enum import IntEnum

import msgspec


class Cause(IntEnum):
    """As frame 0x520 numbers them. In lower case, the name is that of the frame's flag."""

    NONE = 0
    AI_EMERGENCY_STOP = 1
    HVIL_OPEN = 2
    HVIL_SHORT = 3
    EBS_FAULT = 4
    CHARGER_FAULT = 5
    COMMS_LOST = 6
    BRAKING_FAULT = 7
    MISSION_FAULT = 8
    CHARGING_FAULT = 9
    BMS_FAULT = 10
    BRAKE_PLAUSIBILITY = 11


HARDWARE_CAUSES = tuple(map(Cause, (2, 3, 4, 5, 9, 10)))


class Shutdown(msgspec.Struct, frozen=True):
    time_s: float
    cause: int
    rule: str
    frame: str = ""  # that broke the rule
    remedy: str = ""  # what the AI should have sent

    def describe(self) -> str:
        where = f", by frame {self.frame}" if self.frame else ""
        cause = f" (shutdown cause {self.cause})" if self.cause else ""
        return f"EBS at {self.time_s:.2f} s{cause}{where}: {self.rule}. {self.remedy}".rstrip()
