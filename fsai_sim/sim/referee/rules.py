"""The missions' laps, penalties and stopping rules, and when the referee gives up on a car."""

from typing import Annotated

from fsai_sim.inputs.briefing import MissionName
from fsai_sim.support.settings import Settings, within

_Seconds = Annotated[float, within(0, 1e6)]
_Metres = Annotated[float, within(0, 1e6)]
_Rpm = Annotated[float, within(20, 10_000)]
_Share = Annotated[float, within(0, 1)]


class MissionRules(Settings, frozen=True):
    cone_s: _Seconds
    off_course_s: _Seconds | None  # None: the car does not finish
    stop_within_m: _Metres
    unsafe_stop_is_dnf: bool
    best_s: Annotated[float, within(0.1, 1e6)] | None = None  # None: no points for the time


class StepRules(Settings, frozen=True):
    """For the inspections and the demonstration."""

    inspection_a_rpm: _Rpm = 200.0  # of the wheels
    inspection_b_rpm: _Rpm = 50.0
    spin_up_s: _Seconds = 10.0
    spin_down_s: _Seconds = 5.0
    drive_m: _Metres = 10.0
    stop_within_m: _Metres = 10.0
    # The rest stand for a scrutineer's judgement, and are our own.
    tolerance: Annotated[float, within(0, 0.5)] = 0.05  # of a speed or a distance to be reached
    lock_share: _Share = 0.9
    demo_lock_share: _Share = 0.5
    straight_deg: Annotated[float, within(0.1, 60)] = 2.0
    timeout_s: Annotated[float, within(0.1, 1e6)] = 30.0  # for each step


class Rules(Settings, frozen=True):
    acceleration: MissionRules = MissionRules(2.0, None, 100.0, True)
    skidpad: MissionRules = MissionRules(0.2, None, 25.0, True)
    autocross: MissionRules = MissionRules(2.0, 10.0, 30.0, True)
    trackdrive: MissionRules = MissionRules(2.0, 10.0, 30.0, False)
    steps: StepRules = StepRules()
    finish_within_s: Annotated[float, within(0.1, 1e6)] = 30.0  # of the last line
    trackdrive_laps: Annotated[int, within(1, 10_000)] = 10
    auto_stop: bool = False  # brake for a controller that does not stop after the last lap
    stuck_s: Annotated[float, within(0.1, 1e6)] = 15.0  # without a metre of progress
    lost_m: Annotated[float, within(1, 1e6)] = 12.0  # from the centre line, or back along it
    rejoin_within_m: _Metres = 40.0  # along the lane, from where the car left it
    timeout_s: Annotated[float, within(0.1, 1e6)] | None = None  # None: 1 m/s, plus a minute

    def of(self, mission: MissionName) -> MissionRules:
        rules: MissionRules = getattr(self, mission)
        return rules
