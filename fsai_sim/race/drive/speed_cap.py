"""Holds a command to a top speed, as pedals or as a speed to ask for."""

from fsai_sim.vehicle.ackermann import SPEED_GAIN_PER_S
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.parameters import Vehicle

_CAP_GAIN_PER_S = 3.0
_CRUISING_SHARE = 0.97  # of the cap: the real car is not quite the one that is described
_CHANGE_MPS, _LONGEST_HOLD_S = 0.02, 0.1


def capped(vehicle: Vehicle, command: Command, speed: float, max_speed: float) -> Command:
    """Also within the car's steering lock and the pedals' travel."""
    lock, room = vehicle.max_steer_rad, _CRUISING_SHARE * max_speed - speed
    most = command_for_acceleration(vehicle, 0.0, _CAP_GAIN_PER_S * room, speed)
    brake = min(max(command.brake, most.brake), 1.0)
    throttle = 0.0 if brake or speed >= max_speed else min(command.throttle, most.throttle)
    return Command(min(max(command.steering_angle, -lock), lock), max(throttle, 0.0), brake)


def speed_request(vehicle: Vehicle, command: Command, speed: float, max_speed: float) -> float:
    """What a car with its own speed loop must be asked for, to accelerate as the pedals would."""
    change = _acceleration(vehicle, command, speed) / SPEED_GAIN_PER_S
    return min(max(speed + change, 0.0), max_speed)


class LikelySpeed:
    """While the measured speed does not change, the pedals tell how fast the car may be by now."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self.speed = self._measured = self._time_s = 0.0

    def update(self, now_s: float, measured: float, pedals: Command) -> float:
        """`pedals` have been held since the last update."""
        vehicle, dt = self._vehicle, min(now_s - self._time_s, _LONGEST_HOLD_S)
        if abs(measured - self._measured) > _CHANGE_MPS:
            self._measured = measured
            # A reading that drops faster than any car stops is not believed at once.
            likely = self.speed - 2 * vehicle.brakes.deceleration_mps2 * dt
        else:
            likely = self.speed + _acceleration(vehicle, pedals, self.speed) * dt
        self.speed, self._time_s = max(likely, measured), now_s
        return self.speed


def _acceleration(vehicle: Vehicle, command: Command, speed: float) -> float:
    drive = vehicle.drive
    full_mps2 = drive.axle_torque_nm * drive.axle_count / (vehicle.mass_kg * vehicle.wheel_radius_m)
    pedal = command.throttle * full_mps2
    if command.brake > 0:
        pedal = -command.brake * vehicle.brakes.deceleration_mps2
    return pedal - command_for_acceleration(vehicle, 0.0, 0.0, speed).throttle * full_mps2
