"""The missions' laps, penalties and stopping rules, and when the referee gives up on a car."""

from typing import Annotated

from fsai_sim.controllers.protocol import MissionName
from fsai_sim.support.settings import Settings, within

_Seconds = Annotated[float, within(0, 1e6)]
_Metres = Annotated[float, within(0, 1e6)]


class MissionRules(Settings, frozen=True):
    cone_s: _Seconds
    off_course_s: _Seconds | None  # None: the car does not finish
    stop_within_m: _Metres
    unsafe_stop_is_dnf: bool


class Rules(Settings, frozen=True):
    acceleration: MissionRules = MissionRules(2.0, None, 100.0, True)
    skidpad: MissionRules = MissionRules(0.2, None, 25.0, True)
    autocross: MissionRules = MissionRules(2.0, 10.0, 30.0, True)
    trackdrive: MissionRules = MissionRules(2.0, 10.0, 30.0, False)
    trackdrive_laps: Annotated[int, within(1, 10_000)] = 10
    auto_stop: bool = False  # brake for a controller that does not stop after the last lap
    stuck_s: Annotated[float, within(0.1, 1e6)] = 15.0  # without a metre of progress
    lost_m: Annotated[float, within(1, 1e6)] = 12.0  # from the centre line, or back along it
    timeout_s: Annotated[float, within(0.1, 1e6)] | None = None  # None: 1 m/s, plus a minute

    def of(self, mission: MissionName) -> MissionRules:
        rules: MissionRules = getattr(self, mission)
        return rules
