"""The files that a run of the city leaves."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from fsai_sim.city.config import City
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import claim_folder, read_text, write_whole
from fsai_sim.support.settings import settings_text

RESULT_FORMAT = 1
CARS_HEADER = "t,car,x,y,yaw,speed\n"
TRIPS_HEADER = "t,car,x,y,outcome,seconds,metres,junctions,meetings\n"


class CityResult(msgspec.Struct, frozen=True, kw_only=True):
    format: int = RESULT_FORMAT
    trips: int  # completed
    collisions: int
    kerb_hits: int
    timeouts: int
    met_at_junction: int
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
        return (
            f"{self.cars} cars, {self.junctions} junctions, {self.sim_s:.0f} s\n"
            f"  trips completed  {self.trips} of {self.ended} ({share:.1f} %)\n"
            f"  failures         {self.collisions} collisions, {self.kerb_hits} kerb hits, "
            f"{self.timeouts} time-outs\n"
            f"  met at junctions on {met:.0f} % of trips; mean delay {self.mean_delay_s:.1f} s"
        )


@dataclass(frozen=True)
class CityFolder:
    path: Path

    @classmethod
    def create(cls, city: City, path: Path | None = None, force: bool = False) -> "CityFolder":
        folder = cls(
            claim_folder(path, "city", force, ("result.json", "cars.csv", "trips.csv", "bag"))
        )
        with prefix_errors(folder.path):
            write_whole(folder.config, settings_text(city.config))
            if Path(city.config.layout) != folder.layout.resolve():  # never the user's own file
                write_whole(folder.layout, settings_text(city.layout))
        return folder

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def layout(self) -> Path:
        return self.path / "layout.yaml"

    @property
    def result(self) -> Path:
        return self.path / "result.json"

    @property
    def cars(self) -> Path:
        return self.path / "cars.csv"

    @property
    def trips(self) -> Path:
        return self.path / "trips.csv"

    def read_result(self) -> CityResult:
        with prefix_errors(self.result):
            try:
                result = msgspec.json.decode(read_text(self.result), type=CityResult)
            except msgspec.DecodeError as error:
                raise InputError(str(error)) from None
            if result.format != RESULT_FORMAT:
                raise InputError(f"format {result.format} is not one that this release reads")
            return result
