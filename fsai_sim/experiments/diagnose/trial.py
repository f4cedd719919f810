"""One race, up to its first failure. Other stages may take the car over on the way."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fsai_sim.controllers.driver import Driver
from fsai_sim.controllers.shadow import Shadow
from fsai_sim.experiments.diagnose.output_errors import SAMPLE_S, Sample, sample_of
from fsai_sim.race.entry import Race
from fsai_sim.sim import Simulation, tick_log
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.results.verdict import describe_reason
from fsai_sim.stack.stage import StageError
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.mission_request import MissionRequest
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State

# By kind. Each makes a stage for one trial, and is given the car's true states by tick.
StandIns = Mapping[str, Callable[[Mapping[int, CarState]], Any]]

_STANDING_REASONS, _MOVED_M = ("stuck", "no_lane"), 1.0
_PAST_M, _PAST_S = 20.0, 1.0  # a failure that comes a little later is the same one
_ELSEWHERE_M = 30.0  # a penalty so far before the place is another matter
_KEPT_S = 120.0  # of samples: a car may stand for long before the referee gives up


class Failure(NamedTuple):
    kind: str  # cones_hit, off_course or unsafe_stop, as in a result; or a DNF's reason
    text: str
    time_s: float
    progress_m: float
    raised_by: str | None = None  # the stage whose exception it was


@dataclass
class Trial:
    failure: Failure | None = None
    go_s: float = 0.0
    slippery_s: float = -math.inf  # when the track last had less than full grip
    sent: list[tuple[Command, MissionRequest | None]] = field(default_factory=list)
    cars: dict[int, CarState] = field(default_factory=dict)
    samples: deque[Sample] = field(default_factory=lambda: deque(maxlen=int(_KEPT_S / SAMPLE_S)))


def run_trial(
    race: Race,
    stand_ins: StandIns | None = None,
    original: Trial | None = None,
    from_s: float = 0.0,
    until_s: float = math.inf,
) -> Trial:
    """Before `from_s` the car gets the commands of `original`, and the driver only watches.

    So the race is the same until then, and no stage has to be copied. The trial ends once the car
    is past the place and the time at which `original` failed.
    """
    trial, known = Trial(), original.failure if original else None
    watch = _FailureWatch(known.progress_m - _ELSEWHERE_M if known else -math.inf)
    sim = Simulation(race, from_go=False, on_ticks=watch.note_ticks)
    stages = {kind: make(trial.cars) for kind, make in (stand_ins or {}).items()}
    driver, recorded = Driver(race.config.controller, stages), original.sent if original else []
    shadow, sample_s = Shadow(driver, from_s), 0.0
    try:
        driver.reset(sim.briefing)
        while not trial.failure and not sim.is_over and (now := to_seconds(sim.tick)) < until_s:
            trial.cars[sim.tick], seen = sim.car, sim.newest_observation
            if now < from_s and len(trial.sent) < len(recorded):
                command, request = recorded[len(trial.sent)]
                if seen:
                    shadow.follow(seen, None if sim.is_waiting else command)
                if shadow.failure:
                    raise shadow.failure
            else:
                command = driver.answer(seen, sim.is_waiting)
                request = driver.request() if race.config.control.declares else None
            if sim.is_waiting:
                trial.go_s = now
            elif now >= sample_s - 1e-6:
                sample_s = now + SAMPLE_S
                trial.slippery_s = now if sim.grip < 1 else trial.slippery_s
                trial.samples.append(sample_of(now, trial.cars, sim.tick, driver))
            trial.sent.append((command, request))
            sim.step(command, request)
            trial.failure = watch.failure_in(sim, status := sim.status)
            if known and _is_past(status, known):
                break
    except StageError as error:
        trial.failure = watch.failure_of(error, sim.status)
    return trial


def _is_past(status: RaceStatus, failure: Failure) -> bool:
    is_later = to_seconds(status.tick) > failure.time_s + _PAST_S
    return is_later and status.progress_m > failure.progress_m + _PAST_M


class _FailureWatch:
    """A failure's time is when it began, which may be long before the referee ends the race."""

    def __init__(self, penalties_from_m: float) -> None:
        self._from_m, self._cones, self._excursions = penalties_from_m, 0, 0
        self._moved = 0.0, -math.inf  # when the car last got further, and how far
        self._ebs: tuple[float, float] | None = None

    def note_ticks(self, rows: Floats) -> None:
        braking = rows[rows[:, tick_log.VCU_STATE] == State.EMERGENCY_BRAKE]
        if len(braking) and not self._ebs:
            tick, progress_m = braking[0, [tick_log.TICK, tick_log.PROGRESS]].tolist()
            self._ebs = to_seconds(int(tick)), progress_m

    def failure_in(self, sim: Simulation, status: RaceStatus) -> Failure | None:
        moment = to_seconds(status.tick), status.progress_m
        if sim.is_waiting or status.progress_m > self._moved[1] + _MOVED_M:
            self._moved = moment
        if status.progress_m < self._from_m:
            self._cones, self._excursions = len(status.hit_cones), status.off_course
        if len(status.hit_cones) > self._cones:
            failure = Failure("cones_hit", "the car hit a cone", *moment)
        elif status.off_course > self._excursions:
            failure = Failure("off_course", "the car left the course", *moment)
        elif status.reason == "unsafe_stop":
            failure = Failure("unsafe_stop", "the car did not stop safely", *moment)
        elif status.reason in _STANDING_REASONS:
            failure = Failure(status.reason, "the car stood still", *self._moved)
        elif status.phase is Phase.DNF:
            text = f"the race ended as a DNF ({describe_reason(status.reason)})"
            failure = Failure(status.reason, text, *moment)
        else:
            return None
        sim.flush()
        if self._ebs:  # what the car hits as it brakes only follows from that
            while not sim.is_over:
                sim.step(None)
            reason = sim.status.reason
            text = f"the EBS stopped the car ({describe_reason(reason)})"
            return Failure(reason, text, *self._ebs)
        return failure

    def failure_of(self, error: StageError, status: RaceStatus) -> Failure:
        if error.kind in _STANDING_REASONS:
            return Failure(error.kind, f"the car stood still, and {error}", *self._moved)
        moment = to_seconds(status.tick), status.progress_m
        return Failure(f"{error.kind}_error", str(error), *moment, error.kind)
