"""Detections that a team publishes in a frame on the ground, such as `odom` or `map`."""

import math
from collections.abc import Callable

from fsai_sim.analysis.drives.clock import DriveClock
from fsai_sim.analysis.drives.cone_messages import SeenCones
from fsai_sim.analysis.drives.frame_queue import moved
from fsai_sim.analysis.drives.motion import Path, PoseFollower
from fsai_sim.analysis.drives.transforms import IDENTITY, Frames
from fsai_sim.support.errors import InputError

_PASSED_M = 30.0  # by when a detector has lost sight of some cones
_FEWEST_IN_A_MAP = 20


class FixedCones:
    def __init__(
        self,
        frames: Frames,
        clock: DriveClock,
        path: Path,
        poses: PoseFollower,
        note: Callable[[str], None],
    ) -> None:
        self._frames, self._clock, self._path = frames, clock, path
        self._poses, self._note = poses, note
        self._count: float = 0  # of the last frame; infinite once a frame has had fewer

    def on_path(self, heard_s: float, seen: SeenCones) -> SeenCones | None:
        """In the path's frame. Raises InputError once they prove to be a map."""
        if not self._path.samples:
            return None
        pose = self._path.samples[-1].pose
        self._count = len(seen.points) if len(seen.points) >= self._count else math.inf
        if _FEWEST_IN_A_MAP <= self._count < math.inf and math.hypot(*pose[:2]) > _PASSED_M:
            raise InputError(
                f"its cones are a map, and not detections: they are in {seen.frame}, and never "
                "become fewer as the car drives on"
            )
        to_odometry = self._frames.between(self._frames.odometry_frame, seen.frame)
        if to_odometry is None and (car := self._frames.car_in(seen.frame)):
            then = self._path.at(self._clock.time_of("TF", heard_s, car[0])).pose
            return moved(moved(seen, car[1].inverse()), then)
        if self._poses.pose is None:
            self._note(f"Left out cones in {seen.frame}: nothing says where the car is in it.")
            return None
        if to_odometry is None:
            self._note(f"TF does not say where {seen.frame} is, so it is taken as the odometry's.")
        return moved(moved(seen, to_odometry or IDENTITY), pose.compose(self._poses.pose.inverse()))
