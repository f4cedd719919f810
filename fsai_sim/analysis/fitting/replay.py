"""A log's speed and steering, played through a vehicle's model.

The speed is set to the log's at every tick. For a fit, the log is cut into windows, which run side
by side as the cars of one fleet. Each has a lead-in, over which the measured yaw rate guides it to
the state that the car was in. A prediction is one window, and has no guide.
"""

import copy
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from fsai_sim.analysis.fitting.log import MOVING_MPS, PEDALS, Log, Series, smooth
from fsai_sim.analysis.fitting.responses import delayed, lagged, wheel_angles
from fsai_sim.analysis.fitting.windows import Inputs, Playing, play
from fsai_sim.support.clock import TICK_S, to_ticks
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.actuators import Limits, limits_of, torque_caps_of
from fsai_sim.vehicle.fleet import Fleet, actuate, plant_of
from fsai_sim.vehicle.model import model_of
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

_LEAD_IN, _WINDOW = to_ticks(1.5), to_ticks(3.5)
_ACCELERATION_NOISE_MPS2 = 0.15  # what smoothing leaves of the speed's noise
_SPEED_MEMORY_S = 1.0
# Near the limit a car is unstable without its driver, and the least error grows into a slide. So a
# fit draws the yaw rate to the log's, from none of the way at one friction to this at the other.
_PULL_PER_TICK, _PULLED_FRICTIONS = 0.2, (0.4, 0.6)
# With neither that guide nor the pedals, the speed is met closely, and a slide is caught.
_FREE_TRIES, _FREE_SLIDE = 4, 0.2
_PEDALS_EXPLAIN = 0.02  # the most RMS error in the speed, over its spread, of trusted pedals


class Prediction(NamedTuple):
    """At each tick of the log."""

    vx: Floats  # from the forces, drawn to the log's speed over about a second
    vy: Floats
    yaw_rate: Floats
    ax: Floats
    ay: Floats


