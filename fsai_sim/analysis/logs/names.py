"""The names and units under which loggers save each channel."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from fsai_sim.support.errors import InputError, unknown_name

# In order of preference. A request comes before a measured angle: only it shows the steering's lag.
ALIASES = {
    "t": "t time timestamp stamp elapsed_time",
    "vx": "vx v_x speed velocity vel_x ground_speed vehicle_speed v",
    "steer": "steer_cmd steering_cmd steer_request steer delta steering_angle steer_angle steering",
    "yaw_rate": "yaw_rate omega gyro_z wz omega_z yaw_velocity psi_dot r",
    "vy": "vy vel_y lateral_velocity",
    "ay": "ay accel_y acc_y lat_acc lateral_acceleration",
    "ax": "ax accel_x acc_x long_acc longitudinal_acceleration",
    "throttle": "throttle throttle_cmd throttle_pedal throttle_ped_cmd throttle_pos",
    "brake": "brake brake_cmd brake_pedal brake_ped_cmd brake_pos brake_pressure",
}
PRESSURE = math.nan  # in place of a factor: only the log can say what a full brake is


def _units(*groups: tuple[str, float]) -> dict[str, float]:
    return {name: factor for names, factor in groups for name in names.split()}


_DEGREE = math.pi / 180
_SPEED = _units(
    ("m/s mps ms-1", 1),
    ("km/h kmh kph kmph km/hr", 1 / 3.6),
    ("mph", 0.44704),
    ("kn kt kts knots", 1852 / 3600),
    ("mm/s", 1e-3),
)
_ACCELERATION = _units(("m/s2 m/s/s mps2 ms-2", 1), ("g", 9.80665))
_SHARE = _units(("- 1 0-1 0..1", 1), ("% percent pct", 0.01))
_UNITS = {
    "t": _units(
        ("s sec secs seconds", 1), ("ms msec millis", 1e-3), ("us µs μs", 1e-6), ("ns", 1e-9)
    ),
    "vx": _SPEED,
    "vy": _SPEED,
    "steer": _units(("rad radians", 1), ("deg degrees °", _DEGREE)),
    "yaw_rate": _units(
        ("rad/s rad/sec radps rads 1/s", 1), ("deg/s deg/sec degps degs dps °/s", _DEGREE)
    ),
    "ax": _ACCELERATION,
    "ay": _ACCELERATION,
    "throttle": _SHARE,
    "brake": _SHARE | _units(("pa kpa mpa bar psi", PRESSURE)),
}
_BRACKETED = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
_SCALED = re.compile(r"(.*?)\s*\*\s*(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


class Label(NamedTuple):
    name: str
    unit: str = ""
    scale: float = 1.0  # the user's own; below zero it reverses the sign


def parse_label(text: str) -> Label:
    """Such as `delta`, `delta (rad)` or `speed[km/h]`."""
    found = _BRACKETED.fullmatch(text.strip())
    return Label(found[1], found[2].strip()) if found else Label(text.strip())


def parse_choices(assignments: Iterable[str]) -> dict[str, Label]:
    """Each is CHANNEL=NAME, or as much of CHANNEL=-NAME[UNIT]*FACTOR as it needs."""
    choices = {}
    for assignment in assignments:
        channel, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"expected CHANNEL=NAME, such as steer=delta, not {assignment!r}")
        if channel not in ALIASES:
            raise unknown_name("channel", channel, ALIASES)
        sign = -1.0 if text.startswith("-") else 1.0
        text, factor = text.removeprefix("-"), 1.0
        if scaled := _SCALED.fullmatch(text):
            text, factor = scaled[1], float(scaled[2])
        if not 0 < abs(factor) < math.inf or (channel == "t" and sign * factor < 0):
            raise InputError(f"{assignment!r} has the unusable factor {sign * factor:g}")
        choices[channel] = parse_label(text)._replace(scale=sign * factor)
    return choices


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def unit_in_name(channel: str, name: str, stem: str) -> str | None:
    """For a name that is `stem` or has a unit after it, such as `time_ms`; otherwise None."""
    if plain(name) == plain(stem):
        return ""
    for unit in filter(plain, _UNITS[channel]):
        has_unit = plain(name).replace("per", "") == plain(stem + unit)
        if has_unit and not unit.isdecimal() and not name.isalnum():
            return unit
    return None


def trailing_unit(channel: str, name: str) -> str:
    """Of a column that the user named, such as `wheel_angle_deg`."""
    stems = (name[: found.start()] for found in re.finditer(r"[_ ]", name))
    return next(filter(None, (unit_in_name(channel, name, stem) for stem in stems)), "")


def factor_of(channel: str, label: Label) -> float:
    """To SI."""
    unit = re.sub(r"[\s^*]", "", label.unit.lower()).replace("²", "2")
    if unit and unit not in _UNITS[channel]:
        known = ", ".join(
            {factor: name for name, factor in reversed(_UNITS[channel].items())}.values()
        )
        raise InputError(
            f"{label.name} has the unknown unit {label.unit!r}; {channel} takes {known}"
        )
    return label.scale * _UNITS[channel].get(unit, 1.0)
