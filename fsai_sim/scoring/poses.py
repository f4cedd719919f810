"""Estimated poses against true ones, and the frame that an estimate is in."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from fsai_sim.support.geometry import Floats, Pose, wrap_angle

SAMPLE_TICKS = 10
IDENTITY = Pose(0.0, 0.0, 0.0)
FARTHEST_M = 1e12  # a position beyond this is as good as not finite
_LEVER_M = 1.0  # weighs a heading error, which alone tells the frames apart at the origin


def truth_at(truth: Floats, ticks: ArrayLike) -> Floats:
    """Its rows are the tick, x, y, yaw and station. That of a tick which it lacks is NaN."""
    rows: Floats = truth[np.minimum(np.searchsorted(truth[:, 0], ticks), len(truth) - 1)]
    rows[rows[:, 0] != ticks] = math.nan
    return rows


def map_frame_of(first_estimate: Pose, true_pose: Pose, start: Pose) -> Pose:
    """Where an estimate's frame lies in the track's: on it, or at the start pose."""

    def error(frame: Pose) -> float:
        x, y, yaw = frame.compose(first_estimate)
        turn = _LEVER_M * wrap_angle(yaw - true_pose.yaw)
        return math.hypot(x - true_pose.x, y - true_pose.y, turn)

    return min(IDENTITY, start, key=error)


def is_usable(pose: Pose) -> bool:
    return math.hypot(*pose) < FARTHEST_M


def frame_at(anchor: Iterable[float]) -> Pose:
    """An anchor is one pose in the track's frame and then in another, which it thereby places."""
    x, y, yaw, *other = anchor
    return Pose(x, y, yaw).compose(Pose(*other).inverse())


class PoseSamples:
    """The first pose of every SAMPLE_TICKS, until the truth has caught up with it."""

    def __init__(self) -> None:
        self.waiting: dict[int, tuple[float, ...]] = {}  # by sample: tick, x, y, yaw
        self.anchor = np.full(6, math.nan)  # of the last pose taken

    def note(self, tick: int, pose: Pose) -> None:
        held = self.waiting.get(sample := tick // SAMPLE_TICKS)
        if (held is None or tick < held[0]) and is_usable(pose):
            self.waiting[sample] = tick, *pose

    def take(self, samples: range, truth: Floats) -> tuple[Floats, Floats]:
        """The ticks of these samples' poses, and the newest anchor at each sample."""
        given = np.array([*filter(None, map(self.waiting.get, samples))]).reshape(-1, 4)
        rows = np.hstack([truth_at(truth, given[:, 0])[:, :4], given[:, 1:]])
        rows = rows[np.isfinite(rows[:, 0])]
        ticks, anchors = rows[:, 0], np.vstack([self.anchor, rows[:, 1:]])
        self.anchor = anchors[-1].copy()
        ends = np.arange(samples.start + 1, samples.stop + 1) * SAMPLE_TICKS
        return ticks, anchors[np.searchsorted(ticks, ends)]

    def keep(self, ticks: range) -> None:
        self.waiting = {
            sample: held for sample, held in self.waiting.items() if int(held[0]) in ticks
        }
