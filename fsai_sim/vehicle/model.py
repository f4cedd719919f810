"""The vehicle-model interface: all that the plant, the sensors and the MPC ask of the dynamics.

A model is a named tuple of its parameters with these methods, each marked
`support.compiling.inline`. Kernels call them as Python does, and are compiled once for each model.
A model's state is the rows of `rows.py`, followed by `extra_rows` of its own.
"""

from collections.abc import Sequence
from typing import Protocol

from fsai_sim.support.compiling import callable_in_kernels
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.actuators import Limits
from fsai_sim.vehicle.chassis import Motion
from fsai_sim.vehicle.four_wheel_model import four_wheel_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.single_track_model import single_track_of


class VehicleModel(Protocol):
    @property
    def extra_rows(self) -> int: ...

    @property
    def speed_row(self) -> int:
        """The row with the driven wheels' speed in m/s, which caps the motors."""

    @callable_in_kernels
    def move_cars(self, limits: Limits, state: Floats) -> None:
        """Advance every column by one tick, under the steering, torque and brake in its rows."""

    @callable_in_kernels
    def start_rolling(self, state: Floats, i: int) -> None:
        """Fill the extra rows of a car that has just been placed, going straight at its speed."""

    @callable_in_kernels
    def wheel_speeds(
        self, vx: float, vy: float, yaw_rate: float, steer: float, extra: Sequence[float] | Floats
    ) -> tuple[float, float, float, float]:
        """In m/s: front left, front right, rear left, rear right. `extra` is the car's own rows."""

    @callable_in_kernels
    def predict_motion(
        self, limits: Limits, now: Motion, steer: float, push: float, grip: float, dt: float
    ) -> Motion:
        """One cheap step of up to about two ticks, with the extra rows taken as settled.

        `push` is the pedals' force as an acceleration, and `grip` scales the tyres' friction.
        """

    @callable_in_kernels
    def lateral_acceleration(
        self, limits: Limits, now: Motion, steer: float, push: float, grip: float
    ) -> float:
        """What an accelerometer at the centre of gravity would read, for the same inputs."""


def model_of(vehicle: Vehicle) -> VehicleModel:
    """Import every model here: that puts its source in the cache key of the kernels that use it."""
    return four_wheel_of(vehicle) if vehicle.model == "four_wheel" else single_track_of(vehicle)


def planning_model_of(vehicle: Vehicle) -> VehicleModel:
    """One with no rows of its own, whichever model simulates the car."""
    return single_track_of(vehicle)
