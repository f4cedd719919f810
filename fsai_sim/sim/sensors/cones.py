"""A cone detector, with the faults of a real one."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.support.compiling import compiled_for, inline, kernel, subkernel
from fsai_sim.support.geometry import Floats, Indices, Pose
from fsai_sim.track.cones import Colour, Cones

_UNKNOWN = int(Colour.UNKNOWN)  # the true colours are the values below it
_FALLEN_MISS_RATE = 0.5
_SOLID = 0.6  # a cone's width a third of the way up, as a share of its base


class Optics(NamedTuple):
    reach: float
    half_view: float
    colour_reach: float
    range_noise: float
    bearing_noise: float
    miss_rate: float
    wrong_colour_rate: float
    occlusion: bool


def optics_of(settings: ConeSettings, occlusion: bool) -> Optics:
    return Optics(
        settings.range_m,
        math.radians(settings.view_deg) / 2,
        settings.colour_range_m,
        settings.range_noise_m,
        settings.bearing_noise_rad,
        settings.miss_rate,
        settings.wrong_colour_rate,
        occlusion,
    )


class ConeDetector:
    def __init__(
        self,
        settings: ConeSettings,
        cones: Cones | LiveCones,
        rng: np.random.Generator,
        occlusion: bool = False,
    ) -> None:
        live = cones if isinstance(cones, LiveCones) else LiveCones(cones)
        self._optics = optics_of(settings, occlusion)
        self._false_per_frame = settings.false_per_frame
        self._cones = live.positions, live.colours, live.radii, live.fallen
        self._nearby = live.within(settings.range_m)
        self._rng = rng
        table, near = np.zeros((2, 3)), self._nearby.around(0, 0)
        self._detect = compiled_for(
            _detect, self._optics, 0.0, 0.0, 0.0, self._cones, near, (table, table)
        )

    def detect(self, tick: int, pose: Pose) -> DetectedCones:
        near = self._nearby.around(pose.x, pose.y)
        candidates = len(near) + self._rng.poisson(self._false_per_frame)
        draws = self._rng.random((candidates, 3)), self._rng.standard_normal((candidates, 2))
        return DetectedCones(tick, *self._detect(self._optics, *pose, self._cones, near, draws))


@subkernel
def sight_cones(
    optics: Optics,
    x: float,
    y: float,
    yaw: float,
    positions: Floats,
    true_colours: NDArray[np.uint8],
    radii: Floats,
    fallen: NDArray[np.bool_],
    near: Indices,
    chances: Floats,
    noise: Floats,
) -> tuple[Floats, NDArray[np.uint8]]:
    """Range, bearing and colour. Each row of `chances` beyond `near` makes a false cone."""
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
                distance > optics.reach
                or abs(bearing) > optics.half_view
                or chances[i, 0] < max(optics.miss_rate, _FALLEN_MISS_RATE * fallen[near[i]])
                or (optics.occlusion and _is_hidden(dx, dy, others))
            ):
                continue
            colour = _UNKNOWN if fallen[near[i]] else int(true_colours[near[i]])
            if colour != _UNKNOWN and chances[i, 1] < optics.wrong_colour_rate:
                colour = (colour + 1 + int(chances[i, 2] * (_UNKNOWN - 1))) % _UNKNOWN
        else:
            distance, bearing = (
                optics.reach * math.sqrt(chances[i, 0]),
                optics.half_view * (2 * chances[i, 1] - 1),
            )
            colour = int(chances[i, 2] * (_UNKNOWN + 1))
        polar[seen, 0] = abs(distance + optics.range_noise * noise[i, 0])
        polar[seen, 1] = bearing + optics.bearing_noise * noise[i, 1]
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
    optics: Optics, x: float, y: float, yaw: float, cones: Any, near: Indices, draws: Any
) -> tuple[Floats, NDArray[np.uint8], Floats]:
    """Nearest first, since the file's order would give the lane away."""
    (places, true_colours, radii, fallen), (chances, noise) = cones, draws
    polar, kinds = sight_cones(
        optics, x, y, yaw, places, true_colours, radii, fallen, near, chances, noise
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
        radial, sideways = optics.range_noise**2, (optics.bearing_noise * distance) ** 2
        positions[i, 0], positions[i, 1], colours[i] = distance * cos, distance * sin, kinds[cone]
        covariances[i, 0, 0] = radial * cos * cos + sideways * sin * sin
        covariances[i, 1, 1] = radial * sin * sin + sideways * cos * cos
        covariances[i, 0, 1] = covariances[i, 1, 0] = (radial - sideways) * cos * sin
    return positions, colours, covariances
