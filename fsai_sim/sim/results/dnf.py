"""Why a car did not finish, as a sentence with a time and a place."""

import math
from collections.abc import Sequence

from fsai_sim.sim import tick_log
from fsai_sim.sim.referee.referee import Referee
from fsai_sim.sim.referee.step_referee import StepReferee
from fsai_sim.sim.results.verdict import is_error_reason
from fsai_sim.sim.setup import RaceSetup
from fsai_sim.support.clock import to_seconds
from fsai_sim.vehicle.command import command_for_acceleration
from fsai_sim.vehicle.state import AT_REST_MPS

_CAUSES = {
    "stuck": "The car made no more progress",
    "no_lane": "The stack saw no lane, stopped and gave up",
    "lost": "The car was too far from the centre line, or too far back along it",
    "timeout": "The time allowed for the mission ran out",
    "off_course": "All four wheels left the course, which this mission does not allow",
    "short_cut": "The car left the lane, and missed too much of the course for the lap to count",
    "unsafe_stop": "The car did not stop in time, in range and on the lane",
    "ai_emergency_stop": "The controller asked for the EBS",
    "finished_early": "The controller declared the mission finished too early",
    "emergency_stop": "The marshal gave the remote emergency stop",
    "switched_off": "Go or the master switch went off while the car drove",
    "finished_while_moving": "The finish was declared while a wheel still turned",
    "neutral_while_moving": "Neutral was asked for while a wheel still turned",
    "comms_lost": "The car lost its CAN link with the AI",
    "brake_plausibility": "Torque and brake were asked for together",
    "hardware_fault": "The car had a fault of its own",
    "controller_silent": "The controller stopped sending commands",
    "controller_timeout": "The controller did not answer within its time by the wall clock",
    "placed": "The car was placed by hand, so it is not timed",
    "interrupted": "The run was interrupted",
    "reset": "The race was reset",
}
_AT_START_M = 0.5


def cause_of(reason: str) -> str:
    if is_error_reason(reason):
        return f"The {reason.removesuffix('_error').replace('slam', 'SLAM')} failed"
    if reason.startswith("failed_"):
        return f"The step {reason.removeprefix('failed_')} failed"
    return _CAUSES.get(reason, f"The run ended ({reason})")


def explain(
    race: RaceSetup, referee: Referee | StepReferee, row: Sequence[float], has_commands: bool
) -> str:
    """`row` is the tick log's, from when the EBS came on or else from the end."""
    reason, rules, more = referee.status.reason, race.config.rules, ""
    cause = cause_of(reason)
    if reason == "stuck":
        cause = f"The car made less than a metre of progress in {rules.stuck_s:g} s"
        more = f" {_why_stuck(race, row, has_commands)}."
    elif reason == "lost" and isinstance(referee, Referee):
        how = "back along" if referee.gone_back_m > rules.lost_m else "from"
        cause = f"The car was more than {rules.lost_m:g} m {how} the centre line"
    elif reason == "unsafe_stop" and isinstance(referee, Referee):
        within_m = rules.of(race.mission).stop_within_m
        if referee.past_finish_m > within_m:
            cause = f"The car did not stop within {within_m:g} m of the finish"
        elif referee.since_finish_s > rules.finish_within_s:
            cause = f"The finish was not declared within {rules.finish_within_s:g} s of the line"
        else:
            cause = "The car ended the mission off the lane"
    return f"{cause}, {_when_and_where(race, row)}.{more}"


def _when_and_where(race: RaceSetup, row: Sequence[float]) -> str:
    progress_m, lap = row[tick_log.PROGRESS], int(row[tick_log.LAP])
    side = "from" if progress_m > 0 else "behind"
    place = "at" if abs(progress_m) < _AT_START_M else f"{abs(progress_m):.0f} m {side}"
    in_lap = f"in lap {lap}, " * bool(lap and race.laps > 1)
    x, y = (round(row[column], 1) + 0.0 for column in (tick_log.X, tick_log.Y))  # never -0.0
    time_s = to_seconds(int(row[tick_log.TICK]))
    return f"at {time_s:.1f} s, {in_lap}{place} the start (x {x:.1f}, y {y:.1f})"


def _why_stuck(race: RaceSetup, row: Sequence[float], has_commands: bool) -> str:
    if not has_commands:
        return "The stack's commands had stopped"
    throttle, brake = row[tick_log.THROTTLE], row[tick_log.BRAKE]
    speed = math.hypot(row[tick_log.VX], row[tick_log.VY])
    if speed >= AT_REST_MPS:
        return f"Commands came, and it moved at {speed:.2g} m/s, but hardly along the lane"
    if brake:
        return f"Commands came, but the last had a brake of {brake:.2g}"
    if not throttle:
        return "Commands came, but the last had no throttle"
    least = command_for_acceleration(race.actual_vehicle, 0.0, 1e-9, 0.0).throttle
    if throttle <= least:
        return (
            f"Commands came, but a throttle of {throttle:.2g} is below the rolling resistance: "
            f"this car needs more than {least:.2g}"
        )
    return f"Commands came, and the last had a throttle of {throttle:.2g}"
