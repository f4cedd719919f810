"""The files that a run of the city leaves."""

from pathlib import Path
from typing import Any

import msgspec

from fsai_sim.race.city.config import City
from fsai_sim.support.run_folder import File, Folder, read_versioned
from fsai_sim.support.settings import settings_text

RESULT_FORMAT = 1
CARS_HEADER = "t,car,x,y,yaw,speed\n"
TRIPS_HEADER = "t,car,x,y,outcome,seconds,metres,junctions,meetings\n"
FILTERED_HEADER = "t,car,asked,given\n"


class CityResult(msgspec.Struct, frozen=True, kw_only=True):
    format: int = RESULT_FORMAT
    trips: int  # completed
    collisions: int
    kerb_hits: int
    timeouts: int
    met_at_junction: int
    filtered_choices: int = 0  # that the safety filter replaced
    mean_delay_s: float
    trips_per_hour: float
    cars: int
    junctions: int
    seed: int
    interrupted: bool
    sim_s: float
    wall_s: float
    config: dict[str, Any]

    @property
    def ended(self) -> int:
        return self.trips + self.collisions + self.kerb_hits + self.timeouts

    def summary(self) -> str:
        share, met = (100 * n / max(self.ended, 1) for n in (self.trips, self.met_at_junction))
        filtered = f"replaced {self.filtered_choices} choices"
        return (
            f"{self.cars} cars, {self.junctions} junctions, {self.sim_s:.0f} s\n"
            f"  trips completed  {self.trips} of {self.ended} ({share:.1f} %)\n"
            f"  failures         {self.collisions} cars crashed, {self.kerb_hits} kerb hits, "
            f"{self.timeouts} time-outs\n"
            f"  met at junctions on {met:.0f} % of trips; mean delay {self.mean_delay_s:.1f} s\n"
            f"  safety filter    {filtered if self.config.get('safety_filter') else 'off'}"
        )


class CityFolder(Folder):
    stale = "result.json", "cars.csv", "trips.csv", "filtered.csv", "*.before_reset_*", "bag"
    result = File("result.json")
    layout = File("layout.yaml")
    cars = File("cars.csv")
    trips = File("trips.csv")
    filtered = File("filtered.csv")

    @classmethod
    def create(cls, city: City, path: Path | None = None, force: bool = False) -> "CityFolder":
        folder = cls(path or cls.new_path("city"))
        folder.claim(force)
        folder.clear()
        folder.write_config(city.asked)
        folder.write(folder.layout, settings_text(city.layout), source=city.config.layout)
        return folder

    def keep_files_before_reset(self) -> None:
        self._keep_before_reset(self.cars, self.result, self.trips, self.filtered)

    def read_result(self) -> CityResult:
        return read_versioned(self.result, CityResult, RESULT_FORMAT)
