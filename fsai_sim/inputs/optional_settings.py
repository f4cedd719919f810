"""The sensors that are off unless asked for. An `enabled` of None leaves it to the detector."""

from typing import Annotated

import msgspec

from fsai_sim.inputs.mount import MountPose
from fsai_sim.support.clock import Schedule, period_of, require_whole_ticks, to_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Presets, Settings, Tree, within

MAX_POINTS_A_SWEEP = 300_000
MAX_PIXELS = 1920 * 1080
MIN_MOUNT_HEIGHT_M = 0.05
MAX_DELAYED_MB = 200
_POINT_BYTES, _PIXEL_BYTES = 22, 7

_Rate = Annotated[float, within(0.1, 100)]
_Noise = Annotated[float, within(0, 5)]
_Share = Annotated[float, within(0, 1)]
_Pixels = Annotated[int, within(16, 4096)]
_Elevations = Annotated[
    tuple[Annotated[float, within(-89, 89)], ...], msgspec.Meta(min_length=1, max_length=128)
]


def _require_above_ground(mount: MountPose) -> None:
    if mount.z_m < MIN_MOUNT_HEIGHT_M:
        raise InputError(f"mount.z_m must be at least {MIN_MOUNT_HEIGHT_M} m above the ground")


class OptionalSensor(Settings, frozen=True):
    enabled: bool | None = None
    rate_hz: _Rate = 10.0
    delay_s: Annotated[float, within(0, 2)] = 0.0

    def __post_init__(self) -> None:
        require_whole_ticks("delay_s", self.delay_s)

    @property
    def schedule(self) -> Schedule:
        return Schedule(period_of(self.rate_hz), to_ticks(self.delay_s))

    def _require_room_for_delay(self, frame_bytes: int) -> None:
        if (held_mb := self.delay_s * self.rate_hz * frame_bytes / 1e6) > MAX_DELAYED_MB:
            raise InputError(
                f"delay_s at this rate_hz holds back {held_mb:.0f} MB of frames, "
                f"which is more than {MAX_DELAYED_MB}"
            )


class Lidar3dSettings(OptionalSensor, frozen=True):
    """The defaults are the VLP-16's."""

    presets = Presets("lidars", "vlp16")

    mount: MountPose = MountPose(x_m=2.1, z_m=0.35)
    elevations_deg: _Elevations = tuple(map(float, range(-15, 16, 2)))  # one for each ring
    azimuth_step_deg: Annotated[float, within(0.02, 10)] = 0.2
    view_deg: Annotated[float, within(1, 360)] = 360.0
    min_range_m: Annotated[float, within(0, 10)] = 0.5
    range_m: Annotated[float, within(1, 300)] = 100.0  # as rated: returns fade towards it
    range_noise_m: _Noise = 0.015
    beam_divergence_rad: Annotated[float, within(0, 0.05)] = 0.003
    dropout: _Share = 0.02  # of strong returns; more of the weak ones
    dual_return: bool = False  # the first and the last echo, which are mostly one point twice
    motion_distortion: bool = True
    clutter_per_100_m: Annotated[float, within(0, 200)] = 10.0  # objects beside the track

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_above_ground(self.mount)
        if self.azimuth_step_deg > self.view_deg:
            raise InputError("azimuth_step_deg must not be more than view_deg")
        columns = round(self.view_deg / self.azimuth_step_deg)
        points = len(self.elevations_deg) * columns * (2 if self.dual_return else 1)
        if points > MAX_POINTS_A_SWEEP:
            raise InputError(f"{points} points a sweep is more than {MAX_POINTS_A_SWEEP}")
        self._require_room_for_delay(points * _POINT_BYTES)
        if self.min_range_m >= self.range_m:
            raise InputError("min_range_m must be less than range_m")

    @staticmethod
    def expand_shorthand(layer: Tree) -> Tree:
        """To name a lidar is to ask for it."""
        return {"enabled": True, **layer} if "preset" in layer else layer


class CameraSettings(OptionalSensor, frozen=True):
    rate_hz: _Rate = 15.0
    mount: MountPose = MountPose(x_m=0.5, z_m=0.85, pitch_deg=5.0)
    width: _Pixels = 640
    height: _Pixels = 360
    view_deg: Annotated[float, within(10, 150)] = 110.0  # from side to side
    pixel_noise: Annotated[float, within(0, 50)] = 3.0  # of 255
    depth_range_m: Annotated[float, within(0.5, 200)] = 20.0
    depth_noise_per_m: _Share = 0.002  # times the depth squared, as a stereo camera's

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_above_ground(self.mount)
        if self.width * self.height > MAX_PIXELS:
            raise InputError(f"{self.width} x {self.height} is more than {MAX_PIXELS} pixels")
        self._require_room_for_delay(self.width * self.height * _PIXEL_BYTES)


class GnssSettings(OptionalSensor, frozen=True):
    """The track's origin lies at this place, with x to the east. The default is Silverstone."""

    mount: MountPose = MountPose()
    latitude_deg: Annotated[float, within(-89, 89)] = 52.0786
    longitude_deg: Annotated[float, within(-180, 180)] = -1.0169
    altitude_m: Annotated[float, within(-500, 9000)] = 150.0
    noise_m: _Noise = 0.3
    drift_m: Annotated[float, within(0, 50)] = 1.0  # wanders, over `drift_s`
    drift_s: Annotated[float, within(0.1, 1e4)] = 60.0
    speed_noise_mps: _Noise = 0.05


class GroundSpeedSettings(OptionalSensor, frozen=True):
    rate_hz: _Rate = 50.0
    mount: MountPose = MountPose(z_m=0.2)
    noise_mps: _Noise = 0.03
    scale_error: Annotated[float, within(0, 0.2)] = 0.002


class BodyTilt(Settings, frozen=True):
    """How the suspension tips the lidar and the camera."""

    pitch_deg_per_g: Annotated[float, within(0, 10)] = 1.0
    roll_deg_per_g: Annotated[float, within(0, 10)] = 1.2
