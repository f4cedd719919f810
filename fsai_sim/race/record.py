"""What is kept of a race as it goes: its telemetry, its stages' scores, and at last its result."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from fsai_sim.race.entry import Race
from fsai_sim.race.run_folder import RunFolder, TelemetryWriter
from fsai_sim.scoring.scorer import StageScorer
from fsai_sim.sim import tick_log
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.results.result import Result
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.stack.registry import WITHOUT_OWN_MAP
from fsai_sim.support.files import write_whole
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.formats.csv_writers import eufs_rows
from fsai_sim.vehicle.vcu_codes import State


class RaceRecord:
    def __init__(self, race: Race, folder: RunFolder | None) -> None:
        self._race, self._folder = race, folder
        self._telemetry = TelemetryWriter(folder.telemetry) if folder else None
        self._result: Result | None = None
        self._mapped: Cones | None = None
        self.stages = StageScorer(race.track, race.config.sensors, race.config.slam)
        self.step_ms: dict[str, float] = {}
        self._nose_at_start = race.track.start_station + race.actual_vehicle.body.nose_m

    def note_ticks(self, rows: Floats) -> None:
        """Of the tick log."""
        ticks, poses = rows[:, tick_log.TICK].astype(int), rows[:, tick_log.X : tick_log.VX].T
        stations = self._nose_at_start + rows[:, tick_log.PROGRESS]
        is_racing = rows[:, tick_log.PHASE] == Phase.RACING
        is_racing &= rows[:, tick_log.VCU_STATE] == State.DRIVING
        for truth in zip(
            *(each.tolist() for each in (ticks, *poses, stations, is_racing)), strict=True
        ):
            self.stages.note_truth(*truth)
        if self._telemetry:
            self._telemetry.write(rows)

    def note_map(self, tick: int, cones: Cones) -> None:
        if len(cones):
            self.stages.note_map(tick, cones)
            self._mapped = cones

    def scores_so_far(self) -> Scores:
        final = self._result and self._result.scores
        return final or self.stages.scores_so_far(self.step_ms)

    def close(self, result: Result) -> Result:
        """Adds the scores to the result, and writes it, once."""
        if self._result:
            return self._result
        result = self._result = replace(result, scores=self.stages.scores(self.step_ms))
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
