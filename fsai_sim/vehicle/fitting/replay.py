"""A log's speed and steering, played through a vehicle's model.

The log is cut into windows, which run side by side as the cars of one fleet. Each has a lead-in,
over which it forgets how it began. The speed is set to the log's at every tick.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fsai_sim.support.clock import TICK_S, to_ticks
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.actuators import Limits, limits_of, torque_caps_of
from fsai_sim.vehicle.fitting.log import MOVING_MPS, Log, Series, smooth
from fsai_sim.vehicle.fitting.responses import delayed, lagged, wheel_angles
from fsai_sim.vehicle.fleet import Fleet, actuate, move_on, plant_of
from fsai_sim.vehicle.model import model_of
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

_LEAD_IN, _WINDOW = to_ticks(1.5), to_ticks(3.5)
_ACCELERATION_NOISE_MPS2 = 0.15  # what smoothing leaves of the speed's noise
_SPEED_MEMORY_S = 1.0
_SHORTFALLS_MPS2 = -1.0, 2.0  # more is a tyre at its limit, which more pedal would not help
_SET_ROWS = np.array([rows.VX, rows.STEER, *range(rows.FRONT_TORQUE, rows.REAR_BRAKE + 1)])


class Prediction(NamedTuple):
    """At each tick of the log."""

    vx: Floats  # from the forces, drawn to the log's speed over about a second
    vy: Floats
    yaw_rate: Floats
    ax: Floats
    ay: Floats


class Replay:
    def __init__(self, log: Log, vehicle: Vehicle, yaw_rates: Floats | None = None) -> None:
        """The windows start at `yaw_rates`, or else at what the steering suggests."""
        self.ticks = log.ticks
        self.speed = _smooth_speed(log.channels["vx"], self.ticks)
        self._steer = log.channels["steer"].at(self.ticks)
        self._pedals = _pedal_commands(log)
        self._shortfall = np.zeros_like(self.speed)
        starts = np.arange(0, len(self.ticks), _WINDOW) - _LEAD_IN
        steps = np.arange(_LEAD_IN + _WINDOW)
        self._tick_of = np.clip(steps[:, None] + starts, 0, len(self.ticks) - 1)
        if yaw_rates is None:
            most = 0.7 * vehicle.grip_mps2 / np.maximum(np.abs(self.speed), MOVING_MPS)
            kinematic = log.kinematic_yaw_rate(vehicle.wheelbase_m, self.ticks)
            yaw_rates = np.clip(kinematic, -most, most)
        fleet = Fleet(vehicle, len(starts))
        for car, tick in enumerate(self._tick_of[0]):
            fleet.place(car, Pose(0.0, 0.0, 0.0), self.speed[tick])
        fleet.state[rows.YAW_RATE] = yaw_rates[self._tick_of[0]]
        self._plant = fleet.plant._replace(axle_queue=np.zeros((0, len(starts))))
        self._move_on = compiled_for(move_on, self._plant)
        self._requests = plant_of(vehicle, len(self.ticks))  # a column for each tick

    def run(
        self, vehicle: Vehicle, by_pedals: bool = False, delays: Mapping[str, float] | None = None
    ) -> Prediction:
        """The drive and brakes follow the log's pedals, or else give its change of speed.

        `delays`, by their keys, replace the vehicle's own, which are whole ticks.
        """
        limits, delays = limits_of(vehicle), delays or {}
        angles = np.empty_like(self._steer)
        steer_delay = delays.get("steering.delay_s", vehicle.steering.delay_s)
        wheel_angles(limits, delayed(self._steer, steer_delay), angles)
        torque, brake = (
            self._from_pedals(vehicle, limits, delays) if by_pedals else self._from_speed(vehicle)
        )
        before = delayed(self.speed, TICK_S)
        front, rear = torque * limits.front_driven, torque * limits.rear_driven
        inputs = np.stack([before, angles, front, rear, brake, brake])
        inputs = np.take(inputs, self._tick_of, axis=1).swapaxes(0, 1)

        state = self._plant.state.copy()
        plant = self._plant._replace(model=model_of(vehicle), limits=limits, state=state)
        motion = state[rows.VX : rows.AY + 1]
        record = np.empty((len(inputs), *motion.shape))
        for step, given in enumerate(inputs):
            state[_SET_ROWS] = given
            self._move_on(plant)
            record[step] = motion
        joined = record[_LEAD_IN:].transpose(1, 2, 0).reshape(len(motion), -1)
        after, vy, yaw_rate, ax, ay = joined[:, : len(self.ticks)]
        self._missed = (self.speed - after) / TICK_S
        behind = _SPEED_MEMORY_S * lagged(self._missed, math.exp(-TICK_S / _SPEED_MEMORY_S))
        return Prediction(self.speed - behind, vy, yaw_rate, ax, ay)

    def balance(self, vehicle: Vehicle) -> None:
        """Learn the drag of cornering, which the drive had to overcome as well."""
        self.run(vehicle)
        self._shortfall = np.clip(self._shortfall + smooth(self._missed, 0.05), *_SHORTFALLS_MPS2)

    def _from_speed(self, vehicle: Vehicle) -> tuple[Floats, Floats]:
        speed, mass = self.speed, vehicle.mass_kg
        forwards = np.where(speed < -0.1, -1.0, 1.0)
        rolling = vehicle.rolling_resistance
        air = (vehicle.drag_kg_per_m + rolling * vehicle.downforce_kg_per_m) * speed**2 / mass
        change = np.diff(speed, prepend=speed[0]) / TICK_S + self._shortfall
        push = forwards * change + air + rolling * GRAVITY
        torque = np.maximum(push, 0) * (mass * vehicle.wheel_radius_m / vehicle.drive.axle_count)
        return forwards * torque, np.maximum(-push, 0) / vehicle.brakes.deceleration_mps2

    def _from_pedals(
        self, vehicle: Vehicle, limits: Limits, delays: Mapping[str, float]
    ) -> tuple[Floats, Floats]:
        caps = torque_caps_of(vehicle)
        plant = self._requests._replace(limits=limits, torque_caps=caps, commands=self._pedals)
        plant.state[plant.model.speed_row] = delayed(self.speed, TICK_S)
        actuate(plant)
        drive_delay = delays.get("drive.delay_s", vehicle.drive.delay_s)
        brake_delay = delays.get("brakes.delay_s", vehicle.brakes.delay_s)
        return (
            lagged(delayed(plant.state[rows.AXLE_TORQUE], drive_delay), limits.drive_lag),
            lagged(delayed(plant.state[rows.BRAKE], brake_delay), limits.brake_lag),
        )


def predict(log: Log, vehicle: Vehicle) -> dict[str, Floats]:
    """For each row of the log, from its speed and steering alone."""
    replay = Replay(log, vehicle)
    replay.balance(vehicle)
    found = replay.run(vehicle)._asdict()
    return {name: np.interp(log.t, replay.ticks, found[name]) for name in ("yaw_rate", "vy", "ay")}


def _smooth_speed(speed: Series, ticks: Floats) -> Floats:
    """As little as its noise allows, since its slope sets the load on each axle."""
    period = (speed.t[-1] - speed.t[0]) / len(speed.t)
    bends = np.diff(speed.values, 2)[np.abs(speed.values[1:-1]) > MOVING_MPS]
    noise = 1.48 * np.median(np.abs(bends)) / math.sqrt(6) if len(bends) else 0.0
    width = (noise**2 * period / (4 * math.sqrt(math.pi) * _ACCELERATION_NOISE_MPS2**2)) ** (1 / 3)
    return smooth(speed.at(ticks), max(width, period / 4))


def _pedal_commands(log: Log) -> Floats:
    commands = np.zeros((3, len(log.ticks)))
    for row, name in enumerate(("throttle", "brake"), 1):
        if name in log.channels:
            commands[row] = log.channels[name].at(log.ticks)
    # The model's brake cuts the drive, and a real brake sensor never reads quite zero.
    commands[2, commands[2] < commands[1]] = 0.0
    return commands
