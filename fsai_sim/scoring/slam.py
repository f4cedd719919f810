"""A SLAM's poses and its last map against the truth."""

import math

import numpy as np

from fsai_sim.scoring.figures import rms
from fsai_sim.scoring.maps import pair_cones, squared_error, usable
from fsai_sim.scoring.poses import (
    IDENTITY,
    SAMPLE_TICKS,
    PoseSamples,
    frame_at,
    map_frame_of,
    truth_at,
)
from fsai_sim.scoring.silences import LONGEST_GAP_TICKS, Mask, Silences
from fsai_sim.sim.results.score_types import SlamScores
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones
from fsai_sim.track.model import Track


class SlamTally:
    def __init__(self, track: Track) -> None:
        self._track = track
        self.poses = PoseSamples()
        self._silences = Silences(SAMPLE_TICKS, math.fsum)
        self._frame: Pose | None = None
        self.first_tick = math.inf  # of the estimate that settled the frame
        self._squares, self._count = 0.0, 0
        self._owed_until = 0
        self._map_tick = 0
        self.map: Cones | None = None

    @property
    def has_notes(self) -> bool:
        return bool(self._frame or self.map)

    def note_map(self, tick: int, cones: Cones) -> None:
        if len(cones) and tick >= self._map_tick:
            self._map_tick, self.map = tick, Cones(cones.positions.copy(), cones.colours.copy())

    def frame(self, truth: Floats) -> Pose | None:
        """The first estimate whose truth is known settles it."""
        for tick, *pose in [] if self._frame else sorted(self.poses.waiting.values()):
            if not math.isnan((true := truth_at(truth, [tick])[0, 1:4].tolist())[0]):
                self._frame = map_frame_of(Pose(*pose), Pose(*true), self._track.start)
                self.first_tick = tick
                break
        return self._frame

    def add(self, true: Floats, anchors: Floats, is_answered: Mask, owes: Mask) -> Mask:
        """Each sample's truth and newest pose. Returns at which the SLAM is overdue."""
        ticks, laid = true[:, 0], (self._frame or IDENTITY).to_parent(anchors[:, 3:5])
        squares = np.sum((laid - true[:, 1:3]) ** 2, axis=1)
        self._squares += squares[is_answered].sum()
        self._count += is_answered.sum()
        self._owed_until = ticks[owes].max(initial=self._owed_until)
        # Should a sample prove to be in a silence, the last pose is its answer.
        return self._silences.add(ticks[is_answered], ticks, squares, owes & np.isfinite(squares))

    def scores(self, first_in_view: Floats, step_ms: float | None) -> SlamScores:
        squares, count = self._silences.unanswered()
        pose_rms_m = rms(self._squares + squares, self._count + count)
        if self.map is None:
            return SlamScores(pose_rms_m, step_ms=step_ms)
        mapped, true = usable(self.map.positions), self._track.cones.positions
        frames = [self._frame] if self._frame else [IDENTITY, self._track.start]
        drifted = [frame_at(self.poses.anchor)] if np.isfinite(self.poses.anchor[0]) else []
        pairs = pair_cones(mapped, true, frames + drifted)
        laid = min(squared_error(mapped[pairs.mapped], true[pairs.true], each) for each in frames)
        missing = first_in_view <= max(self._map_tick, self._owed_until - LONGEST_GAP_TICKS)
        missing[pairs.true] = False
        return SlamScores(
            pose_rms_m,
            map_rms_m=rms(laid, len(pairs.true)),
            map_rms_aligned_m=rms(pairs.squares, len(pairs.true)),
            missing_cones=float(missing.sum()),
            false_cones=float(len(mapped) - len(pairs.true)),
            step_ms=step_ms,
        )
