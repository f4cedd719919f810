"""Where a car's frames are, from TF."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from fsai_sim.analysis.drives.fields import frame_of, stamp_of
from fsai_sim.inputs.mount import MountPose
from fsai_sim.support.geometry import Floats

_FIXED_FRAMES = "map", "odom", "world", "track", "start", "utm", "earth"
_BASE_FRAMES = "base_link", "base_footprint"


class Transform(NamedTuple):
    """Takes points from a frame to its parent."""

    rotation: Floats
    position: Floats

    @classmethod
    def of(cls, position: Any, quaternion: Any) -> "Transform":
        """A quaternion that was left at zero is no turn."""
        parts = quaternion.x, quaternion.y, quaternion.z, quaternion.w
        is_set = 0 < sum(map(abs, parts)) < math.inf
        rotation = Rotation.from_quat(parts).as_matrix() if is_set else np.eye(3)
        return cls(rotation, np.array([position.x, position.y, position.z], float))

    def apply(self, points: Floats) -> Floats:
        return points @ self.rotation.T + self.position

    def compose(self, inner: "Transform") -> "Transform":
        return Transform(self.rotation @ inner.rotation, self.apply(inner.position))

    def inverse(self) -> "Transform":
        return Transform(self.rotation.T, -self.position @ self.rotation)

    def as_mount(self, lowest_m: float = 0.0) -> MountPose:
        x, y, z = (self.position.clip((-5, -5, lowest_m), 5).round(6) + 0.0).tolist()
        rotation = self.rotation
        # Unlike scipy's, these angles come without a warning for a sensor that looks straight up.
        yaw = math.atan2(rotation[1, 0], rotation[0, 0])
        level = Rotation.from_euler("z", -yaw).as_matrix() @ rotation
        angles = math.atan2(-level[1, 2], level[1, 1]), math.atan2(-level[2, 0], level[0, 0]), yaw
        return MountPose(x, y, z, *(round(math.degrees(angle), 6) + 0.0 for angle in angles))


IDENTITY = Transform(np.eye(3), np.zeros(3))
OPTICAL = Transform(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.zeros(3))


def unstated(frame: str) -> Transform:
    """The mount of a frame that TF does not have."""
    return OPTICAL if "optical" in frame else IDENTITY


def is_fixed(frame: str) -> bool:
    """By its name: whether it stays on the ground."""
    return frame.rpartition("/")[2].lower().removesuffix("_frame") in _FIXED_FRAMES


class Frames:
    """The newest transform of each frame. A mount is taken not to move."""

    def __init__(self) -> None:
        self.odometry_frame = self.odometry_child = ""
        self._links: dict[str, Any] = {}  # by child
        self._mounts: dict[tuple[str, str], Transform | None] = {}

    def add(self, message: Any) -> None:
        for link in message.transforms:
            child, at = link.child_frame_id.strip("/"), link.transform.translation
            if math.isfinite(at.x + at.y + at.z):
                if child not in self._links:
                    self._mounts.clear()
                self._links[child] = link

    def follow(self, odometry: Any) -> Transform | None:
        """Notes the frames of a message of the odometry, and gives the mount of its child."""
        self.odometry_frame = frame_of(odometry)
        self.odometry_child = getattr(odometry, "child_frame_id", "").strip("/")
        return self.mount(self.odometry_child)

    def is_fixed(self, frame: str) -> bool:
        is_odometrys = frame == self.odometry_frame != self.odometry_child
        return is_fixed(frame) or (is_odometrys and bool(frame) and frame not in _BASE_FRAMES)

    def base_of(self, frame: str) -> str:
        """The frame that stands for `base_link`, on the car that carries `frame`."""
        root = self._root(frame)
        known = [root, *(child for child in self._links if self._root(child) == root)]
        named = (each for name in _BASE_FRAMES for each in known if each.split("/")[-1] == name)
        return next(named, root)

    def mount(self, frame: str) -> Transform | None:
        """From the car's base. None where TF does not tie the frame to anything."""
        if (key := (frame, self.odometry_frame)) not in self._mounts:
            base = self.base_of(frame)
            is_base = frame in ("", self.odometry_child) or frame.split("/")[-1] in _BASE_FRAMES
            if base != frame:
                self._mounts[key] = self.between(base, frame)
            else:
                is_parent = any(frame_of(link) == frame for link in self._links.values())
                is_known = is_base or is_parent or frame in self._links
                self._mounts[key] = IDENTITY if is_known else None
        return self._mounts[key]

    def loose_root(self, frame: str) -> str | None:
        """Of frames that TF ties to each other, as a lidar's driver does, but not to the car."""
        base = self.base_of(frame)
        is_tied = not frame or base == self.base_of(self.odometry_child) or base in self._links
        return None if is_tied or base.split("/")[-1] in _BASE_FRAMES else base

    def between(self, target: str, source: str) -> Transform | None:
        up, down = self._ancestors(source), self._ancestors(target)
        if (common := next((frame for frame in up if frame in down), None)) is None:
            return None
        return self._up_to(common, down).inverse().compose(self._up_to(common, up))

    def car_in(self, fixed: str) -> tuple[float, Transform] | None:
        """The stamp of the newest pose of the car's base in a fixed frame, and that pose."""
        for child, link in self._links.items():
            is_car = self.is_fixed(frame_of(link)) and not self.is_fixed(child)
            if is_car and (pose := self.between(fixed, self.base_of(child))):
                return stamp_of(link), pose
        return None

    def _root(self, frame: str) -> str:
        """The last of its ancestors that moves with the car."""
        return [frame, *(each for each in self._ancestors(frame) if not self.is_fixed(each))][-1]

    def _ancestors(self, frame: str) -> list[str]:
        chain = [frame]
        while (link := self._links.get(chain[-1])) and frame_of(link) not in chain:
            chain.append(frame_of(link))
        return chain

    def _up_to(self, ancestor: str, chain: list[str]) -> Transform:
        total = IDENTITY
        for frame in chain[: chain.index(ancestor)]:
            link = self._links[frame].transform
            total = Transform.of(link.translation, link.rotation).compose(total)
        return total
