"""The outcome of a race, and result.json."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, cast

import msgspec

from fsai_sim.inputs.stage_names import driver_name, stages_in
from fsai_sim.sim.events.kinds import Happened
from fsai_sim.sim.referee.points import SLOWEST_RUN_S, is_too_slow, points_of
from fsai_sim.sim.referee.referee import Referee
from fsai_sim.sim.referee.status import Clearance, Phase, RaceStatus
from fsai_sim.sim.referee.step_referee import StepReferee
from fsai_sim.sim.referee.steps import StepResult
from fsai_sim.sim.results.ideal import describe_ideal, differences_of, ideal_in
from fsai_sim.sim.results.program_report import ProgramReport
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.sim.results.score_words import describe_scores
from fsai_sim.sim.results.verdict import Judged, describe_reason
from fsai_sim.sim.setup import RaceSetup, errors_of
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.run_folder import read_versioned
from fsai_sim.support.settings import Settings, to_stored, to_tree
from fsai_sim.vehicle.can.shutdown import Shutdown

RESULT_FORMAT = 1
_WIDTH, _INDENT = 80, 13


class Result(Judged, msgspec.Struct, frozen=True, kw_only=True):
    format: int = RESULT_FORMAT
    status: Literal["finished", "dnf"]
    reason: str | None
    lap_times_s: list[float]
    cones_hit: int
    off_course: int
    unsafe_stop: bool
    penalty_s: float
    total_s: float | None  # the mission's time plus penalties; None for a DNF, or if not timed
    track: str
    mission: str
    laps: int
    controller: str
    map: str | None  # None for an outside controller, unless the user said
    command_sources: list[str]  # in the graph: the senders that drove, in order
    seed: int
    sim_s: float
    wall_s: float
    scores: Scores | None = None
    explanation: str | None = None  # of a DNF: the reason as a sentence, with its time and place
    # One line: which stage or controller failed, why it saw no lane, or why the car never moved.
    error: str | None = None
    shutdown: Shutdown | None = None  # over CAN: why the VCU applied the EBS
    steps: list[StepResult] | None = None  # of an inspection or the demonstration
    points: float | None = None
    clearance: Clearance | None = None  # of a timed mission
    ideal: list[str] | None = None  # what was kinder than on a real car
    actual: dict[str, Any] | None = None  # by dotted key: where the car was not as told
    sensor_errors: dict[str, float] | None = None  # those drawn or pinned, if not zero
    clutter: int = 0  # how many objects beside the track passed for cones
    events: list[Happened] = []  # those that happened
    program: ProgramReport | None = None
    config: dict[str, Any]

    @property
    def exit_status(self) -> int:
        return 0 if self.is_finished else 1

    def summary(self) -> str:
        finish = "FINISHED" + " with an unsafe stop" * self.unsafe_stop
        verdict = finish if self.is_finished else f"DNF ({describe_reason(self.reason)})"
        stages = stages_in(self.config)
        driver = driver_name(self.controller, stages) + ", with a known map" * (self.map == "known")
        lines = [f"{verdict}: {self.mission} on {self.track}, by {driver}"]
        lines += [f"  {line}" for line in (self.explanation, self.error) if line]
        lines += [f"  {self.shutdown.describe()}"] if self.shutdown and self.reason else []
        lines += [f"  {step.describe()}" for step in self.steps or ()]
        lines += [f"  event      {each.describe()}" for each in self.events]
        if unmet := len(self.config.get("events", ())) - len(self.events):
            lines.append(f"  event      {unmet} never began: the race ended first")
        lines += [f"  lap {lap:<7}{time:8.3f} s" for lap, time in enumerate(self.lap_times_s, 1)]
        faults = (
            f"{self.cones_hit} cone{'s' * (self.cones_hit != 1)} hit, {self.off_course} off course"
        )
        faults += ", unsafe stop" * self.unsafe_stop
        if not self.steps or self.cones_hit:
            lines.append(f"  penalties  {self.penalty_s:8.3f} s  ({faults})")
        if self.total_s is not None:
            lines.append(f"  total      {self.total_s:8.3f} s")
        if self.points is not None:
            lines.append(f"  points     {self.points:7.2f}{self._points_note()}")
        scores = describe_scores(self.scores, stages.slam, self.clutter) if self.scores else []
        lines += [f"  {stage:<11}{text}" for stage, text in scores]
        lines += textwrap.wrap(
            describe_ideal([each for each in self.ideal or () if each != "known_map"]),
            _WIDTH,
            initial_indent="  idealised".ljust(_INDENT),
            subsequent_indent=" " * _INDENT,
        )
        lines += [f"  {line}" for line in self.program.describe()] if self.program else []
        return "\n".join(lines)

    def _points_note(self) -> str:
        if self.total_s is None:
            return ""
        best_s = self.config["rules"][self.mission].get("best_s")
        return f"     ({points_note(self.mission, self.total_s - self.penalty_s, best_s)})"

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"


def points_note(mission: str, run_s: float, best_s: float | None) -> str:
    """How a finished run's time, without its penalties, was scored."""
    if is_too_slow(mission, run_s):
        return f"a run of more than {SLOWEST_RUN_S:g} s scores nothing"
    if best_s:
        return f"against a best time of {best_s:g} s"
    return "none for the time, as no best time is set"


def lap_clock_s(status: RaceStatus) -> float:
    """For a display: the running lap's time, which stops at the last lap's after the flag."""
    return status.lap_time_s or (status.lap_times_s[-1] if status.lap_times_s else 0.0)


def skidpad_time(laps: Sequence[float]) -> float:
    """Only the second lap of each circle counts."""
    return (laps[1] + laps[3]) / 2


def total_of(status: RaceStatus, skidpad: bool) -> float | None:
    if status.phase is not Phase.FINISHED or not status.lap_times_s:
        return None
    laps = status.lap_times_s
    return round((skidpad_time(laps) if skidpad else sum(laps)) + status.penalty_s, 4)


def result_of(
    race: RaceSetup,
    referee: Referee | StepReferee,
    wall_s: float,
    command_sources: list[str],
    error: str | None = None,
    shutdown: Shutdown | None = None,
) -> Result:
    status, config = referee.status, race.config
    finished, laps = status.phase is Phase.FINISHED, status.lap_times_s
    total_s = total_of(status, race.mission == "skidpad")
    return Result(
        status="finished" if finished else "dnf",
        reason=None if finished else status.reason or None,
        lap_times_s=list(laps),
        cones_hit=len(status.hit_cones),
        off_course=status.off_course,
        unsafe_stop=referee.unsafe_stop,
        penalty_s=round(status.penalty_s, 3),
        total_s=total_s,
        track=race.track.name,
        mission=race.mission,
        laps=race.laps,
        controller=config.controller,
        map=config.map,
        command_sources=command_sources,
        seed=config.seed,
        sim_s=to_seconds(status.tick),
        wall_s=round(wall_s, 3),
        error=error,
        shutdown=shutdown,
        steps=referee.steps,
        clearance=referee.clearance,
        points=points_of(race, total_s, len(laps), referee.unsafe_stop, status.penalty_s),
        ideal=ideal_in(race),
        actual=differences_of(race),
        sensor_errors={key: size for key, size in to_tree(errors_of(config)).items() if size},
        clutter=round(errors_of(config).clutter_per_100_m * race.track.lane.length_m / 100),
        config=to_stored(cast(Settings, config)),
    )


def read_result(path: Path) -> Result:
    return read_versioned(path, Result, RESULT_FORMAT)
