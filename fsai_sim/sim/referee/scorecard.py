"""The referee of a mission, with all else that goes into the result."""

import time

from msgspec.structs import replace

from fsai_sim.sim.referee.contacts import show_only
from fsai_sim.sim.referee.referee import Referee
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.referee.step_referee import StepReferee
from fsai_sim.sim.results.dnf import explain
from fsai_sim.sim.results.result import Result, result_of
from fsai_sim.sim.results.verdict import UNSAFE_STOP, is_error_reason
from fsai_sim.sim.setup import RaceSetup, timeline_of, track_objects
from fsai_sim.sim.tick_log import FAULT, PROGRESS, TickLog
from fsai_sim.support.clock import to_seconds
from fsai_sim.vehicle.can.shutdown import Shutdown


class Scorecard:
    def __init__(self, race: RaceSetup, placed: bool = False) -> None:
        self.referee = StepReferee(race) if race.is_stepped else Referee(race, placed)
        self.timeline = timeline_of(race)
        self._objects = track_objects(race) if race.config.events else None
        self.error: str | None = None  # how the driver failed
        self.advice: str | None = None  # in the graph: why the car has not moved
        self.has_commands = True  # behind a bridge, the car's watchdog does not see to that
        self._row: list[float] = []  # the tick log's newest, until the EBS comes on
        self._wall_s = self._latest = 0.0  # since the first tick, and the clock at the newest
        self._command_sources: list[str] = []
        self._shutdown: Shutdown | None = None

    def judge(self, log: TickLog, first: int) -> None:
        referee, timeline = self.referee, self.timeline
        referee.judge(log, first)
        if log.count > first and not (self._row and self._row[FAULT]):
            self._row = log.rows[log.count - 1].tolist()
            if self._row[FAULT]:
                self._row = next(row for row in log.rows[first:].tolist() if row[FAULT])
        if self._objects and referee.phase < Phase.FINISHED:
            has_changed = timeline.see(referee.tick, log.rows.item(log.count - 1, PROGRESS))
            if has_changed and self._objects.can_change:
                show_only(referee.scene, self._objects, timeline.active)
        now = time.perf_counter()
        self._wall_s += now - (self._latest or now)
        self._latest = now if self.referee.tick else 0.0  # a driver is set up at tick 0

    def pause_stopwatch(self) -> None:
        """Until the next tick."""
        self._latest = 0.0

    @property
    def status(self) -> RaceStatus:
        status = self.referee.status
        if status.phase is Phase.FINISHED and self.referee.unsafe_stop:
            return status._replace(reason=UNSAFE_STOP)  # for those who have only the status
        return status

    def note_shutdown(self, shutdown: Shutdown) -> None:
        """One after the end, as when the AI exits, is no part of the race."""
        if not self.status.is_over or shutdown.time_s <= to_seconds(self.referee.tick):
            self._shutdown = shutdown

    def note_source(self, sender: str) -> None:
        if sender and sender not in self._command_sources:
            self._command_sources.append(sender)

    def close(self, race: RaceSetup, reason: str = "interrupted") -> Result:
        """`reason` is for a race that is not over."""
        self.referee.abandon(reason)
        reason, wall_s = self.status.reason, self._wall_s
        error = self.error if is_error_reason(reason) or reason == "no_lane" else self.advice
        result = result_of(race, self.referee, wall_s, self._command_sources, error, self._shutdown)
        if result.reason and self._row:
            why = explain(race, self.referee, self._row, self.has_commands)
            result = replace(result, explanation=why)
        return replace(result, events=self.timeline.happened())
