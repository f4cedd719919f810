"""A team's classes that read the optional sensors."""

import zlib
from typing import ClassVar

import numpy as np

from drivers import Straight, UsesEverySensor
from fsai_sim.inputs.optional_readings import OptionalReadings
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS


def optional_readings(observation):
    return OptionalReadings(*(getattr(observation, name) for name in OptionalReadings._fields))


class UsesOptionalSensors(UsesEverySensor):
    """Any bit that one of them loses on its way shows in the telemetry."""

    needs = OPTIONAL_SENSORS

    def step(self, observation):
        checksum = 0
        for reading in optional_readings(observation):
            for part in reading or ():
                checksum = zlib.crc32(np.ascontiguousarray(part), checksum)
        command = super().step(observation)
        return command._replace(throttle=command.throttle * (1 - checksum % 100 / 1000))


class Watcher:
    """A detector that keeps what it is shown."""

    needs = OPTIONAL_SENSORS
    seen: ClassVar[list] = []

    def reset(self, briefing):
        self.seen.clear()

    def step(self, observation):
        self.seen.append(observation)
        return observation.cones


class NeedsRadar(Straight):
    needs = ("radar",)
