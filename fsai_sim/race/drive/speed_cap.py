"""Holds a command to a top speed, as pedals or as a speed to ask for."""

from fsai_sim.vehicle.ackermann import SPEED_GAIN_PER_S
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.parameters import Vehicle

_CAP_GAIN_PER_S = 3.0
_CRUISING_SHARE = 0.97  # of the cap: the real car is not quite the one that is described


def capped(vehicle: Vehicle, command: Command, speed: float, max_speed: float) -> Command:
    """Also within the car's steering lock and the pedals' travel."""
    lock, room = vehicle.max_steer_rad, _CRUISING_SHARE * max_speed - speed
    most = command_for_acceleration(vehicle, 0.0, _CAP_GAIN_PER_S * room, speed)
    brake = min(max(command.brake, most.brake), 1.0)
    throttle = 0.0 if brake or speed >= max_speed else min(command.throttle, most.throttle)
    return Command(min(max(command.steering_angle, -lock), lock), max(throttle, 0.0), brake)


def speed_request(vehicle: Vehicle, command: Command, speed: float, max_speed: float) -> float:
    """What a car with its own speed loop must be asked for, to accelerate as the pedals would."""
    drive = vehicle.drive
    full_mps2 = drive.axle_torque_nm * drive.axle_count / (vehicle.mass_kg * vehicle.wheel_radius_m)
    pedal = command.throttle * full_mps2
    if command.brake > 0:
        pedal = -command.brake * vehicle.brakes.deceleration_mps2
    holding = command_for_acceleration(vehicle, 0.0, 0.0, speed).throttle * full_mps2
    return min(max(speed + (pedal - holding) / SPEED_GAIN_PER_S, 0.0), max_speed)
