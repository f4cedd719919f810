"""The files that a run leaves."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fsai_sim.race.entry import Race
from fsai_sim.sim import tick_log
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.decimal_text import csv_lines
from fsai_sim.support.geometry import Floats
from fsai_sim.support.run_folder import File, Folder
from fsai_sim.track.formats.csv_writers import eufs_text
from fsai_sim.track.model import Track
from fsai_sim.vehicle.command import Command

_HEADER = (
    "t,x,y,yaw,vx,vy,yaw_rate,ax,ay,steer,steer_cmd,throttle,brake,lap,"
    "lap_time,progress,checkpoint_angle,cones_hit,vcu_state"
)
_COLUMNS = [
    *range(tick_log.TICK, tick_log.BRAKE + 1),
    *range(tick_log.LAP, tick_log.CONES_HIT + 1),
    tick_log.VCU_STATE,
]
PEDAL_COLUMNS = "steer_cmd", "throttle", "brake"
TORQUE_COLUMNS = "torque_fl", "torque_fr", "torque_rl", "torque_rr"  # the tick log's last four
_SAME_CONE_M = 0.01
_DECIMALS = 2, *[6] * 12, 0, 3, 3, 4, 0, 0


class RunFolder(Folder):
    stale = (
        "result.json",
        "telemetry.csv",
        "map.csv",
        "view.jsonl",
        "stages.bin",
        "*.before_reset_*",
        "bag",
        "diagnosis.json",
        "program.log",
        ".program.json",
    )
    result = File("result.json")
    telemetry = File("telemetry.csv")
    track = File("track.csv")
    map = File("map.csv")
    view = File("view.jsonl")
    stages = File("stages.bin")
    bag = File("bag")
    diagnosis = File("diagnosis.json")
    program_log = File("program.log")
    program_report = File(".program.json")  # until the launch has put it in the result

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
        self._keep_before_reset(self.telemetry, self.result, self.map, self.stages)


def commands_in(table: Mapping[str, Floats]) -> list[Command]:
    """Of telemetry's rows. Where there are wheel torques, the throttle only follows from them."""
    pedals = np.column_stack([table[name] for name in PEDAL_COLUMNS]).tolist()
    if not all(name in table for name in TORQUE_COLUMNS):
        return [Command(*row) for row in pedals]
    torques = np.column_stack([table[name] for name in TORQUE_COLUMNS]).tolist()
    return [
        Command(steer, 0.0, brake, each) if any(each) else Command(steer, throttle, brake)
        for (steer, throttle, brake), each in zip(pedals, torques, strict=True)
    ]


def have_the_same_cones(first: Track, second: Track) -> bool:
    """In any order, as a track and a run's copy of it do."""
    ours, theirs = (np.sort(track.cones.positions, axis=0) for track in (first, second))
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=_SAME_CONE_M)


class TelemetryWriter:
    """Streams to the file, so that memory does not grow with the race."""

    def __init__(self, path: Path, has_torques: bool = False) -> None:
        torques = TORQUE_COLUMNS * has_torques
        self._columns = [*_COLUMNS, *range(-len(torques), 0)]
        self._decimals = np.array([*_DECIMALS, *[6] * len(torques)])
        self._file = path.open("wb")
        self._file.write((",".join([_HEADER, *torques]) + "\n").encode())

    def write(self, rows: Floats) -> None:
        """Of the tick log."""
        table = rows[:, self._columns]
        table[:, 0] /= TICKS_PER_SECOND
        self._file.write(csv_lines(table, self._decimals))

    def close(self) -> None:
        self._file.close()
