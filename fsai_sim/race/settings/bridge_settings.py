"""How the bridges to other simulators' topics behave."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec.structs import replace

from fsai_sim.race.settings.fsds_file import read_fsds_sensors
from fsai_sim.race.settings.fsds_sensors import STOCK, FsdsSensors, TopicName
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, within

# Each simulator's interface, and the ROS package of its messages.
MESSAGE_PACKAGES = {"eufs": "eufs_msgs", "fsds": "fs_msgs", "pacsim": "pacsim"}


class EufsSettings(Settings, frozen=True):
    variant: Literal["eufs_sim", "eufs_sim2", "ros_can"] = "eufs_sim"
    command_mode: Literal["acceleration", "velocity"] = "acceleration"
    select_after_s: Annotated[float, within(0, 1e6)] = 2.0  # wall clock, if the stack does not


class FsdsSettings(Settings, frozen=True):
    path_keys = ("settings",)

    prefixed: bool | None = None  # whether names are under fsds/ or at the root. None: both
    optical_frames: bool = True  # as on FSDS's master; in v2.2.0 a camera's frame has x forward
    full_lock_deg: Annotated[float, within(1, 90)] = 25.0
    settings: str | None = None  # a team's settings.json, until its sensors are written out
    sensors: FsdsSensors | None = None  # None: those of the stock settings.json
    # The names of sensors.lidar3d and sensors.camera, where those are on.
    lidar: TopicName = "Lidar1"
    camera: TopicName = "cam1"
    depth_camera: TopicName = "depth"

    def __post_init__(self) -> None:
        if len({self.lidar, self.camera, self.depth_camera}) < 3:
            raise InputError("lidar, camera and depth_camera must have different names")

    @property
    def fitted(self) -> FsdsSensors:
        return self.sensors or STOCK


class PacsimSettings(Settings, frozen=True):
    """The car that the stack believes it drives."""

    steering_ratio: Annotated[float, within(0.01, 10)] = 0.23  # road wheels to steering wheel
    gear_ratio: Annotated[float, within(0.1, 100)] = 12.23
    wheel_radius_m: Annotated[float, within(0.01, 1)] = 0.206


class BridgeSettings(Settings, frozen=True):
    truth_tf: bool | None = None  # map -> the car. None: as that simulator does
    command_age_s: Annotated[float, within(0.01, 10)] = 0.15  # lockstep waits beyond this
    eufs: EufsSettings = EufsSettings()
    fsds: FsdsSettings = FsdsSettings()
    pacsim: PacsimSettings = PacsimSettings()

    def with_files_read(self) -> "BridgeSettings":
        """So that a run's folder does not need them."""
        if not self.fsds.settings:
            return self
        sensors = read_fsds_sensors(Path(self.fsds.settings).expanduser())
        return replace(self, fsds=replace(self.fsds, settings=None, sensors=sensors))
