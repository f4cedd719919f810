"""How the bridges to other simulators' topics behave."""

from typing import Annotated, Literal

import msgspec

from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, within

# Each simulator's interface, and the ROS package of its messages.
MESSAGE_PACKAGES = {"eufs": "eufs_msgs", "fsds": "fs_msgs", "pacsim": "pacsim"}
_TopicName = Annotated[
    str, msgspec.Meta(pattern=r"^[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*\Z", max_length=64)
]


class EufsSettings(Settings, frozen=True):
    variant: Literal["eufs_sim", "eufs_sim2", "ros_can"] = "eufs_sim"
    command_mode: Literal["acceleration", "velocity"] = "acceleration"
    select_after_s: Annotated[float, within(0, 1e6)] = 2.0  # wall clock, if the stack does not


class FsdsSettings(Settings, frozen=True):
    prefixed: bool = True  # names are under fsds/
    full_lock_deg: Annotated[float, within(1, 90)] = 25.0
    # As in the team's settings.json.
    lidar: _TopicName = "Lidar1"
    camera: _TopicName = "cam1"
    depth_camera: _TopicName = "depth"

    def __post_init__(self) -> None:
        if len({self.lidar, self.camera, self.depth_camera}) < 3:
            raise InputError("lidar, camera and depth_camera must have different names")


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
