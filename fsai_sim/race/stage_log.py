"""stages.bin: what the detector, the SLAM and the planner answered.

After a line that names the format, each record is a kind, a tick and a count, and then that many
numbers.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.scoring.held_path import FRAMES
from fsai_sim.scoring.scorer import StageScorer
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones

# A path's kind is PATH plus the index of its frame.
DETECTIONS, POSE, MAP, MAP_FRAME, SPEEDS, PATH = range(6)
_HEADER = b'{"format":1}\n'
_RECORD = struct.Struct("<BqI")
_NUMBERS = {POSE: np.dtype("<f8"), MAP_FRAME: np.dtype("<f8")}
_OTHER_NUMBERS = np.dtype("<f4")
_MOST_POINTS = 2000
_MAP_TICKS, _FIRST_GAP_TICKS = 100, 20
_THINNING_BYTES = 16_000_000  # after each such amount, the least time between records doubles


class LoggingScorer(StageScorer):
    """It also writes what it is told, which is the same in one process and in the graph."""

    def open_log(self, path: Path) -> None:
        self._log = path.open("wb")
        self._size = self._log.write(_HEADER)
        self._last_ticks: dict[int, int] = {}

    def note_detections(self, cones: DetectedCones) -> None:
        super().note_detections(cones)
        if self._is_due(DETECTIONS, cones.tick, 1):
            self._write_cones(DETECTIONS, cones.tick, cones)

    def note_pose(self, tick: int, pose: Pose) -> None:
        super().note_pose(tick, pose)
        if self._is_due(POSE, tick, 1):
            self._write(POSE, tick, pose)

    def note_map(self, tick: int, cones: Cones) -> None:
        super().note_map(tick, cones)
        if self._is_due(MAP, tick, _MAP_TICKS):
            self._write_cones(MAP, tick, cones)

    def note_path(self, tick: int, points: Floats, frame: str) -> None:
        super().note_path(tick, points, frame)
        if self._is_due(PATH, tick, 1):
            self._write(PATH + FRAMES.index(frame), tick, _thinned(points))

    def note_speeds(self, tick: int, speeds: Floats) -> None:
        """Of the path that was just noted."""
        if len(speeds) and self._last_ticks.get(PATH) == tick:
            self._write(SPEEDS, tick, _thinned(speeds))

    def close_log(self) -> None:
        with self._log:
            self._write(MAP_FRAME, 0, self.map_frame)

    def _is_due(self, kind: int, tick: int, gap: int) -> bool:
        if doublings := self._size // _THINNING_BYTES:
            gap = max(gap, _FIRST_GAP_TICKS << doublings - 1)
        last = self._last_ticks.get(kind)
        if is_due := (last is None or abs(tick - last) >= gap) and not self._log.closed:
            self._last_ticks[kind] = tick
        return is_due

    def _write_cones(self, kind: int, tick: int, cones: Cones | DetectedCones) -> None:
        self._write(kind, tick, np.concatenate([cones.positions.ravel(), cones.colours]))

    def _write(self, kind: int, tick: int, values: ArrayLike) -> None:
        if not self._log.closed:
            numbers = np.asarray(values, _NUMBERS.get(kind, _OTHER_NUMBERS))
            record = _RECORD.pack(kind, tick, numbers.size) + numbers.tobytes()
            self._size += self._log.write(record)


def _thinned(values: Floats) -> Floats:
    return values[:: len(values) // _MOST_POINTS + 1]


def read_records(path: Path) -> Iterator[tuple[int, int, Any]]:
    """Each one's kind, tick and numbers. A kill may have left a part of the last."""
    with prefix_errors(path):
        data = path.read_bytes()
        if not _HEADER.startswith(data[: len(_HEADER)]):
            raise InputError("its format is not one that this release reads")
    start = len(_HEADER)
    while (first := start + _RECORD.size) <= len(data):
        kind, tick, count = _RECORD.unpack_from(data, start)
        dtype = _NUMBERS.get(kind, _OTHER_NUMBERS)
        if (start := first + count * dtype.itemsize) <= len(data):
            yield kind, tick, np.frombuffer(data, dtype, count, first).astype(float)
