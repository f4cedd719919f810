"""A person at the wheel: keys or a joystick, turned into commands."""

import math
import re
from collections.abc import Sequence
from typing import Annotated

from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, within
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.parameters import Vehicle

KEYS_HELP = "W faster, S slower, A left, D right, X straight, space stop, Q quit"
_ARROWS = {"A": "w", "B": "s", "D": "a", "C": "d"}
_KEY = re.compile(r"\x1b[\[O][\d;]*(.)|(.)", re.S)
_SPEED_GAIN_PER_S = 3.0
_MAX_LEAD_MPS = 3.0  # of the wanted speed over the car's, so that a held key does not wind up
_MIN_STOPPING_MPS2 = 2.0
_ROLLING_MPS = 0.1


class KeyboardTuning(Settings, frozen=True):
    speed_step_mps: Annotated[float, within(0.01, 10)] = 1.0
    steer_step_deg: Annotated[float, within(0.1, 60)] = 3.0


class JoyTuning(Settings, frozen=True):
    steer_axis: Annotated[int, within(0, 63)] = 0
    pedal_axis: Annotated[int, within(0, 63)] = 1
    steer_exponent: Annotated[float, within(1, 5)] = 2.0  # finer near the centre


MANUAL: dict[str, type[Settings]] = {"keyboard": KeyboardTuning, "joy": JoyTuning}


class Keys:
    """A terminal reports no key's release, so each press moves a setting that then holds."""

    def __init__(self, vehicle: Vehicle, tuning: KeyboardTuning) -> None:
        self.steer = self.speed = 0.0
        self.started = self.quit = False
        self._vehicle, self._tuning = vehicle, tuning
        self._slowest = -vehicle.drive.reverse_rpm / vehicle.rpm_per_mps

    def press(self, typed: str, speed_now: float) -> None:
        lock = self._vehicle.max_steer_rad
        for escaped, plain in _KEY.findall(typed):
            key = _ARROWS.get(escaped, plain.lower())
            if key in ("w", "s"):
                wanted = self.speed + self._tuning.speed_step_mps * (1 if key == "w" else -1)
                wanted = min(max(wanted, speed_now - _MAX_LEAD_MPS), speed_now + _MAX_LEAD_MPS)
                self.speed, self.started = max(wanted, self._slowest), True
            elif key in ("a", "d"):
                step = math.radians(self._tuning.steer_step_deg) * (1 if key == "a" else -1)
                self.steer = min(max(self.steer + step, -lock), lock)
            elif key == "x":
                self.steer = 0.0
            elif key == " ":
                self.speed = 0.0
            elif key == "q":
                self.quit = True

    def command(self, speed_now: float) -> Command:
        backwards = speed_now < -_ROLLING_MPS or (self.speed < 0 and speed_now < _ROLLING_MPS)
        way = -1 if backwards and self._slowest else 1
        wanted = _SPEED_GAIN_PER_S * way * (self.speed - speed_now)
        if self.speed == 0:
            wanted = min(wanted, -_MIN_STOPPING_MPS2)
        command = command_for_acceleration(self._vehicle, self.steer, wanted, way * speed_now)
        return command._replace(throttle=way * command.throttle)


def joy_command(
    vehicle: Vehicle, tuning: JoyTuning, axes: Sequence[float], speed: float = 0.0
) -> Command:
    """By ROS's convention a stick reads +1 to the left, and forwards."""
    if max(tuning.steer_axis, tuning.pedal_axis) >= len(axes):
        raise InputError(
            f"the joystick has {len(axes)} axes: set tuning.steer_axis and tuning.pedal_axis"
        )
    turn, pedal = (min(max(axes[n], -1.0), 1.0) for n in (tuning.steer_axis, tuning.pedal_axis))
    steer = math.copysign(abs(turn) ** tuning.steer_exponent, turn) * vehicle.max_steer_rad
    if vehicle.drive.reverse_rpm and speed < _ROLLING_MPS:
        return Command(steer, pedal, pedal * (speed < -_ROLLING_MPS < 0 < pedal))
    return Command(steer, max(pedal, 0.0), max(-pedal, 0.0))