class Replay:
    def __init__(self, log: Log, vehicle: Vehicle, is_guided: bool = False) -> None:
        """Unless it is guided, it never reads the log's yaw rate."""
        self.ticks = log.ticks
        self._smoothing_s = _smoothing_for(log.channels["vx"])
        self.speed = log.smoothed("vx", self._smoothing_s)
        self._speed_before = delayed(self.speed, TICK_S)
        self._steer = log.channels["steer"].at(self.ticks)
        self._pedals = _pedal_commands(log)
        count = len(self.ticks)
        self._lead_in, self._window = (_LEAD_IN, _WINDOW) if is_guided else (0, count)
        starts = np.arange(0, count, self._window) - self._lead_in
        steps = np.arange(self._lead_in + self._window)
        self._tick_of = np.clip(steps[:, None] + starts, 0, count - 1)
        if is_guided:
            self._yaw_rate = log.channels["yaw_rate"].at(self.ticks)
            self._pull = np.interp(
                log.friction_used(vehicle), _PULLED_FRICTIONS, (0, _PULL_PER_TICK)
            )
        else:
            most = 0.7 * vehicle.grip_mps2 / np.maximum(np.abs(self.speed), MOVING_MPS)
            kinematic = log.kinematic_yaw_rate(vehicle.wheelbase_m, self.ticks)
            self._yaw_rate, self._pull = np.clip(kinematic, -most, most), np.zeros(count)
        fleet = Fleet(vehicle, len(starts))
        for car, tick in enumerate(self._tick_of[0]):
            fleet.place(car, Pose(0.0, 0.0, 0.0), self.speed[tick])
        fleet.state[rows.YAW_RATE] = self._yaw_rate[self._tick_of[0]]
        self._plant = fleet.plant._replace(axle_queue=np.zeros((0, len(starts))))
        self._play: Callable[..., None] | None = None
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
        if by_pedals:
            per_mps2, pedals = (0.0, 0.0), self._from_pedals(vehicle, limits, delays)
        else:
            per_mps2 = (
                vehicle.mass_kg * vehicle.wheel_radius_m / vehicle.drive.axle_count,
                1 / vehicle.brakes.deceleration_mps2,
            )
            pedals = self._from_speed(vehicle, *per_mps2)
        inputs = Inputs(self._speed_before, self.speed, angles, *pedals, self._yaw_rate, self._pull)
        state = self._plant.state.copy()
        plant = self._plant._replace(model=model_of(vehicle), limits=limits, state=state)
        motion = np.empty((len(Prediction._fields), self._window * state.shape[1]))
        is_free = not (by_pedals or self._lead_in)
        how = Playing(
            self._lead_in,
            _FREE_TRIES if is_free else 1,
            *per_mps2,
            float(vehicle.cog_to_rear_m),
            float(np.abs(self.speed).max()),
            _FREE_SLIDE if is_free else math.inf,
        )
        arguments = plant, inputs, self._tick_of, how, motion
        self._play = self._play or compiled_for(play, *arguments)
        self._play(*arguments)
        after, vy, yaw_rate, ax, ay = motion[:, : len(self.ticks)]
        missed = (self.speed - after) / TICK_S
        behind = _SPEED_MEMORY_S * lagged(missed, math.exp(-TICK_S / _SPEED_MEMORY_S))
        return Prediction(self.speed - behind, vy, yaw_rate, ax, ay)

    def smoothed_again(self) -> "Replay":
        other = copy.copy(self)
        other.speed = smooth(self.speed, self._smoothing_s)
        other._speed_before = delayed(other.speed, TICK_S)
        return other

    def _from_speed(self, vehicle: Vehicle, torque: float, brake: float) -> tuple[Floats, Floats]:
        """The pedals of a car that goes straight. `torque` and `brake` each give 1 m/s²."""
        speed, mass = self.speed, vehicle.mass_kg
        forwards = np.where(speed < -0.1, -1.0, 1.0)
        rolling = vehicle.rolling_resistance
        air = (vehicle.drag_kg_per_m + rolling * vehicle.downforce_kg_per_m) * speed**2 / mass
        push = forwards * (speed - self._speed_before) / TICK_S + air + rolling * GRAVITY
        return forwards * np.maximum(push, 0) * torque, np.maximum(-push, 0) * brake

    def _from_pedals(
        self, vehicle: Vehicle, limits: Limits, delays: Mapping[str, float]
    ) -> tuple[Floats, Floats]:
        caps = torque_caps_of(vehicle)
        plant = self._requests._replace(limits=limits, torque_caps=caps, commands=self._pedals)
        plant.state[plant.model.speed_row] = self._speed_before
        actuate(plant)
        drive_delay = delays.get("drive.delay_s", vehicle.drive.delay_s)
        brake_delay = delays.get("brakes.delay_s", vehicle.brakes.delay_s)
        return (
            lagged(delayed(plant.state[rows.AXLE_TORQUE], drive_delay), limits.drive_lag),
            lagged(delayed(plant.state[rows.BRAKE], brake_delay), limits.brake_lag),
        )


def run_freely(log: Log, vehicle: Vehicle) -> Prediction:
    """From the speed and steering, and from the pedals too if they explain the speed.

    Only they tell what a tyre at its limit was asked for.
    """
    replay = Replay(log, vehicle)
    if log.has_pedals:
        found = replay.run(vehicle, by_pedals=True)
        if np.sqrt(np.mean((found.vx - replay.speed) ** 2)) < _PEDALS_EXPLAIN * replay.speed.std():
            return found
    return replay.run(vehicle)


def predict(log: Log, vehicle: Vehicle) -> dict[str, Floats]:
    """For each row of the log."""
    found = run_freely(log, vehicle)._asdict()
    return {name: np.interp(log.t, log.ticks, found[name]) for name in ("yaw_rate", "vy", "ay")}


def _smoothing_for(speed: Series) -> float:
    """As little as its noise allows, since its slope sets the load on each axle."""
    period = (speed.t[-1] - speed.t[0]) / len(speed.t)
    bends = np.diff(speed.values, 2)[np.abs(speed.values[1:-1]) > MOVING_MPS]
    noise = 1.48 * np.median(np.abs(bends)) / math.sqrt(6) if len(bends) else 0.0
    width = (noise**2 * period / (4 * math.sqrt(math.pi) * _ACCELERATION_NOISE_MPS2**2)) ** (1 / 3)
    return float(max(width, period / 4))


def _pedal_commands(log: Log) -> Floats:
    commands = np.zeros((3, len(log.ticks)))
    for row, name in enumerate(PEDALS, 1):
        if name in log.channels:
            commands[row] = log.channels[name].at(log.ticks)
    # The model's brake cuts the drive, and a real brake sensor never reads quite zero.
    commands[2, commands[2] < commands[1]] = 0.0
    return commands
