"""Reads the sensors from FSDS's settings.json."""

import re
from pathlib import Path
from typing import Any, TypeVar

from fsai_sim.inputs.optional_settings import MIN_MOUNT_HEIGHT_M
from fsai_sim.race.settings.fsds_sensors import FsdsCamera, FsdsLidar, FsdsSensors
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import parse_json, read_text
from fsai_sim.support.settings import Tree, validate

_Value = TypeVar("_Value")
_GPS, _LIDAR, _GSS = 3, 6, 7  # SensorType
_COLOUR, _DEPTH = 0, 2  # ImageType
# Texts are matched too, since a web address in one is no comment.
_TEXT_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.S)
_LIDAR_KEYS = {
    "NumberOfLasers": "lasers",
    "PointsPerScan": "points",
    "RotationsPerSecond": "rate_hz",
    "Range": "range_m",
    "VerticalFOVLower": "lowest_deg",
    "VerticalFOVUpper": "highest_deg",
    "HorizontalFOVStart": "start_deg",
    "HorizontalFOVEnd": "end_deg",
}
_CAPTURE_KEYS = {"Width": "width", "Height": "height", "FOV_Degrees": "view_deg"}


def read_fsds_sensors(path: Path) -> FsdsSensors:
    with prefix_errors(path):
        text = _TEXT_OR_COMMENT.sub(lambda m: m[1] or "\n" * m[0].count("\n"), read_text(path))
        car = _car(validate(parse_json(text), Tree))
        kinds, lidars, cameras = set(), [], []
        for name, sensor in sorted(_value(car, "Sensors", dict[str, Tree], {}).items()):
            with prefix_errors(name):
                if _value(sensor, "Enabled", bool, False):
                    kinds.add(kind := _value(sensor, "SensorType", int, 0))
                    if kind == _LIDAR:
                        fields = _placed(name, sensor) | _renamed(sensor, _LIDAR_KEYS)
                        lidars.append(validate(fields, FsdsLidar))
        for name, camera in sorted(_value(car, "Cameras", dict[str, Tree], {}).items()):
            with prefix_errors(name):
                cameras.append(_camera(name, camera))
        sensors = {"gnss": _GPS in kinds, "ground_speed": _GSS in kinds}
        return validate({**sensors, "lidars": lidars, "cameras": cameras}, FsdsSensors)


def _car(settings: Tree) -> Tree:
    vehicles = _value(settings, "Vehicles", dict[str, Tree], {})
    if "FSCar" not in vehicles:
        raise InputError("has no FSCar under Vehicles, as FSDS's settings.json has")
    return vehicles["FSCar"]


def _camera(name: str, camera: Tree) -> FsdsCamera:
    """FSDS's bridge publishes only the first of a camera's captures."""
    capture = (_value(camera, "CaptureSettings", list[Tree], []) or [{}])[0]
    if (kind := _value(capture, "ImageType", int, _COLOUR)) not in (_COLOUR, _DEPTH):
        raise InputError(f"ImageType: expected 0 (colour) or 2 (depth), not {kind}")
    fields = _placed(name, camera) | _renamed(capture, _CAPTURE_KEYS)
    return validate({**fields, "depth": kind == _DEPTH}, FsdsCamera)


def _placed(name: str, sensor: Tree) -> Tree:
    mount = {f"{key.lower()}_m": _value(sensor, key, float, 0.0) for key in "XYZ"}
    if mount["z_m"] < MIN_MOUNT_HEIGHT_M:
        raise InputError(
            f"Z is the height above the ground, at least {MIN_MOUNT_HEIGHT_M} m, not {mount['z_m']}"
        )
    for key in "Roll", "Pitch", "Yaw":
        mount[f"{key.lower()}_deg"] = (_value(sensor, key, float, 0.0) + 180) % 360 - 180
    return {"name": name, "mount": mount}


def _renamed(given: Tree, names: dict[str, str]) -> Tree:
    return {ours: _value(given, key, float, 0.0) for key, ours in names.items() if key in given}


def _value(tree: Tree, key: str, kind: type[_Value], default: Any) -> _Value:
    return validate(tree.get(key, default), kind, key)
