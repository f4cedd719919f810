"""Controllers that misbehave, each in one way."""

import math
import os
import time
from dataclasses import replace

from fsai_sim.controllers import Command
from fsai_sim.controllers.lookahead import LookaheadController


class Parked:
    def reset(self, briefing):
        self.briefing = briefing

    def step(self, observation):
        self.observation = observation
        return Command(brake=1.0)


class Straight(Parked):
    def step(self, observation):
        return Command(throttle=0.4)


class FlatOut(Parked):
    def step(self, observation):
        return Command(brake=1.0) if observation.chequered_flag else Command(throttle=1.0)


class Forgetful(Parked):
    def step(self, observation):
        return None


class NeverStops(LookaheadController):
    def step(self, observation):
        return super().step(replace(observation, chequered_flag=False))


class Stutters(LookaheadController):
    def step(self, observation):
        command = super().step(observation)
        return (
            command._replace(throttle=math.nan)
            if round(observation.time_s * 50) % 7 == 0
            else command
        )


class Raises(LookaheadController):
    def step(self, observation):
        if observation.time_s > 2:
            raise RuntimeError("a bug of the team's own")
        return super().step(observation)


class Hangs(LookaheadController):
    def step(self, observation):
        if observation.time_s > 2:
            time.sleep(3600)
        return super().step(observation)


class Dies(Parked):
    def step(self, observation):
        print("last words")
        os._exit(7)


class UsesEverySensor(LookaheadController):
    """Any digit that a sensor loses on its way shows in the telemetry."""

    def step(self, observation):
        seen = observation
        values = [
            *seen.odometry.pose,
            *seen.odometry[1:],
            *seen.imu,
            *seen.wheels.rpm,
            *seen.wheels.pulse_counts,
        ]
        values += [seen.wheels.steering_angle, seen.cones.tick, seen.rays.tick, seen.time_s]
        values += [
            *seen.cones.positions.flat,
            *seen.cones.covariances.flat,
            *seen.cones.colours.tolist(),
        ]
        values += [*seen.rays.ranges, *seen.rays.angles]
        command = super().step(observation)
        return command._replace(
            throttle=command.throttle * (1 - hash(tuple(map(float, values))) % 100 / 1000)
        )


class Hesitates(LookaheadController):
    """In its second lap of the oval it brakes on the way into the first corner."""

    travelled_m = 0.0

    def step(self, observation):
        command, speed = super().step(observation), observation.odometry.vx
        self.travelled_m += 0.02 * speed
        return self.in_second_lap(command, speed) if self.travelled_m > 116 else command

    def in_second_lap(self, command, speed):
        is_early = self.travelled_m < 128 and speed > 3
        return command._replace(throttle=0.0, brake=0.8) if is_early else command


class LeavesTheLane(Hesitates):
    def in_second_lap(self, command, speed):
        return Command(throttle=0.1)


class Calibrates(Parked):
    def reset(self, briefing):
        self.waited = []

    def wait_for_go(self, observation):
        self.waited.append(observation)
