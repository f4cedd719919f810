"""The car on stands: it stays put, and each axle spins against its own inertia."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.fleet import Plant
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.rows import FRONT_BRAKE, FRONT_TORQUE, ROWS

_AXLE_INERTIA_KGM2 = 3.0  # estimates, for two wheels, a belt and a motor
_AXLE_FRICTION_NM = 4.0


class WheelModel(Protocol):
    """The part of a `VehicleModel` that says how fast the wheels turn."""

    @property
    def extra_rows(self) -> int: ...

    def wheel_speeds(
        self, vx: float, vy: float, yaw_rate: float, steer: float, extra: Sequence[float] | Floats
    ) -> tuple[float, float, float, float]: ...


class Stands(NamedTuple):
    wheel_radius: float
    brake_torques: tuple[float, float]
    extra_rows: int = 2  # the front and the rear axle's speed, in rad/s

    def lift(self, plant: Plant) -> Plant:
        """The plant of one car, with these rows in place of its model's."""
        return plant._replace(state=np.vstack([plant.state[:ROWS], np.zeros((self.extra_rows, 1))]))

    def move_on(self, plant: Plant) -> None:
        """The second half of a tick. The first capped the torques only by the speed over ground."""
        column = plant.state[:, 0]
        for axle, brake_torque in enumerate(self.brake_torques):
            spin = column[ROWS + axle]
            caps = (cap for above, cap in plant.torque_caps if spin > above)
            drive = min(
                column[FRONT_TORQUE + axle], plant.limits.axle_power / max(spin, 1e-6), *caps
            )
            column[FRONT_TORQUE + axle] = drive
            torque = drive - column[FRONT_BRAKE + axle] * brake_torque - _AXLE_FRICTION_NM
            column[ROWS + axle] = max(spin + TICK_S * torque / _AXLE_INERTIA_KGM2, 0.0)
        plant.tick[0] += 1

    @inline
    def wheel_speeds(
        self, vx: float, vy: float, yaw_rate: float, steer: float, extra: Sequence[float] | Floats
    ) -> tuple[float, float, float, float]:
        front, rear = extra[0] * self.wheel_radius, extra[1] * self.wheel_radius
        return front, front, rear, rear


def stands_for(vehicle: Vehicle) -> Stands:
    radius, brakes = float(vehicle.wheel_radius_m), vehicle.brakes
    torque = brakes.deceleration_mps2 * vehicle.mass_kg * radius
    return Stands(radius, (torque * brakes.front_share, torque * (1 - brakes.front_share)))
