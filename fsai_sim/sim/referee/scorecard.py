"""The referee of a mission, with all else that goes into the result."""

import time

from fsai_sim.sim.referee.referee import Referee
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.referee.step_referee import StepReferee
from fsai_sim.sim.results.result import Result, result_of
from fsai_sim.sim.results.verdict import UNSAFE_STOP, is_error_reason
from fsai_sim.sim.setup import RaceSetup
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.clock import to_seconds
from fsai_sim.vehicle.can.shutdown import Shutdown


class Scorecard:
    def __init__(self, race: RaceSetup, placed: bool = False) -> None:
        self.referee = StepReferee(race) if race.is_stepped else Referee(race, placed)
        self.error: str | None = None  # how the driver failed
        self._began = self._latest = 0.0  # by the wall clock: the first tick, and the newest
        self._command_sources: list[str] = []
        self._shutdown: Shutdown | None = None

    def judge(self, log: TickLog, first: int) -> None:
        self.referee.judge(log, first)
        self._latest = time.perf_counter()
        if self.referee.tick and not self._began:  # after tick 0, at which a driver is set up
            self._began = self._latest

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
        reason, wall_s = self.status.reason, self._latest - (self._began or self._latest)
        error = self.error if is_error_reason(reason) or reason == "no_lane" else None
        return result_of(race, self.referee, wall_s, self._command_sources, error, self._shutdown)
