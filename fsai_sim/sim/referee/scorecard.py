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
        self._wall_s = self._latest = 0.0  # since the first tick, and the clock at the newest
        self._command_sources: list[str] = []
        self._shutdown: Shutdown | None = None

    def judge(self, log: TickLog, first: int) -> None:
        self.referee.judge(log, first)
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
        error = self.error if is_error_reason(reason) or reason == "no_lane" else None
        return result_of(race, self.referee, wall_s, self._command_sources, error, self._shutdown)
