"""Where each of a team's sensors sits on the car."""

import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from fsai_sim.analysis.drives.transforms import IDENTITY, OPTICAL, Frames, Transform, unstated
from fsai_sim.inputs.optional_settings import MIN_MOUNT_HEIGHT_M
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS, SensorSettings

_UPSIDE_DOWN = Transform(np.diag([1.0, -1.0, -1.0]), np.zeros(3))
_HALF_GRAVITY = 4.9


class Mounts:
    def __init__(self, frames: Frames, note: Callable[[str], None]) -> None:
        self._frames, self._note = frames, note
        self._by_role: dict[str, tuple[str, Transform]] = {}  # with the frame's name
        self._upright = 0.0  # how many more of the IMU's readings say so than not

    def of(self, role: str, frame: str, otherwise: Transform | None = None) -> Transform:
        mount, loose = self._frames.mount(frame), None
        if mount is None:
            mount, loose = otherwise or unstated(frame), frame
        elif role not in self._by_role:
            loose = self._frames.loose_root(frame)
        if loose:
            self._note(f"TF does not say where {loose} is, so it is taken to be at base_link.")
        self._by_role[role] = frame, mount
        return mount

    def of_imu(self, frame: str, felt_along_z: float) -> Transform:
        """Where TF does not tell which way up it is, gravity does."""
        if abs(felt_along_z) > _HALF_GRAVITY:
            self._upright += math.copysign(1, felt_along_z)
        return self.of("imu", frame, _UPSIDE_DOWN if self._upright < 0 else None)

    def describe(self, role: str) -> str:
        """To follow the topic's name. Empty for one that is in `base_link`."""
        frame, mount = self._by_role.get(role, ("", IDENTITY))
        if mount is IDENTITY:
            return ""
        at = mount.as_mount()
        angles = {"roll": at.roll_deg, "pitch": at.pitch_deg, "yaw": at.yaw_deg}
        turns = "".join(
            f", {name} {angle:.1f}°" for name, angle in angles.items() if round(angle, 1)
        )
        return ", in {} at x {:.2f}, y {:.2f}, z {:.2f} m".format(frame, *mount.position) + turns

    def sensors(self, base: SensorSettings, has_clouds: bool) -> SensorSettings:
        others = {name: replace(getattr(base, name), enabled=False) for name in OPTIONAL_SENSORS}
        _, mount = self._by_role.get("cloud" if has_clouds else "cones", ("", IDENTITY))
        if has_clouds:
            lidar_mount = mount.as_mount(MIN_MOUNT_HEIGHT_M)
            others["lidar3d"] = replace(base.lidar3d, enabled=True, mount=lidar_mount)
        if abs(mount.rotation[2, 2]) < 0.5:  # an optical frame looks along its z
            mount = mount.compose(OPTICAL.inverse())
        stated = mount.as_mount()
        if has_clouds:  # cones are looked for ahead of the car, whichever way a lidar's x points
            stated = replace(stated, yaw_deg=0.0)
        return replace(base, cones=replace(base.cones, mount=stated), **others)
