"""The files that a run leaves."""

from pathlib import Path

from fsai_sim.race.entry import Race
from fsai_sim.sim.referee.status import RaceStatus
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.run_folder import File, Folder
from fsai_sim.track.formats.csv_writers import eufs_text
from fsai_sim.vehicle.state import CarState

_HEADER = (
    "t,x,y,yaw,vx,vy,yaw_rate,ax,ay,steer,steer_cmd,throttle,brake,lap,"
    "lap_time,progress,checkpoint_angle,cones_hit,vcu_state\n"
)
_ROW = "%.2f," + "%.6f," * 12 + "%d,%.3f,%.3f,%.4f,%d,%d\n"


class RunFolder(Folder):
    stale = "result.json", "telemetry.csv", "map.csv", "view.jsonl", "*.before_reset_*", "bag"
    result = File("result.json")
    telemetry = File("telemetry.csv")
    track = File("track.csv")
    map = File("map.csv")
    view = File("view.jsonl")
    bag = File("bag")

    @classmethod
    def create(cls, race: Race, path: Path | None = None, force: bool = False) -> "RunFolder":
        """`force` replaces an earlier run's files, and leaves any others."""
        folder = cls(path or cls.new_path(race.track.name))
        folder.claim(force)
        folder.clear(source=race.config.track)
        folder.write_config(race.asked or race.config)
        folder.write(folder.track, eufs_text(race.track), source=race.config.track)
        return folder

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
