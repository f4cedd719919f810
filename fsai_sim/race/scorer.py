"""The referee, with the run folder that its work goes to."""

import time

from fsai_sim.race.entry import Race
from fsai_sim.race.referee import Referee
from fsai_sim.race.result import Result, result_of
from fsai_sim.race.run_folder import RunFolder, TelemetryWriter
from fsai_sim.race.status import RaceStatus
from fsai_sim.support.files import write_whole
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.formats.writers import eufs_rows
from fsai_sim.vehicle.state import CarState


class Scorer:
    def __init__(self, race: Race, folder: RunFolder | None) -> None:
        self._race = race
        self._folder = folder
        self._referee = Referee(race)
        self._telemetry = TelemetryWriter(folder.telemetry) if folder else None
        self._began: float | None = None
        self._command_sources: list[str] = []
        self._result: Result | None = None
        self.mapped: Cones | None = None  # the controller's newest map

    @property
    def status(self) -> RaceStatus:
        return self._referee.status

    def observe(self, car: CarState) -> RaceStatus:
        status = self._referee.observe(car)
        self._began = self._began or time.perf_counter()
        if self._telemetry:
            self._telemetry.write(car, status)
        return status

    def note_source(self, sender: str) -> None:
        if sender and sender not in self._command_sources:
            self._command_sources.append(sender)

    def close(self, reason: str = "interrupted") -> Result:
        """Write the result, once. `reason` is for a race that is not over."""
        if self._result:
            return self._result
        self._referee.abandon(reason)
        wall_s = time.perf_counter() - self._began if self._began else 0.0
        result = self._result = result_of(self._race, self._referee, wall_s, self._command_sources)
        if self._folder and self._telemetry:
            self._telemetry.close()
            if self.mapped and not self._folder.map.exists():
                rows = zip(
                    map(Colour, self.mapped.colours), *self.mapped.positions.T.tolist(), strict=True
                )
                write_whole(self._folder.map, eufs_rows(rows, self._race.track.start))
            write_whole(self._folder.result, result.to_json())
        return result
