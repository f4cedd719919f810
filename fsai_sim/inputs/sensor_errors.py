"""How a real detector or lidar differs from what is stated of it. No stack is told these."""

from typing import Annotated

from fsai_sim.support.settings import Settings, within

_Share = Annotated[float, within(0, 0.9)]


class SensorErrors(Settings, frozen=True):
    """A cone at bearing b from the mount is seen at the stamp + time_offset_s + b * skew."""

    mount_yaw_deg: Annotated[float, within(-30, 30)] = 0.0  # it points further left than stated
    mount_x_m: Annotated[float, within(-3, 3)] = 0.0  # and sits further forward
    skew_s_per_rad: Annotated[float, within(-0.2, 0.2)] = 0.0
    time_offset_s: Annotated[float, within(-0.5, 0.5)] = 0.0
    stamp_jitter_s: Annotated[float, within(0, 0.2)] = 0.0  # that offset's deviation, by frame
    uneven_rate: _Share = 0.0  # of a period: the most by which a frame is taken late
    lost_frames: _Share = 0.0
    gap_s: Annotated[float, within(0, 10)] = 0.0  # from the frame before a gap to the one after
    gaps_per_minute: Annotated[float, within(0, 60)] = 0.0
    min_range_m: Annotated[float, within(0, 20)] = 0.0
    clutter_per_100_m: Annotated[float, within(0, 200)] = 0.0  # objects that pass for cones
