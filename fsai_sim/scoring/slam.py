"""A SLAM's poses and its last map against the truth."""

import cmath
import math

import numpy as np

from fsai_sim.scoring.figures import rms
from fsai_sim.scoring.maps import pair_cones, squared_error, usable
from fsai_sim.scoring.poses import (
    IDENTITY,
    SAMPLE_TICKS,
    PoseSamples,
    Truth,
    frame_at,
    map_frame_of,
)
from fsai_sim.scoring.silences import LONGEST_GAP_TICKS, Silences
from fsai_sim.sim.results.score_types import SlamScores
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones
from fsai_sim.track.model import Track


class SlamTally:
    def __init__(self, track: Track) -> None:
        self._track = track
        self.poses = PoseSamples()
        self.silences: Silences[float] = Silences(SAMPLE_TICKS, math.fsum)
        self._frame: Pose | None = None
        self._squares, self._count = 0.0, 0
        self._owed_until = 0
        self._map: tuple[int, Floats] | None = None

    @property
    def has_notes(self) -> bool:
        return bool(self._frame or self._map)

    def note_map(self, tick: int, cones: Cones) -> None:
        if self._map is None or tick >= self._map[0]:
            self._map = tick, np.array(cones.positions, float).reshape(-1, 2)

    def frame(self, truth: Truth) -> Pose | None:
        """By the first estimate whose truth is known."""
        if self._frame:
            return self._frame
        known = (held for held in self.poses.waiting.values() if held[0] in truth)
        first = min(known, default=None)
        return first and map_frame_of(first[1], Pose(*truth[first[0]][:3]), self._track.start)

    def settle_frame(self, truth: Truth) -> bool:
        """Whether there is an estimate; if so, its frame stays as it is from now on."""
        self._frame = self.frame(truth)
        return self._frame is not None

    def add_pose(self, tick: int) -> None:
        """Count the pose that was last taken."""
        assert self.poses.anchor
        self._squares += self._squared_error(*self.poses.anchor[:2])
        self._count += 1
        self.silences.note_answer(tick)

    def owe_pose(self, tick: int, true_x: float, true_y: float) -> None:
        """Should this sample prove to be in a silence, the last pose is its answer."""
        self._owed_until = tick
        if self._frame and self.poses.anchor:
            self.silences.note_sample(tick, self._squared_error(true_x, true_y))

    def _squared_error(self, true_x: float, true_y: float) -> float:
        assert self._frame
        assert self.poses.anchor
        (frame_x, frame_y, yaw), (x, y) = self._frame, self.poses.anchor[3:5]
        laid = complex(frame_x, frame_y) + cmath.rect(1, yaw) * complex(x, y)
        return abs(laid - complex(true_x, true_y)) ** 2

    def scores(self, first_in_view: Floats, step_ms: float | None) -> SlamScores:
        squares, count = self.silences.unanswered()
        pose_rms_m = rms(self._squares + squares, self._count + count)
        if self._map is None:
            return SlamScores(pose_rms_m, step_ms=step_ms)
        (tick, mapped), true = self._map, self._track.cones.positions
        mapped = usable(mapped)
        frames = [self._frame] if self._frame else [IDENTITY, self._track.start]
        drifted = [frame_at(self.poses.anchor)] if self.poses.anchor else []
        pairs = pair_cones(mapped, true, frames + drifted)
        laid = min(squared_error(mapped[pairs.mapped], true[pairs.true], each) for each in frames)
        missing = first_in_view <= max(tick, self._owed_until - LONGEST_GAP_TICKS)
        missing[pairs.true] = False
        return SlamScores(
            pose_rms_m,
            map_rms_m=rms(laid, len(pairs.true)),
            map_rms_aligned_m=rms(pairs.squares, len(pairs.true)),
            missing_cones=float(missing.sum()),
            false_cones=float(len(mapped) - len(pairs.true)),
            step_ms=step_ms,
        )
