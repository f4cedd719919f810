"""Estimated poses against true ones, and the frame that an estimate is in."""

import math

from fsai_sim.support.geometry import Pose, wrap_angle

SAMPLE_TICKS = 10
IDENTITY = Pose(0.0, 0.0, 0.0)
FARTHEST_M = 1e12  # a position beyond this is as good as not finite
_LEVER_M = 1.0  # weighs a heading error, which alone tells the frames apart at the origin

Truth = dict[int, tuple[float, float, float, float]]  # by tick: x, y, yaw, station
# One pose in the track's frame and then in another, which fixes where that other frame lies.
Anchor = tuple[float, ...]


def map_frame_of(first_estimate: Pose, true_pose: Pose, start: Pose) -> Pose:
    """Where an estimate's frame lies in the track's: on it, or at the start pose."""

    def error(frame: Pose) -> float:
        x, y, yaw = frame.compose(first_estimate)
        turn = _LEVER_M * wrap_angle(yaw - true_pose.yaw)
        return math.hypot(x - true_pose.x, y - true_pose.y, turn)

    return min(IDENTITY, start, key=error)


def is_usable(pose: Pose) -> bool:
    return math.hypot(*pose) < FARTHEST_M


def frame_at(anchor: Anchor) -> Pose:
    return Pose(*anchor[:3]).compose(Pose(*anchor[3:]).inverse())


class PoseSamples:
    """The first pose of every SAMPLE_TICKS, until the truth has caught up with it."""

    def __init__(self) -> None:
        self.waiting: dict[int, tuple[int, Pose]] = {}
        self.anchor: Anchor | None = None  # of the last pose taken

    def note(self, tick: int, pose: Pose) -> None:
        held = self.waiting.get(sample := tick // SAMPLE_TICKS)
        if (held is None or tick < held[0]) and is_usable(pose):
            self.waiting[sample] = tick, pose

    def take(self, sample: int, truth: Truth) -> int | None:
        """Move the anchor to this sample's pose, if it has one, and give that pose's tick."""
        held = self.waiting.get(sample)
        if held is None or held[0] not in truth:
            return None
        self.anchor = (*truth[held[0]][:3], *held[1])
        return held[0]

    def keep(self, ticks: range) -> None:
        self.waiting = {sample: held for sample, held in self.waiting.items() if held[0] in ticks}
