"""A cone detector, with the faults of a real one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.sim.sensors.errors import NO_ERRORS
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.optics import Motion, Optics, optics_of, pose_after, sensor_motion
from fsai_sim.support.compiling import compiled_for, inline, kernel, subkernel
from fsai_sim.support.geometry import Floats, Indices, Pose
from fsai_sim.support.nearby import Nearby
from fsai_sim.track.cones import Colour, Cones

_UNKNOWN = int(Colour.UNKNOWN)  # the true colours are the values below it
_FALLEN_MISS_RATE = 0.5
_NO_CLUTTER = np.zeros((0, 2))
_PIECE_M = 0.6  # the widest thing that it reports as one cone
_SOLID = 0.6  # a cone's width a third of the way up, as a share of its base


class ConeDetector:
    def __init__(
        self,
        settings: ConeSettings,
        cones: Cones | LiveCones,
        rng: np.random.Generator,
        occlusion: bool = False,
        errors: SensorErrors = NO_ERRORS,
        clutter: Floats = _NO_CLUTTER,
    ) -> None:
        """`clutter` is where objects stand that it takes for cones of no colour."""
        live = cones if isinstance(cones, LiveCones) else LiveCones(cones)
        optics = self._stated = optics_of(settings, occlusion, errors)
        self._live, self._clutter_at, self._reach_m = live, clutter, 0.0
        self.adjust(settings, errors)
        self._cones = live.positions, live.colours, live.radii, live.fallen
        self._clutter: Any = len(clutter) and _colourless(clutter)
        self._wide = np.flatnonzero(live.radii > _PIECE_M / 2)
        self._rng = rng
        table, near = np.zeros((2, 3)), self._nearby.around(0, 0)
        self._detect = compiled_for(
            _detect, optics, optics, (0.0,) * 6, 0.0, self._cones, near, (table, table)
        )

    def adjust(self, settings: ConeSettings, errors: SensorErrors) -> None:
        optics = self._optics = optics_of(settings, self._stated.occlusion, errors)
        self._false_per_frame = settings.false_per_frame
        reach_m = settings.range_m + math.hypot(optics.actual_x, optics.mount_y)
        if reach_m != self._reach_m:
            self._reach_m, self._nearby = reach_m, self._live.within(reach_m)
            self._near_clutter = Nearby(self._clutter_at, reach_m)

    def detect(
        self, tick: int, pose: Pose, velocity: Sequence[float] = (0.0, 0.0, 0.0)
    ) -> DetectedCones:
        """`velocity` is vx, vy and the yaw rate."""
        rng, optics = self._rng, self._optics
        cones: Any = self._cones
        near = self._nearby.around(pose.x, pose.y)
        if self._clutter:
            near = np.concatenate([near, len(cones[0]) + self._near_clutter.around(pose.x, pose.y)])
            cones = tuple(np.concatenate(both) for both in zip(cones, self._clutter, strict=True))
        wide = np.flatnonzero(np.isin(near, self._wide)) if len(self._wide) else ()
        for index in wide:
            face = _face_of(cones[0][near[index]], cones[2][near[index]], pose)
            near = np.concatenate([near, len(cones[0]) + np.arange(len(face))])
            pairs: Any = zip(cones, _colourless(face), strict=True)
            cones = tuple(np.concatenate(both) for both in pairs)
        candidates = len(near) + rng.poisson(self._false_per_frame)
        draws = rng.random((candidates, 3)), rng.standard_normal((candidates, 2))
        for index in wide:
            draws[0][index, 0] = -1.0  # its middle is always missed, but it hides what is behind
        jitter = rng.standard_normal() if optics.stamp_jitter else 0.0
        car: Any = *pose, *velocity
        return DetectedCones(
            tick, *self._detect(optics, self._stated, car, jitter, cones, near, draws)
        )


def _colourless(places: Floats) -> tuple[Floats, NDArray[np.uint8], Floats, NDArray[np.bool_]]:
    count = len(places)
    return places, np.full(count, _UNKNOWN, np.uint8), np.zeros(count), np.zeros(count, bool)


def _face_of(middle: Floats, radius: float, pose: Pose) -> Floats:
    """The middles of the pieces into which the near side of a wide drum is split."""
    inner = radius - _PIECE_M / 2
    across = np.linspace(-inner, inner, math.ceil(2 * radius / _PIECE_M))
    towards = math.atan2(pose.y - middle[1], pose.x - middle[0])
    nearer = np.maximum(np.sqrt(np.maximum(inner**2 - across**2, 0.0)), inner / 2)
    return Pose(middle[0], middle[1], towards).to_parent(np.column_stack([nearer, across]))


@subkernel
def sight_cones(
    optics: Optics,
    sensor: Motion,
    positions: Floats,
    true_colours: NDArray[np.uint8],
    radii: Floats,
    fallen: NDArray[np.bool_],
    near: Indices,
    chances: Floats,
    noise: Floats,
) -> tuple[Floats, NDArray[np.uint8]]:
    """Range and bearing from the stated mount, along the car's axes, and colour.

    Each row of `chances` beyond `near` makes a false cone.
    """
    x, y, yaw = sensor[:3]
    polar, colours = np.empty((len(chances), 2)), np.empty(len(chances), np.uint8)
    cos, sin, seen = math.cos(yaw), math.sin(yaw), 0
    others = np.empty((3, len(near)))  # how far off in x and y, and the square of what it hides
    for i in range(len(near)):
        others[0, i], others[1, i] = positions[near[i], 0] - x, positions[near[i], 1] - y
        others[2, i] = 0.0 if fallen[near[i]] else (_SOLID * radii[near[i]]) ** 2
    for i in range(len(chances)):
        if i < len(near):
            dx, dy = others[0, i], others[1, i]
            distance = math.sqrt(dx * dx + dy * dy)
            bearing = math.atan2(cos * dy - sin * dx, cos * dx + sin * dy)
            if (
                not optics.nearest <= distance <= optics.reach
                or abs(bearing) > optics.half_view
                or chances[i, 0] < max(optics.miss_rate, _FALLEN_MISS_RATE * fallen[near[i]])
                or (optics.occlusion and _is_hidden(dx, dy, others))
            ):
                continue
            if optics.skew:
                then = pose_after(sensor, optics.skew * bearing)
                dx, dy = dx + x - then[0], dy + y - then[1]
                distance, bearing = math.hypot(dx, dy), math.atan2(dy, dx) - then[2]
            colour = _UNKNOWN if fallen[near[i]] else int(true_colours[near[i]])
            if colour != _UNKNOWN and chances[i, 1] < optics.wrong_colour_rate:
                colour = (colour + 1 + int(chances[i, 2] * (_UNKNOWN - 1))) % _UNKNOWN
        else:
            distance, bearing = (
                optics.reach * math.sqrt(chances[i, 0]),
                optics.half_view * (2 * chances[i, 1] - 1),
            )
            if distance < optics.nearest:
                continue
            colour = int(chances[i, 2] * (_UNKNOWN + 1))
        polar[seen, 0] = abs(distance + optics.range_noise * noise[i, 0])
        polar[seen, 1] = bearing + optics.bearing_noise * noise[i, 1] + optics.mount_yaw
        colours[seen] = colour if distance <= optics.colour_reach else _UNKNOWN
        seen += 1
    return polar[:seen], colours[:seen]


@inline
def _is_hidden(dx: float, dy: float, others: Floats) -> bool:
    """Whether one of the others lies across the sight line to a cone (dx, dy) away."""
    squared, in_the_way = dx * dx + dy * dy, 0
    for other in range(others.shape[1]):  # with no branch, so that it compiles to vectors
        to_x, to_y = others[0, other], others[1, other]
        along, across = to_x * dx + to_y * dy, to_x * dy - to_y * dx
        is_between = (along > 0.0) & (along < 0.999 * squared)
        in_the_way += is_between & (across**2 < others[2, other] * squared)
    return in_the_way > 0


@kernel
def _detect(
    optics: Optics,
    stated: Optics,
    car: Motion,
    jitter: float,
    cones: Any,
    near: Indices,
    draws: Any,
) -> tuple[Floats, NDArray[np.uint8], Floats]:
    """Nearest first, since the file's order would give the lane away. Covariances are `stated`."""
    (places, true_colours, radii, fallen), (chances, noise) = cones, draws
    polar, kinds = sight_cones(
        optics,
        sensor_motion(optics, car, jitter),
        places,
        true_colours,
        radii,
        fallen,
        near,
        chances,
        noise,
    )
    positions, covariances = np.empty((len(polar), 2)), np.empty((len(polar), 2, 2))
    colours = np.empty(len(polar), np.uint8)
    for cone in range(len(polar)):
        distance, cos, sin, i = (
            polar[cone, 0],
            math.cos(polar[cone, 1]),
            math.sin(polar[cone, 1]),
            0,
        )
        for other in range(len(polar)):
            i += (polar[other, 0] < distance) | ((polar[other, 0] == distance) & (other < cone))
        radial, sideways = stated.range_noise**2, (stated.bearing_noise * distance) ** 2
        positions[i, 0] = optics.mount_x + distance * cos
        positions[i, 1], colours[i] = optics.mount_y + distance * sin, kinds[cone]
        covariances[i, 0, 0] = radial * cos * cos + sideways * sin * sin
        covariances[i, 1, 1] = radial * sin * sin + sideways * cos * cos
        covariances[i, 0, 1] = covariances[i, 1, 0] = (radial - sideways) * cos * sin
    return positions, colours, covariances
