"""The frames of ads_dv.dbc, by name and in physical units."""

from functools import cache
from pathlib import Path
from typing import Any

import cantools

from fsai_sim.vehicle.can.bus import Frame

DBC = Path(__file__).with_name("ads_dv.dbc")
MOTOR_RPM_PER_AXLE_RPM = 3.5
WHEELS = "front_left", "front_right", "rear_left", "rear_right"
AI_FRAMES = "ai_status", "ai_front_drive", "ai_rear_drive", "ai_steer", "ai_brake"

_DATABASE: Any = cantools.database.load_file(DBC)
_BY_NAME = {message.name: message for message in _DATABASE.messages}
NAMES: dict[int, str] = {message.frame_id: message.name for message in _DATABASE.messages}


def label(name: str) -> str:
    return f"{_BY_NAME[name].frame_id:#05x} ({name})"


def length_of(name: str) -> int:
    return int(_BY_NAME[name].length)


def encode(name: str, /, **signals: float) -> Frame:
    """A signal that is left out is zero, and one past its range is held at the end of it."""
    message, values = _BY_NAME[name], dict.fromkeys(_ranges(name), 0.0)
    for key, value in signals.items():
        low, high = _ranges(name)[key]
        values[key] = min(max(value, low), high)
    return Frame(message.frame_id, message.encode(values, strict=False))


def decode(frame: Frame) -> dict[str, float]:
    """Bytes past the frame's length are ignored, as many programs always send eight."""
    signals: dict[str, float] = _BY_NAME[NAMES[frame.id]].decode(frame.data, decode_choices=False)
    return signals


def blank(name: str) -> dict[str, float]:
    return decode(encode(name))


@cache
def _ranges(name: str) -> dict[str, tuple[float, float]]:
    return {
        signal.name: (-3e38, 3e38) if signal.is_float else (signal.minimum, signal.maximum)
        for signal in _BY_NAME[name].signals
    }
