"""A stage's answer, checked and copied into the types that the next stage can rely on."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.stack.protocols import Estimate, Trajectory
from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.track.cones import MAX_CONES, Colour, Cones
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.parameters import Vehicle

MAX_POINTS, MAX_LENGTH_M = 250_000, 120_000.0  # a little more than the longest track has
_FARTHEST_M = 1e8  # beyond UTM's coordinates
_ODOMETRY_FIELDS = [
    *(f"odometry.pose.{name}" for name in Pose._fields),
    *(f"odometry.{name}" for name in Odometry._fields[1:]),
]


def checked_detections(answer: object) -> DetectedCones:
    tick, positions, colours, covariances = _typed(answer, DetectedCones)
    require_finite({"tick": tick})
    cones = _cones(positions, colours)
    spread = _numbers("covariances", covariances, (len(cones), 2, 2))
    if np.any(spread[:, [0, 1], [0, 1]] < 0):
        raise ValueError("covariances: a variance is below zero")
    # Rounding can leave a covariance that no Gaussian has, and the filter could not factorise.
    most = np.sqrt(spread[:, 0, 0] * spread[:, 1, 1])
    spread[:, 0, 1] = spread[:, 1, 0] = np.clip(spread[:, 0, 1], -most, most)
    return DetectedCones(round(tick), cones.positions, cones.colours, spread)


def checked_estimate(answer: object) -> Estimate:
    odometry, cones, sightings, inspected, vehicle, is_lost, tentative = _typed(answer, Estimate)
    pose, *velocity = _typed(odometry, Odometry)
    require_finite(dict(zip(_ODOMETRY_FIELDS, [*pose, *velocity], strict=False)))
    x, y, yaw, *velocity = _numbers("odometry", [*pose, *velocity], (6,)).tolist()
    cones = _cones(_typed(cones, Cones).positions, cones.colours)
    each = (len(cones),)
    return Estimate(
        Odometry(Pose(x, y, yaw), *velocity),
        cones,
        None if sightings is None else _numbers("sightings", sightings, each),
        None if inspected is None else _numbers("inspected", inspected, each) > 0,
        None if vehicle is None else _typed(vehicle, Vehicle),
        bool(is_lost),
        None
        if tentative is None
        else _cones(_typed(tentative, Cones).positions, tentative.colours),
    )


def checked_trajectory(answer: object) -> Trajectory:
    given: Trajectory = _typed(answer, Trajectory)
    points, speeds, sides = _points("points", given.points), given.speeds, given.boundaries
    if len(points) > MAX_POINTS or lengths(np.diff(points, axis=0)).sum() > MAX_LENGTH_M:
        raise ValueError(f"points: past the limit of {MAX_POINTS:,} points or 120 km")
    if speeds is not None:
        each = np.full(len(points), speeds) if np.ndim(speeds) == 0 else speeds
        speeds = _numbers("speeds", each, (len(points),))
        if np.any(speeds < 0):
            raise ValueError("speeds: one is below zero, and the car has no reverse")
    if sides is not None:
        left, right = sides
        sides = _points("boundaries", left), _points("boundaries", right)
    grip = None if given.grip_mps2 is None else float(given.grip_mps2)
    if grip is not None and not 0 < grip < _FARTHEST_M:
        raise ValueError(f"grip_mps2: {_spelled(grip)} is not an acceleration above zero")
    return Trajectory(points, speeds, bool(given.closed), sides, grip)


def checked_command(answer: object) -> Command:
    given = _typed(answer, Command)
    steering_angle, throttle, brake = map(float, given)
    command = Command(steering_angle, throttle, brake, given.wheel_torques_nm)
    if not command.is_finite():
        require_finite(command.numbers())
    return command


def require_finite(fields: Mapping[str, float]) -> None:
    for name, value in fields.items():
        if not math.isfinite(value):
            raise ValueError(f"{name} is {_spelled(value)}")


def _spelled(value: float) -> str:
    return "NaN" if math.isnan(value) else "infinite" if math.isinf(value) else f"{value:g}"


def _typed(answer: object, wanted: type[Any]) -> Any:
    if not isinstance(answer, wanted):
        raise TypeError(f"expected {wanted.__name__}, not {type(answer).__name__}")
    return answer


def _cones(positions: Any, colours: Any) -> Cones:
    points = _points("positions", positions)
    if len(points) > MAX_CONES:
        raise ValueError(f"more cones than the limit of {MAX_CONES:,}")
    kinds = _numbers("colours", colours, (len(points),))
    if np.any((kinds < 0) | (kinds > Colour.UNKNOWN)):
        raise ValueError("colours: one is not a value of Colour")
    return Cones(points, kinds.astype(np.uint8))


def _points(name: str, values: Any) -> Floats:
    return _numbers(name, values, (len(values), 2))


def _numbers(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    array = np.array(values, float, order="C")
    if array.shape != shape and (array.size or shape[0]):
        raise ValueError(f"{name}: the shape is {array.shape}, not {shape}")
    if not np.all(np.abs(array) < _FARTHEST_M):
        index = np.argwhere(~(np.abs(array) < _FARTHEST_M))[0].tolist()
        require_finite({f"{name}{index}": array[tuple(index)]})
        raise ValueError(f"{name}{index} is past {_FARTHEST_M:.0e}")
    return array.reshape(shape)
