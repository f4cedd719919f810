"""What describes the sensors. The presets are in config/sensors."""

from typing import Annotated, Any

import msgspec

from fsai_sim.inputs.mount import MountPose
from fsai_sim.inputs.optional_settings import (
    BodyTilt,
    CameraSettings,
    GnssSettings,
    GroundSpeedSettings,
    Lidar3dSettings,
)
from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.support.clock import Schedule, period_of, require_whole_ticks, to_ticks
from fsai_sim.support.settings import Presets, Settings, validate, within
from fsai_sim.support.settings_loader import load_settings

DEFAULT_SENSORS = "default"

_Rate = Annotated[float, within(0.1, 100)]
_Delay = Annotated[float, within(0, 2)]
Range = Annotated[float, within(0.1, 500)]
_View = Annotated[float, within(1, 360)]
_Noise = Annotated[float, within(0, 5)]
_Share = Annotated[float, within(0, 1)]
Mount = Annotated[float, within(-5, 5)]
_Angle = Annotated[float, within(-180, 180)]
RayAngles = Annotated[tuple[_Angle, ...], msgspec.Meta(min_length=1, max_length=1000)]


class ConeSettings(Settings, frozen=True):
    rate_hz: _Rate
    delay_s: _Delay
    range_m: Range
    view_deg: _View
    colour_range_m: Annotated[float, within(0, 500)]
    range_noise_m: _Noise
    bearing_noise_rad: _Noise
    miss_rate: _Share
    wrong_colour_rate: _Share
    false_per_frame: Annotated[float, within(0, 100)]
    mount: MountPose = MountPose()  # as stated; detections are in `base_link` all the same

    def __post_init__(self) -> None:
        require_whole_ticks("delay_s", self.delay_s)

    @property
    def schedule(self) -> Schedule:
        return Schedule(period_of(self.rate_hz), to_ticks(self.delay_s))


class RaySettings(Settings, frozen=True):
    angles_deg: RayAngles
    delay_s: _Delay
    range_m: Range
    noise_m: _Noise
    mount_x_m: Mount

    def __post_init__(self) -> None:
        require_whole_ticks("delay_s", self.delay_s)

    def schedule(self, control_ticks: float) -> Schedule:
        return Schedule(control_ticks, to_ticks(self.delay_s))


class LidarSettings(Settings, frozen=True):
    rate_hz: _Rate
    beams: Annotated[int, within(2, 20_000)]
    view_deg: _View
    range_m: Range
    noise_m: _Noise
    mount_x_m: Mount

    @property
    def schedule(self) -> Schedule:
        return Schedule(period_of(self.rate_hz))


class MotionSettings(Settings, frozen=True):
    wheel_scale_error: Annotated[float, within(0, 0.2)]
    wheel_noise_mps: _Noise
    gyro_bias_rad_per_s: _Noise
    gyro_noise_rad_per_s: _Noise
    accelerometer_noise_mps2: _Noise
    heading_noise_rad: _Noise


class SensorSettings(Settings, frozen=True):
    presets = Presets("sensors", DEFAULT_SENSORS)

    cones: ConeSettings
    rays: RaySettings
    lidar: LidarSettings
    motion: MotionSettings
    lidar3d: Lidar3dSettings = msgspec.field(default_factory=Lidar3dSettings)
    camera: CameraSettings = CameraSettings()
    gnss: GnssSettings = GnssSettings()
    ground_speed: GroundSpeedSettings = GroundSpeedSettings()
    tilt: BodyTilt = BodyTilt()
    # Keys of `SensorErrors`, which pin what the conditions would draw. A briefing has none.
    errors: dict[str, float] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        validate(self.errors, SensorErrors, "errors")


def load_sensors(preset: str = DEFAULT_SENSORS, **overrides: Any) -> SensorSettings:
    return load_settings(SensorSettings, None, [{"preset": preset, **overrides}], section="sensors")


OPTIONAL_SENSORS = "lidar3d", "camera", "gnss", "ground_speed"  # sections of SensorSettings
RENDERED_SENSORS = "lidar3d", "camera"  # whose frames are large, and depend on no earlier frame


def enabled_sensors(settings: SensorSettings) -> list[str]:
    return [name for name in OPTIONAL_SENSORS if getattr(settings, name).enabled]
