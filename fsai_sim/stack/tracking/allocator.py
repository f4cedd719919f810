"""Shares any driver's pedals out among a car's wheel motors.

Each wheel pushes or brakes in proportion to its load, so that all reach their limit together and
the car steers neutrally. A moment between the sides then holds the yaw rate to what the steering
asks, and a wheel that spins or locks gets less. It reads the IMU, the wheels and the told car.
"""

import math

import numpy as np
from msgspec.structs import replace

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import Imu
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.actuators import limits_of, torque_caps_of
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle
from fsai_sim.vehicle.tyres import slip_for
from fsai_sim.vehicle.wheel_drive import FADING_MPS

_RIGHT = np.array([-1.0, 1.0, -1.0, 1.0])
_FRONT = np.array([1.0, 1.0, 0.0, 0.0])
_YAW_GAIN = 0.4  # of the yaw rate's error, removed in the time that the motors take to answer
_FORGET_S = 1.0  # an error that lasts is the steering sensor's, or the driver's to correct
_MOST_VECTORING = 0.3  # of a wheel's grip
_PAST_PEAK = 1.3  # the slip that is allowed, over that of the tyre's peak
_CUT_PER_SLIP, _MOST_CUT, _RECOVERY_PER_S = 2.0, 0.4, 2.0  # the last two are shares
_LEAST_FORCE = 0.25  # of a wheel's grip, however it seems to slip
_SPEED_TRUST_PER_S, _WILD_MPS = 6.0, 0.5
_LEAST_LOAD = 0.02  # of the car's weight


def as_allocated(vehicle: Vehicle) -> Vehicle:
    """The car to plan for: with an allocator for all four wheels, as if no load moved."""
    if not (vehicle.drive.allocator and vehicle.drive.axles == "all"):
        return vehicle
    brakes = replace(vehicle.brakes, front_share=vehicle.cog_to_rear_m / vehicle.wheelbase_m)
    return replace(vehicle, cog_height_m=0.0, brakes=brakes)


