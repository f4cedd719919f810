"""A drive's scores, as result.json holds them. A figure is None where it is not known."""

import msgspec


class Spread(msgspec.Struct, frozen=True):
    median: float
    p99: float
    worst: float


class Stretch(msgspec.Struct):
    from_s: float
    to_s: float


class Spells(msgspec.Struct, frozen=True):
    """The times for which something held."""

    total_s: float
    count: int
    first: list[Stretch]


class MapScores(msgspec.Struct, frozen=True):
    cones: int
    doubled: float | None  # the share of the cones that stand on top of another
    detections: int  # those near enough to be scored
    explained: float | None  # their share that fell on the map as it then stood
    lost: Spells


class LoopScores(msgspec.Struct, frozen=True):
    turns: float  # the most by which the heading changed, in whole turns
    came_round_s: float | None = None
    gap_m: float | None = None  # how far off the estimate then was, by the cones seen both times
    odometry_gap_m: float | None = None  # the same for the odometry alone
    keeps_whole_map: bool | None = None
    later_m: float = 0.0  # driven since, and judged
    elsewhere_m: float = 0.0  # driven since, away from the first lap's path
    first_map_cones: int | None = None
    on_first_map: float | None = None  # the share of the later detections
    from_first_path_m: Spread | None = None


class PlanScores(msgspec.Struct, frozen=True):
    plans: int  # one for each metre driven
    followed: float | None  # their share that passed near to where the car then went
    from_driven_m: Spread | None  # of those that had a path
    no_lane: Spells  # when the stack braked because it saw no lane


class TimeScores(msgspec.Struct, frozen=True):
    control_period_ms: float
    frames: int
    frame_period_ms: float | None  # the median time between frames of cones
    step_ms: dict[str, Spread]  # by stage, and `all`
    steps: int
    late_steps: int  # that took longer than the control period


class DriveScores(msgspec.Struct, frozen=True):
    driven_m: float
    map: MapScores | None  # these two need a SLAM's estimates
    loop: LoopScores | None
    plan: PlanScores | None
    times: TimeScores
