"""What a track needs to know of a car, to stage it and to say whether it gets round."""

import math
from typing import NamedTuple, Protocol


class BodySize(Protocol):
    @property
    def nose_m(self) -> float: ...  # from the rear axle
    @property
    def tail_m(self) -> float: ...
    @property
    def width_m(self) -> float: ...


class CarSize(Protocol):
    """A `Vehicle` is one."""

    @property
    def body(self) -> BodySize: ...
    @property
    def wheelbase_m(self) -> float: ...
    @property
    def turning_radius_m(self) -> float: ...
    @property
    def cog_to_rear_m(self) -> float: ...


class _Body(NamedTuple):
    nose_m: float
    tail_m: float
    width_m: float


class _Car(NamedTuple):
    body: _Body
    wheelbase_m: float
    turning_radius_m: float
    cog_to_rear_m: float


# The ADS-DV's. They decide the cones of every generated track, so they must never change.
REFERENCE_CAR = _Car(
    _Body(2.815 - 0.564, 0.564, 1.43), 1.53, 1.53 / math.tan(math.radians(21)), 0.765
)
