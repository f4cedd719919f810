"""The path that holds at each sample: the newest at or before it."""

import math

import numpy as np

from fsai_sim.scoring.poses import IDENTITY, truth_at
from fsai_sim.support.geometry import Floats, Pose

FRAMES = "map", "odom", "start", "base_link"


class HeldPath:
    def __init__(self, start: Pose) -> None:
        self._start = start
        self._waiting: dict[int, tuple[Floats, int]] = {}
        self._tick, self._points = -math.inf, np.empty((0, 2))
        self._row: tuple[float, ...] = (-1, 0, *[math.nan] * 6)

    def note(self, tick: int, points: Floats, frame: str) -> None:
        if len(points) > 1 and tick >= self._tick:
            self._waiting[tick] = np.array(points, float), FRAMES.index(frame)  # a copy

    def take(self, ticks: Floats, truth: Floats) -> tuple[list[Floats], Floats]:
        """The paths up to the last of `ticks`, and for each tick a row of the one that holds.

        It has the path's index; its frame's, or -1 before the first; the tick at which its end last
        moved, since a stack repeats a path that it holds; and its anchor in start or base_link.
        """
        last = ticks[-1].item()
        due = sorted(tick for tick in self._waiting if tick <= last)
        noted, paths, rows = [self._tick], [self._points], [self._row]
        end, extended = self._points[-1:].tolist(), self._row[1]
        for tick, true_pose in zip(due, truth_at(truth, due)[:, 1:4].tolist(), strict=True):
            points, frame = self._waiting.pop(tick)
            is_on_car = FRAMES[frame] == "base_link"
            if is_on_car and math.isnan(true_pose[0]):
                continue
            if end != (end := points[-1:].tolist()) or is_on_car:
                extended = tick
            noted.append(tick)
            paths.append(points)
            rows.append((frame, extended, *(true_pose if is_on_car else self._start), *IDENTITY))
        self._tick, self._points, self._row = noted[-1], paths[-1], rows[-1]
        held = np.searchsorted(noted, ticks, "right") - 1
        return paths, np.column_stack([held, np.array(rows, float)[held]])

    def keep(self, ticks: range) -> None:
        self._waiting = {tick: path for tick, path in self._waiting.items() if tick < ticks.stop}
