"""The sensors of an FSDS car: the stock ones, or those of a team's settings.json."""

from collections import Counter
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from fsai_sim.inputs.mount import MountPose
from fsai_sim.inputs.optional_settings import CameraSettings, Lidar3dSettings
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.settings import Settings, to_tree, validate, within

TopicName = Annotated[
    str, msgspec.Meta(pattern=r"^[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*\Z", max_length=64)
]
_Azimuth = Annotated[float, within(-360, 360)]
_AT_MOST = msgspec.Meta(max_length=16)


class FsdsLidar(Settings, frozen=True):
    """Its mount is measured from `fsds/FSCar`. The defaults are FSDS's."""

    name: TopicName
    mount: MountPose
    lasers: Annotated[int, within(1, 128)] = 16
    points: Annotated[int, within(1, 10**7)] = 10_000
    rate_hz: float = 10.0
    range_m: float = 100.0
    lowest_deg: float = -10.0
    highest_deg: float = 10.0
    start_deg: _Azimuth = 0.0  # left positive
    end_deg: _Azimuth = 359.0

    def laid_over(self, lidar: Lidar3dSettings) -> Lidar3dSettings:
        """With a view that is even about straight ahead, and so may be wider than this one's."""
        if not 0 < (span_deg := self.end_deg - self.start_deg) <= 360:
            raise InputError("the horizontal view must end up to 360 degrees after its start")
        shape = {
            "mount": to_tree(self.mount),
            "rate_hz": self.rate_hz,
            "range_m": self.range_m,
            "elevations_deg": np.linspace(self.highest_deg, self.lowest_deg, self.lasers).tolist(),
            "azimuth_step_deg": span_deg / max(round(self.points / self.lasers), 1),
            "view_deg": min(2 * max(-self.start_deg, self.end_deg), 360),
        }
        # FSDS takes a cloud in one instant, and gives a stack no times to undo a distortion with.
        instant = {"enabled": True, "motion_distortion": False, "dual_return": False}
        return validate(to_tree(lidar) | shape | instant, Lidar3dSettings)


class FsdsCamera(Settings, frozen=True):
    """As `FsdsLidar`."""

    name: TopicName
    mount: MountPose
    width: int = 256
    height: int = 144
    view_deg: float = 90.0
    depth: bool = False

    def laid_over(self, camera: CameraSettings) -> CameraSettings:
        shape = {key: to_tree(self)[key] for key in ("mount", "width", "height", "view_deg")}
        return validate(to_tree(camera) | shape | {"enabled": True}, CameraSettings)


class FsdsSensors(Settings, frozen=True):
    gnss: bool = False
    ground_speed: bool = False
    lidars: Annotated[tuple[FsdsLidar, ...], _AT_MOST] = ()
    cameras: Annotated[tuple[FsdsCamera, ...], _AT_MOST] = ()

    def __post_init__(self) -> None:
        for name, count in Counter(self.names).items():
            if count > 1:
                raise InputError(f"two sensors are named {name}")

    def switched_on(self, sensors: SensorSettings) -> SensorSettings:
        """With the GPS and the ground speed that this car has, unless the user has decided."""
        for name in "gnss", "ground_speed":
            if getattr(self, name) and (sensor := getattr(sensors, name)).enabled is None:
                sensors = replace(sensors, **{name: replace(sensor, enabled=True)})
        return sensors

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.lidars] + [each.name for each in self.cameras]

    def laid_over(self, sensors: SensorSettings, ahead_m: float) -> dict[str, Any]:
        """The settings of each by its name, for an `fsds/FSCar` that is so far from `base_link`."""
        found = {}
        pairs: list[tuple[Any, Any]] = [(each, sensors.lidar3d) for each in self.lidars]
        for each, usual in pairs + [(each, sensors.camera) for each in self.cameras]:
            with prefix_errors(each.name):
                mount = replace(each.mount, x_m=each.mount.x_m + ahead_m)
                found[each.name] = replace(each, mount=mount).laid_over(usual)
        return found


STOCK = FsdsSensors(
    gnss=True,
    ground_speed=True,
    lidars=tuple(
        FsdsLidar(name, MountPose(x_m=x_m, z_m=z_m), 4, 4096, rate_hz, 100.0, -5, 5, -90, 90)
        for name, x_m, z_m, rate_hz in (("Lidar1", 0.45, 0.55, 10.0), ("Lidar2", 1.2, 0.2, 5.0))
    ),
    cameras=tuple(
        FsdsCamera(name, MountPose(-0.3, y_m, 0.8), 785, 785)
        for name, y_m in (("cam1", -0.16), ("cam2", 0.16))
    ),
)
