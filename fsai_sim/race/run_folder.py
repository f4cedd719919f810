"""The files that a run leaves."""

from dataclasses import dataclass
from pathlib import Path

from fsai_sim.race.entry import Race
from fsai_sim.race.status import RaceStatus
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import prefix_errors
from fsai_sim.support.files import claim_folder, write_whole
from fsai_sim.support.settings import settings_text
from fsai_sim.track.formats.writers import eufs_text
from fsai_sim.vehicle.state import CarState

_HEADER = (
    "t,x,y,yaw,vx,vy,yaw_rate,ax,ay,steer,steer_cmd,throttle,brake,lap,"
    "lap_time,progress,checkpoint_angle,cones_hit,vcu_state\n"
)
_ROW = "%.2f," + "%.6f," * 12 + "%d,%.3f,%.3f,%.4f,%d,%d\n"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def create(cls, race: Race, path: Path | None = None, force: bool = False) -> "RunFolder":
        """`force` replaces an earlier run's files, and leaves any others."""
        stale = "result.json", "telemetry.csv", "view.jsonl", "*.before_reset_*", "bag"
        folder = cls(claim_folder(path, race.track.name, force, stale))
        with prefix_errors(folder.path):
            if Path(race.config.track) != folder.map.resolve():
                folder.map.unlink(missing_ok=True)
            write_whole(folder.config, settings_text(race.config))
            # Never replace the track's own file.
            if Path(race.config.track) != folder.track.resolve():
                write_whole(folder.track, eufs_text(race.track))
        return folder

    @property
    def result(self) -> Path:
        return self.path / "result.json"

    @property
    def telemetry(self) -> Path:
        return self.path / "telemetry.csv"

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def track(self) -> Path:
        return self.path / "track.csv"

    @property
    def map(self) -> Path:
        return self.path / "map.csv"

    @property
    def view(self) -> Path:
        return self.path / "view.jsonl"

    @property
    def bag(self) -> Path:
        return self.path / "bag"

    def keep_files_before_reset(self) -> None:
        """Keep what was driven before a reset."""
        resets = len(list(self.path.glob("telemetry.before_reset_*"))) + 1
        for file in (self.telemetry, self.result, self.map):
            if file.exists():
                file.rename(file.with_suffix(f".before_reset_{resets}{file.suffix}"))


class TelemetryWriter:
    """Streams to the file, so that memory does not grow with the race."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="ascii", newline="")
        self._file.write(_HEADER)

    def write(self, car: CarState, status: RaceStatus) -> None:
        race = (
            status.lap,
            status.lap_time_s,
            status.progress_m,
            status.checkpoint_angle,
            len(status.hit_cones),
        )
        self._file.write(_ROW % (to_seconds(car.tick), *car[1:13], *race, car.vcu_state))

    def close(self) -> None:
        self._file.close()
