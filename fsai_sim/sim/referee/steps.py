"""The steps of the inspections and the demonstration, each with what passes or fails it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import msgspec

from fsai_sim.inputs.briefing import MissionName
from fsai_sim.sim.referee.rules import StepRules
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import TURNING_RPM, Fault, State

_CREEP_M = 1.0  # allowed during the steering's sweep


class StepResult(msgspec.Struct, frozen=True):
    name: str
    verdict: Literal["passed", "failed", "not_reached"]
    time_s: float | None = None  # of the verdict, as in the telemetry
    measured: str = ""

    def describe(self) -> str:
        when = "" if self.time_s is None else f" at {self.time_s:.2f} s: {self.measured}"
        return f"{self.name:<11} {self.verdict.replace('_', ' ')}{when}"


@dataclass
class Truth:
    """What the steps watch. The referee updates it at each tick."""

    car: CarState = field(default_factory=CarState)
    time_s: float = 0.0
    rpm: float = 0.0  # of the fastest wheel
    driven_m: float = 0.0


@dataclass
class Memory:
    """What a step carries from tick to tick. Each step starts a new one."""

    began_s: float
    start_m: float
    most_rpm: float = 0.0
    most_left: float = 0.0
    most_right: float = 0.0


class Finding(NamedTuple):
    measured: str  # so far
    passed: bool = False
    failed: bool = False


Step = Callable[[Truth, StepRules, Memory], Finding]  # asked at each tick


def steps_of(mission: MissionName, rules: StepRules, lock_rad: float) -> dict[str, Step]:
    if mission == "inspection_a":
        return {
            "sweep": partial(_sweep, rules.lock_share * lock_rad, True),
            "straighten": _straighten,
            "spin_up": partial(_spin_up, rules.inspection_a_rpm, rules.spin_up_s),
            "spin_down": _spin_down,
            "finish": _finish,
        }
    if mission == "inspection_b":
        return {"spin_up": partial(_spin_up, rules.inspection_b_rpm, math.inf), "ebs": _ebs}
    return {
        "sweep": partial(_sweep, rules.demo_lock_share * lock_rad, False),
        "straighten": _straighten,
        "drive": _drive,
        "stop": _stop,
        "drive_again": _drive,
        "ebs": _ebs,
    }


def _sweep(
    needed_rad: float, on_stands: bool, truth: Truth, _: StepRules, so_far: Memory
) -> Finding:
    left = so_far.most_left = max(so_far.most_left, truth.car.steer)
    right = so_far.most_right = max(so_far.most_right, -truth.car.steer)
    early = truth.rpm > TURNING_RPM if on_stands else truth.driven_m > _CREEP_M
    angles = map(math.degrees, (left, right, needed_rad))
    measured = "steered {:.1f} deg left and {:.1f} right ({:.1f} needed)".format(*angles)
    return Finding(measured + ", then drove" * early, min(left, right) >= needed_rad, early)


def _straighten(truth: Truth, rules: StepRules, _: Memory) -> Finding:
    off_deg = abs(math.degrees(truth.car.steer))
    measured = f"{off_deg:.1f} deg from straight ({rules.straight_deg:g} allowed)"
    return Finding(measured, off_deg <= rules.straight_deg)


def _spin_up(
    rpm: float, within_s: float, truth: Truth, rules: StepRules, so_far: Memory
) -> Finding:
    """The time runs from when the wheels begin to turn."""
    needed = rpm * (1 - rules.tolerance)
    most = so_far.most_rpm = max(so_far.most_rpm, truth.rpm)
    if most <= TURNING_RPM:
        so_far.began_s = truth.time_s
    took_s = truth.time_s - so_far.began_s
    allowed = f" within {within_s:g} s" if within_s < math.inf else ""
    measured = f"{most:.0f} rpm in {took_s:.2f} s ({needed:.0f} needed{allowed})"
    return Finding(measured, most >= needed, took_s > within_s)


def _spin_down(truth: Truth, rules: StepRules, so_far: Memory) -> Finding:
    """The time runs from when the wheels were last at speed."""
    if truth.rpm >= rules.inspection_a_rpm * (1 - rules.tolerance):
        so_far.began_s = truth.time_s
    took_s, allowed_s = truth.time_s - so_far.began_s, rules.spin_down_s
    measured = f"{truth.rpm:.0f} rpm after slowing for {took_s:.2f} s ({allowed_s:g} allowed)"
    return Finding(measured, truth.rpm <= TURNING_RPM, took_s > allowed_s)


def _drive(truth: Truth, rules: StepRules, so_far: Memory) -> Finding:
    needed_m, driven_m = rules.drive_m * (1 - rules.tolerance), truth.driven_m - so_far.start_m
    return Finding(f"drove {driven_m:.1f} m ({needed_m:.1f} needed)", driven_m >= needed_m)


def _stop(truth: Truth, rules: StepRules, so_far: Memory) -> Finding:
    """The drive may be longer than asked, so this runs from where the car was last at speed."""
    so_far.most_rpm = max(so_far.most_rpm, truth.rpm)
    if truth.rpm >= so_far.most_rpm * (1 - rules.tolerance):
        so_far.start_m = truth.driven_m
    took_m, allowed_m = truth.driven_m - so_far.start_m, rules.stop_within_m
    measured = f"{truth.car.vx:.1f} m/s after slowing for {took_m:.1f} m ({allowed_m:g} allowed)"
    return Finding(measured, truth.rpm <= TURNING_RPM, took_m > allowed_m)


def _finish(truth: Truth, *_: object) -> Finding:
    state = truth.car.vcu_state
    return Finding(f"the VCU is in {state.name}", state is State.FINISHED)


def _ebs(truth: Truth, *_: object) -> Finding:
    asked = truth.car.fault is Fault.AI_EMERGENCY_STOP
    return Finding(f"the AI {'asked' if asked else 'did not ask'} for the EBS", asked)