class TorqueAllocator:
    def __init__(self, briefing: Briefing) -> None:
        car = self._car = briefing.vehicle
        self._period_s, self._limits = briefing.period_s, limits_of(car)
        self._caps = torque_caps_of(car).tolist()
        self._driven = np.repeat([self._limits.front_driven, self._limits.rear_driven], 2)
        self._braked = _by_axle(car.brakes.front_share)
        peaks = [slip_for(tyre, 0.995) for tyre in car.axle_tyres]
        self._most_slip = np.repeat(peaks, 2) * _PAST_PEAK / car.wheels.slip_stiffness_ratio
        self._yaw_rate_per_s = _YAW_GAIN / (self._period_s + car.drive.delay_s + car.drive.lag_s)
        self._forces, self._most_forces = np.zeros(4), np.full(4, math.inf)  # in N at the rims
        self._speed: float | None = None
        self._imu: Imu | None = None
        self._rpm: tuple[float, ...] = ()
        self._lasting_error = 0.0

    def allocate(
        self, observation: Observation, command: Command, learned: Vehicle | None = None
    ) -> Command:
        """Once a period. `learned` has better tyres and steering than the told car, if known."""
        car, known = self._car, learned or self._car
        sensed = observation.wheels.steering_angle
        steer = known.steering.gain * sensed + math.radians(known.steering.offset_deg)
        rims = np.array(observation.wheels.rpm) / car.rpm_per_mps
        # A sensor that repeats itself may be frozen, and a wrong speed would release the brakes.
        is_stale = observation.imu == self._imu or observation.wheels.rpm == self._rpm
        self._imu, self._rpm = observation.imu, observation.wheels.rpm
        self._speed = None if is_stale else self._speed
        speed, slips = self._follow_wheels(observation, rims, steer)
        is_braking = command.brake > 0
        is_idle = command.throttle < 0 or (speed < FADING_MPS and command.throttle == 0)
        if command.wheel_torques_nm or is_stale or is_idle:
            self._forces, self._most_forces = np.zeros(4), np.full(4, math.inf)
            return command
        loads = self._loads(observation, speed)
        grips = loads * known.grip_mps2 / GRAVITY
        motors = self._motor_forces(rims)
        if is_braking:
            push = -min(command.brake, 1.0) * car.brakes.deceleration_mps2 * car.mass_kg
            usual = push * self._braked
        else:
            usual = self._throttle_forces(command.throttle, rims, motors)
        shares = loads * self._driven / (loads @ self._driven)
        forces = usual * (1 - self._driven) + shares * (usual @ self._driven)
        if speed >= FADING_MPS:
            moment = self._yaw_moment(observation.imu.yaw_rate, speed, steer, grips.sum())
            forces += self._turning(moment, shares, grips)
        self._forces = forces = self._within_grip(forces, slips, grips)
        brake = 0.0
        if is_braking:  # the brakes give the whole force, and the motors move it between wheels
            total = min(forces.sum(), 0.0)
            brake = max(-total / (car.brakes.deceleration_mps2 * car.mass_kg), 1e-6)
            forces = (forces - total * self._braked) * self._driven
            forces -= shares * forces.sum()
            forces /= max(np.max(np.abs(forces) / np.maximum(motors, 1e-9)), 1.0)
        else:
            forces = _spread_excess(forces, np.minimum(motors, self._most_forces))
        return Command(command.steering_angle, 0.0, float(brake), forces * car.wheel_radius_m)

    def _follow_wheels(
        self, observation: Observation, rims: Floats, steer: float
    ) -> tuple[float, Floats]:
        """The car's speed, from the accelerometer and the wheels, and then each wheel's slip."""
        car, (ax, _, yaw_rate) = self._car, observation.imu
        across = _RIGHT * (car.wheel_track_m / 2 * yaw_rate)
        ahead = rims * (1 + _FRONT * (math.cos(steer) - 1)) - across
        ordered = np.sort(ahead).tolist()
        seen = ordered[0] if ax > 1 else ordered[3] if ax < -1 else (ordered[1] + ordered[2]) / 2
        speed = seen if self._speed is None else self._speed + ax * self._period_s
        trust = min(_SPEED_TRUST_PER_S * self._period_s, 1.0)
        speed = self._speed = speed + trust * min(max(seen - speed, -_WILD_MPS), _WILD_MPS)
        return speed, (ahead - speed) / max(speed, FADING_MPS)

    def _loads(self, observation: Observation, speed: float) -> Floats:
        car, (ax, ay, _) = self._car, observation.imu
        weight, front = car.mass_kg * GRAVITY, car.cog_to_rear_m / car.wheelbase_m
        aero = front if car.aero_front_share is None else car.aero_front_share
        tipping = car.mass_kg * car.cog_height_m
        loads = weight * _by_axle(front) + car.downforce_kg_per_m * speed**2 * _by_axle(aero)
        loads += (0.5 - _FRONT) * (tipping * ax / car.wheelbase_m)
        rolled = 2 * _by_axle(car.wheels.roll_front_share) * _RIGHT
        return np.maximum(loads + rolled * (tipping * ay / car.wheel_track_m), _LEAST_LOAD * weight)

    def _motor_forces(self, rims: Floats) -> Floats:
        torques = np.full(4, self._limits.axle_torque)
        for above, cap in self._caps:
            torques[(rims > above * self._car.wheel_radius_m) & (torques > cap)] = cap
        return torques * self._driven / (2 * self._car.wheel_radius_m)

    def _throttle_forces(self, throttle: float, rims: Floats, motors: Floats) -> Floats:
        limits = self._limits
        asked = min(max(throttle, 0.0), 1.0) * limits.axle_torque / (2 * limits.wheel_radius)
        return np.minimum(motors, min(asked, limits.axle_power / max(2 * rims.mean(), 1e-6)))

    def _yaw_moment(self, yaw_rate: float, speed: float, steer: float, grip_n: float) -> float:
        car = self._car
        most = 1.1 * grip_n / (car.mass_kg * speed)
        error = min(max(speed * math.tan(steer) / car.wheelbase_m, -most), most) - yaw_rate
        self._lasting_error += (error - self._lasting_error) * min(self._period_s / _FORGET_S, 1)
        return car.yaw_inertia_kgm2 * self._yaw_rate_per_s * (error - self._lasting_error)

    def _turning(self, moment: float, shares: Floats, grips: Floats) -> Floats:
        """Forces that add up to none, with each side's shared between its wheels by their load."""
        sides = np.tile(shares[:2] + shares[2:], 2)
        most = _MOST_VECTORING * (grips @ self._driven) / 2
        return _RIGHT * shares / sides * min(max(moment / self._car.wheel_track_m, -most), most)

    def _within_grip(self, forces: Floats, slips: Floats, grips: Floats) -> Floats:
        excess = slips * np.sign(self._forces) - self._most_slip
        eased = np.abs(self._forces) * (1 - np.minimum(_CUT_PER_SLIP * excess, _MOST_CUT))
        recovered = self._most_forces + _RECOVERY_PER_S * self._period_s * grips
        most = self._most_forces = np.maximum(
            np.where(excess > 0, eased, recovered), _LEAST_FORCE * grips
        )
        return np.clip(forces, -most, most)


def _by_axle(front_share: float) -> Floats:
    return np.array([front_share, front_share, 1 - front_share, 1 - front_share]) / 2


def _spread_excess(forces: Floats, most: Floats) -> Floats:
    """What a wheel cannot take goes to the other wheel of its side, as far as that one can."""
    kept = np.clip(forces, -most, most)
    return np.clip(kept + np.roll(forces - kept, 2), -most, most)
