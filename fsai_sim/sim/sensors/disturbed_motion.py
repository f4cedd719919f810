"""The wheels, the IMU and the odometry, in a race whose events drop, freeze or delay them."""

from functools import partial
from typing import Any

import numpy as np

from fsai_sim.inputs.readings import Imu, MotionReadings, Odometry, Wheels
from fsai_sim.sim.events.kinds import MOTION, disturbs
from fsai_sim.sim.events.timeline import Timeline
from fsai_sim.sim.sensors.delay import Delayed, Stamped
from fsai_sim.sim.sensors.motion import MotionSensors, integrate
from fsai_sim.sim.setup import RaceSetup, wheel_model_of
from fsai_sim.support.clock import Schedule, to_seconds
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.support.random_streams import random_stream


class DisturbedMotion(MotionSensors):
    """Each reading is the newest that has arrived, and the odometry is worked out from those."""

    def __init__(self, timeline: Timeline, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._links = {name: Delayed[Stamped](Schedule(1), timeline, name) for name in MOTION}

    def stamp_of(self, name: str) -> int:
        newest = self._links[name].newest
        return newest.tick if newest else 0

    def measure_row(self, rows: Floats, index: int) -> MotionReadings:
        before = self._memory.copy()
        tick, odometry, *measured = super().measure_row(rows, index)
        imu, wheels = (
            self._carry("imu", tick, measured[0]),
            self._carry("wheels", tick, measured[1]),
        )
        if [imu, wheels] != measured:
            odometry = self._reckon_again(before, odometry, imu, wheels)
        return MotionReadings(tick, self._carry("odometry", tick, odometry), imu, wheels)

    def _carry(self, name: str, tick: int, reading: Any) -> Any:
        link = self._links[name]
        link.pass_on(tick, Stamped(tick, reading))
        return link.newest.value if link.newest else reading

    def _reckon_again(self, before: Any, sound: Odometry, imu: Imu, wheels: Wheels) -> Odometry:
        errors, memory = self._errors, self._memory.view(np.recarray)[0]
        for name in ("x", "y", "yaw", "vx", "vy", "yaw_rate"):
            memory[name] = before[name][0]
        vx = errors.wheel_size * sum(wheels.rpm[2:]) / 2 / errors.rpm_per_mps
        elapsed = to_seconds(memory.tick - before["tick"][0])
        integrate(memory, vx, sound.vy, imu.yaw_rate * any(wheels.rpm), elapsed)
        _, x, y, yaw, vx, vy, yaw_rate, _ = self._memory.item()
        return Odometry(Pose(x, y, yaw), vx, vy, yaw_rate)


def motion_sensors_of(race: RaceSetup, timeline: Timeline) -> MotionSensors:
    """Any two have the same scale error and bias."""
    config, is_disturbed = race.config, disturbs(timeline.events, *MOTION)
    make: Any = partial(DisturbedMotion, timeline) if is_disturbed else MotionSensors
    sensors: MotionSensors = make(
        config.sensors.motion,
        race.actual_vehicle,
        random_stream(config.seed, "motion"),
        wheel_model_of(race),
        told=config.vehicle,
        true_side_slip=config.conditions.sensing.true_side_slip,
    )
    return sensors
