"""What a controller asks of the car."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

WHEELS = "front left", "front right", "rear left", "rear right"


class _Pedals(NamedTuple):
    steering_angle: float = 0.0  # rad, positive left
    throttle: float = 0.0  # 0..1 of the most torque
    brake: float = 0.0  # 0..1


class Command(_Pedals):
    """It unpacks to the steering angle, throttle and brake, with or without wheel torques."""

    wheel_torques_nm: tuple[float, ...] = ()  # for each of `WHEELS`, in place of the throttle

    def __new__(
        cls,
        steering_angle: float = 0.0,
        throttle: float = 0.0,
        brake: float = 0.0,
        wheel_torques_nm: Iterable[float] | None = None,
    ) -> "Command":
        command = tuple.__new__(cls, (steering_angle, throttle, brake))
        if wheel_torques_nm is not None and (torques := tuple(map(float, wheel_torques_nm))):
            if len(torques) != len(WHEELS):
                raise ValueError(f"wheel_torques_nm: expected 4 torques, not {len(torques)}")
            if throttle:
                raise ValueError("a Command has a throttle or wheel_torques_nm, not both")
            vars(command)["wheel_torques_nm"] = torques
        return command

    def is_finite(self) -> bool:
        return all(map(math.isfinite, self + self.wheel_torques_nm))

    def numbers(self) -> dict[str, float]:
        torques = enumerate(self.wheel_torques_nm)
        return self._asdict() | {f"wheel_torques_nm[{i}]": torque for i, torque in torques}

    def _replace(self, **changes: Any) -> "Command":
        kept: dict[str, Any] = self._asdict() | vars(self)
        return Command(**kept | changes)

    __replace__ = _replace

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Command cannot be changed: make another, with this {name}")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple):
            return NotImplemented
        torques = getattr(other, "wheel_torques_nm", ())
        return tuple.__eq__(self, other) and self.wheel_torques_nm == torques

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __repr__(self) -> str:
        torques = f", wheel_torques_nm={self.wheel_torques_nm}" if self.wheel_torques_nm else ""
        return f"{super().__repr__()[:-1]}{torques})"


def why_not_by_wheel(vehicle: Vehicle, command: Command) -> str | None:
    """Why that car cannot take the wheel torques that a command has."""
    drive = vehicle.drive
    if not drive.wheel_motors:
        return "wheel torques need a car with vehicle.drive.wheel_motors"
    for wheel, torque in zip(WHEELS, command.wheel_torques_nm, strict=True):
        if torque and drive.axles != "all" and not wheel.startswith(drive.axles):
            return f"the {wheel} wheel has no motor, so its torque must be 0, not {torque:g}"
    return None


def as_pedals(vehicle: Vehicle, command: Command) -> Command:
    """The throttle or brake that would push the car as the command's wheel torques ask."""
    if not command.wheel_torques_nm:
        return command
    torque, drive = sum(command.wheel_torques_nm), vehicle.drive
    if torque > 0 and command.brake <= 0:
        full = drive.axle_count * drive.axle_torque_nm
        return Command(command.steering_angle, torque / max(full, torque), 0.0)
    full = vehicle.brakes.deceleration_mps2 * vehicle.mass_kg * vehicle.wheel_radius_m
    brake = max(command.brake, 0.0) + max(-torque, 0.0) / full
    return Command(command.steering_angle, 0.0, min(brake, 1.0))


def command_for_acceleration(
    vehicle: Vehicle, steering_angle: float, acceleration: float, speed: float
) -> Command:
    """The throttle or brake that gives `acceleration` (m/s²) on the flat, as far as they reach."""
    losses = (
        vehicle.rolling_resistance * GRAVITY + vehicle.drag_kg_per_m * speed**2 / vehicle.mass_kg
    )
    needed = acceleration + (losses if speed > 0 or acceleration > 0 else 0.0)
    if needed <= 0:
        return Command(steering_angle, 0.0, min(-needed / vehicle.brakes.deceleration_mps2, 1.0))
    torque = needed * vehicle.mass_kg * vehicle.wheel_radius_m / vehicle.drive.axle_count
    return Command(steering_angle, torque / max(vehicle.drive.axle_torque_nm, torque), 0.0)


def braking_to_stop(vehicle: Vehicle, steering_angle: float, speed: float) -> float:
    """The brake, from 0 to 1, that stops the car soon without spinning it in a corner."""
    cornering = speed**2 * abs(math.tan(steering_angle)) / vehicle.wheelbase_m
    spare = max(0.85 - cornering / vehicle.grip_mps2, 0.3)
    return min(spare * vehicle.grip_mps2 / vehicle.brakes.deceleration_mps2, 1.0)
