"""The referee, with the run folder that its work goes to."""

import time
from pathlib import Path

import numpy as np

from fsai_sim.race.entry import Race
from fsai_sim.race.run_folder import RunFolder, TelemetryWriter
from fsai_sim.scoring.scorer import StageScorer
from fsai_sim.sim.referee.referee import Referee
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.referee.step_referee import StepReferee
from fsai_sim.sim.referee.steps import StepResult
from fsai_sim.sim.results.result import Result, result_of
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.sim.results.verdict import UNSAFE_STOP, is_error_reason
from fsai_sim.stack.registry import WITHOUT_OWN_MAP
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.files import write_whole
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.formats.csv_writers import eufs_rows
from fsai_sim.vehicle.can.shutdown import Shutdown
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State

_RACING, _DRIVING = Phase.RACING, State.DRIVING  # asked every tick, and an enum is slow to look up


class Scorer:
    def __init__(self, race: Race, folder: RunFolder | None, placed: bool = False) -> None:
        self._race = race
        self._folder = folder
        self._referee = StepReferee(race) if race.is_stepped else Referee(race, placed)
        self._telemetry = TelemetryWriter(folder.telemetry) if folder else None
        self._began = self._latest = 0.0  # by the wall clock: the first tick, and the newest
        self._command_sources: list[str] = []
        self._result: Result | None = None
        self._mapped: Cones | None = None
        self.stages = StageScorer(race.track, race.config.sensors, race.config.slam)
        self.step_ms: dict[str, float] = {}
        self.error: str | None = None
        self._shutdown: Shutdown | None = None
        self._nose_at_start = race.track.start_station + race.actual_vehicle.body.nose_m

    @property
    def status(self) -> RaceStatus:
        status = self._referee.status
        if self._referee.unsafe_stop and status.phase is Phase.FINISHED:
            return status._replace(reason=UNSAFE_STOP)  # for those who have only the status
        return status

    @property
    def steps(self) -> list[StepResult]:
        return self._referee.steps or []

    def scores_so_far(self) -> Scores:
        final = self._result and self._result.scores
        return final or self.stages.scores_so_far(self.step_ms)

    def observe(self, car: CarState) -> RaceStatus:
        status = self._referee.observe(car)
        is_racing = status.phase is _RACING and car.vcu_state is _DRIVING
        self._latest = time.perf_counter()
        self._began = self._began or self._latest
        station = self._nose_at_start + status.progress_m
        self.stages.note_truth(car.tick, car.x, car.y, car.yaw, station, is_racing)
        if self._telemetry:
            self._telemetry.write(car, status)
        return self.status if self._referee.unsafe_stop else status

    def note_map(self, tick: int, cones: Cones) -> None:
        if len(cones):
            self.stages.note_map(tick, cones)
            self._mapped = cones

    def note_shutdown(self, shutdown: Shutdown) -> None:
        """One after the end, as when the AI exits, is no part of the race."""
        if not self.status.is_over or shutdown.time_s <= to_seconds(self.status.tick):
            self._shutdown = shutdown

    def note_source(self, sender: str) -> None:
        if sender and sender not in self._command_sources:
            self._command_sources.append(sender)

    def close(self, reason: str = "interrupted") -> Result:
        """Write the result, once. `reason` is for a race that is not over."""
        if self._result:
            return self._result
        self._referee.abandon(reason)
        reason = self.status.reason
        result = self._result = result_of(
            self._race,
            self._referee,
            self._latest - self._began,
            self._command_sources,
            scores=self.stages.scores(self.step_ms),
            error=self.error if is_error_reason(reason) or reason == "no_lane" else None,
            shutdown=self._shutdown,
        )
        if self._folder and self._telemetry:
            try:
                self._telemetry.close()
                if self._race.config.slam not in WITHOUT_OWN_MAP and not self._folder.map.exists():
                    self._write_map(self._folder.map)
            finally:  # it may still fit where they did not
                write_whole(self._folder.result, result.to_json())
        return result

    def last_map(self) -> Cones | None:
        """In the track's frame."""
        if not (self._mapped and np.isfinite(self._mapped.positions).all()):
            return None
        return Cones(self.stages.map_frame.to_parent(self._mapped.positions), self._mapped.colours)

    def _write_map(self, path: Path) -> None:
        if cones := self.last_map():
            x, y = cones.positions.T.tolist()
            colours = map(Colour, np.minimum(cones.colours, Colour.UNKNOWN).tolist())
            write_whole(path, eufs_rows(zip(colours, x, y, strict=True), self._race.track.start))
