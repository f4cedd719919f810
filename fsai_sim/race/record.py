"""What is kept of a race as it goes: its telemetry, its stages' scores, and at last its result."""

import dataclasses
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from fsai_sim.race.entry import Race
from fsai_sim.race.run_folder import RunFolder, TelemetryWriter
from fsai_sim.race.stage_log import LoggingScorer
from fsai_sim.scoring.scorer import StageScorer
from fsai_sim.sim.results.result import Result
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.sim.setup import schedule_of, stands_of
from fsai_sim.stack.registry import STAGES, WITHOUT_OWN_MAP
from fsai_sim.support.files import write_whole
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import Colour
from fsai_sim.track.formats.csv_writers import eufs_rows


def scorer_for(race: Race, kind: type[StageScorer] = StageScorer) -> StageScorer:
    config = race.config
    takes_our_cones = config.has_simulated_cones and not config.has_outside_controller
    is_slam_class = not config.is_outside("slam") and config.slam not in STAGES["slam"].built_in
    return kind(
        dataclasses.replace(race.track, cones=race.true_cones.cones),
        config.sensors,
        race.actual_vehicle.body.nose_m,
        config.control.schedule if takes_our_cones else None,
        skips_repeated_poses=bool(config.slam) and is_slam_class,
        captures=schedule_of(config, "cones"),
        is_owed=race.true_cones.is_owed,
    )


class RaceRecord:
    def __init__(self, race: Race, folder: RunFolder | None) -> None:
        self._race, self._folder = race, folder
        has_torques = race.actual_vehicle.drive.wheel_motors and not stands_of(race)
        self._telemetry = TelemetryWriter(folder.telemetry, has_torques) if folder else None
        self._result: Result | None = None
        self.stages = scorer_for(race, LoggingScorer if folder else StageScorer)
        self.log = self.stages if isinstance(self.stages, LoggingScorer) else None
        if folder and self.log:
            self.log.open_log(folder.stages)
        self.driver_config = race.config  # until a handover
        self.step_ms: dict[str, float] = {}

    def note_ticks(self, rows: Floats) -> None:
        """Of the tick log."""
        self.stages.note_ticks(rows)
        if self._telemetry:
            self._telemetry.write(rows)

    def scores_so_far(self) -> Scores:
        final = self._result and self._result.scores
        return final or self.stages.scores_so_far(self.step_ms)

    def close(self, result: Result) -> Result:
        """Adds the scores to the result, and writes it, once."""
        if self._result:
            return self._result
        result = self._result = replace(result, scores=self.stages.scores(self.step_ms))
        if self._folder and self._telemetry and self.log:
            try:
                self._telemetry.close()
                self.log.close_log()
                if self.driver_config.slam not in WITHOUT_OWN_MAP and not self._folder.map.exists():
                    self._write_map(self._folder.map)
            finally:  # it may still fit where they did not
                write_whole(self._folder.result, result.to_json())
        return result

    def _write_map(self, path: Path) -> None:
        if cones := self.stages.last_map():
            x, y = cones.positions.T.tolist()
            colours = map(Colour, np.minimum(cones.colours, Colour.UNKNOWN).tolist())
            write_whole(path, eufs_rows(zip(colours, x, y, strict=True), self._race.track.start))
