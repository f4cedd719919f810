"""The car driven as on its bus: a torque and a speed limit for each motor, a brake for each axle.

A torque is a magnitude. Below its speed limit a motor drives, and above it brakes.
"""

from collections.abc import Sequence
from typing import NamedTuple

from fsai_sim.sim.car.stands import Stands
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.fleet import Plant, actuate, move_on
from fsai_sim.vehicle.parameters import Vehicle

_SPEED_LOOP_NM_PER_RPM = 4.0  # not specified; stiff on the ground, and still stable on stands


class AxleRequest(NamedTuple):
    torque_nm: float = 0.0
    limit_rpm: float = 0.0  # of the axle
    brake: float = 0.0  # 0..1


class AxleDrive:
    def __init__(self, vehicle: Vehicle, plant: Plant, stands: Stands | None = None) -> None:
        self.steering_angle = 0.0
        self.requests = AxleRequest(), AxleRequest()  # front, rear
        driven = plant.limits.front_driven, plant.limits.rear_driven
        self.most_torques_nm = [vehicle.drive.axle_torque_nm * each for each in driven]
        self._plant = plant
        self._actuate = compiled_for(actuate, plant)
        self._move_on = stands.move_on if stands else compiled_for(move_on, plant)

    @property
    def _column(self) -> Floats:
        return self._plant.state[:, 0]

    @property
    def as_command(self) -> Command:
        torque, _, brake = map(max, *self.requests)
        return Command(self.steering_angle, torque / max(*self.most_torques_nm, 1e-9), brake)

    @property
    def torques_nm(self) -> list[float]:
        """As applied, and below zero while a motor brakes."""
        return list(self._column[[rows.FRONT_TORQUE, rows.REAR_TORQUE]])

    @property
    def brakes(self) -> list[float]:
        return list(self._column[[rows.FRONT_BRAKE, rows.REAR_BRAKE]])

    def step(self, wheel_rpm: Sequence[float], neutral: bool) -> None:
        """One tick of the plant."""
        plant, column = self._plant, self._column
        plant.commands[:, 0] = self.steering_angle, 1.0, 0.0
        self._actuate(plant)  # full throttle leaves the caps in the torques' rows
        for axle, (torque, limit_rpm, brake) in enumerate(self.requests):
            torque = 0.0 if neutral else min(torque, self.most_torques_nm[axle])
            rpm = (wheel_rpm[2 * axle] + wheel_rpm[2 * axle + 1]) / 2
            wanted = min(max(_SPEED_LOOP_NM_PER_RPM * (limit_rpm - rpm), -torque), torque)
            column[rows.FRONT_TORQUE + axle] = min(wanted, column[rows.FRONT_TORQUE + axle])
            column[rows.FRONT_BRAKE + axle] = min(brake, 1.0)
        column[rows.THROTTLE] = max(self.torques_nm, key=abs) / max(*self.most_torques_nm, 1e-9)
        column[rows.BRAKE] = max(self.brakes)
        self._move_on(plant)
