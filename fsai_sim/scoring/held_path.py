"""The path that holds at each sample: the newest at or before it."""

import math

import numpy as np

from fsai_sim.scoring.poses import IDENTITY, Anchor, Truth
from fsai_sim.support.geometry import Floats, Pose

FRAMES = "map", "odom", "start", "base_link"


class HeldPath:
    def __init__(self, start: Pose) -> None:
        self._start = start
        self._waiting: dict[int, tuple[Floats, str]] = {}
        self._due: list[int] = []  # ticks of the waiting paths, the oldest last
        self._tick = -math.inf
        self.points: Floats | None = None
        self.frame = ""
        self.extended = 0  # when its end last moved: a stack repeats a path that it holds
        self.anchor: Anchor | None = None  # in a frame that no later pose moves

    def note(self, tick: int, points: Floats, frame: str) -> None:
        if frame not in FRAMES:
            raise ValueError(f"a path's frame is one of {', '.join(FRAMES)}, not {frame!r}")
        if len(points) > 1 and tick >= self._tick:
            self._waiting[tick] = np.array(points, float, order="C"), frame  # a copy

    def begin_batch(self) -> None:
        self._due = sorted(self._waiting, reverse=True)

    def advance(self, tick: int, truth: Truth) -> None:
        while self._due and self._due[-1] <= tick:
            points, frame = self._waiting.pop(noted := self._due.pop())
            if frame == "base_link":
                if noted not in truth:
                    continue
                self.anchor = (*truth[noted][:3], *IDENTITY)
            elif frame == "start":
                self.anchor = (*self._start, *IDENTITY)
            if self.points is None or frame == "base_link" or (points[-1] != self.points[-1]).any():
                self.extended = noted
            self._tick, self.points, self.frame = noted, points, frame

    def keep(self, ticks: range) -> None:
        self._waiting = {tick: path for tick, path in self._waiting.items() if tick < ticks.stop}
