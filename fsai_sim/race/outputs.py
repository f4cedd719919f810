"""What each stage answered in a run, read back from its folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsai_sim.race import stage_log
from fsai_sim.race.run_folder import PEDAL_COLUMNS, TORQUE_COLUMNS, RunFolder, commands_in
from fsai_sim.race.tables import read_table
from fsai_sim.scoring.held_path import FRAMES
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones
from fsai_sim.vehicle.command import Command


class PlannedPath(NamedTuple):
    points: Floats  # (n, 2), from just behind the car
    frame: str  # map, unless a team's node named odom, start or base_link
    speeds: Floats | None = None


@dataclass
class StageOutputs:
    """Each is by the simulation's time in seconds."""

    detections: dict[float, Cones] = field(default_factory=dict)  # in base_link, as captured
    poses: dict[float, Pose] = field(default_factory=dict)  # this and the next, in the map frame
    maps: dict[float, Cones] = field(default_factory=dict)
    paths: dict[float, PlannedPath] = field(default_factory=dict)
    commands: dict[float, Command] = field(default_factory=dict)  # as the car held them
    map_frame: Pose | None = None  # in the track's frame; None if the run was killed


def load_outputs(run: Path | str) -> StageOutputs:
    folder = RunFolder(Path(run))
    if folder.telemetry.exists() and not folder.stages.exists():
        raise InputError(f"{run} has no {folder.stages.name}: race its config.yaml again")
    outputs = read_stage_log(folder.stages)
    table = read_table(folder.telemetry, ("t", *PEDAL_COLUMNS), TORQUE_COLUMNS)
    outputs.commands = dict(zip(table["t"].tolist(), commands_in(table), strict=True))
    return outputs


def read_stage_log(path: Path) -> StageOutputs:
    """All but the commands."""
    outputs = StageOutputs()
    for kind, tick, numbers in stage_log.read_records(path):
        try:
            _add(outputs, kind, to_seconds(tick), numbers)
        except (ValueError, TypeError, LookupError):
            raise InputError(f"{path}: is damaged") from None
    return outputs


def _add(outputs: StageOutputs, kind: int, time_s: float, numbers: Floats) -> None:
    if kind in (stage_log.DETECTIONS, stage_log.MAP):
        positions, colours = np.split(numbers, [2 * len(numbers) // 3])
        by_time = outputs.maps if kind == stage_log.MAP else outputs.detections
        by_time[time_s] = Cones(positions.reshape(-1, 2), colours.astype(np.uint8))
    elif kind == stage_log.POSE:
        outputs.poses[time_s] = Pose(*numbers.tolist())
    elif kind == stage_log.MAP_FRAME:
        outputs.map_frame = Pose(*numbers.tolist())
    elif kind == stage_log.SPEEDS:
        outputs.paths[time_s] = outputs.paths[time_s]._replace(speeds=numbers)
    else:
        outputs.paths[time_s] = PlannedPath(numbers.reshape(-1, 2), FRAMES[kind - stage_log.PATH])
