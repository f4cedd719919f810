"""Random circuits: a circle plus harmonics of random phase, scaled once to its tightest corner."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, distances_along
from fsai_sim.support.random_streams import random_stream
from fsai_sim.support.settings import Settings, within
from fsai_sim.track.car_size import CarSize
from fsai_sim.track.cones import ConeMap
from fsai_sim.track.lane import resample
from fsai_sim.track.layout import circuit_cones, corner_radius_for, from_the_start, overlaps
from fsai_sim.track.placement import place_cones

_SAMPLES = 4096
_MAX_LAP_M = 20_000


class HarmonicSettings(Settings, frozen=True):
    harmonics: Annotated[int, within(2, 30)] = 5
    amplitude: Annotated[float, within(0, 2)] = 1 / 3
    min_radius_m: Annotated[float, within(1, 500)] | None = None  # None: what suits the car
    width_m: Annotated[float, within(1, 20)] = 3.5
    cone_gap_m: Annotated[float, within(1, 10)] = 4.5


def harmonic_curve(seed: int, settings: HarmonicSettings, min_radius_m: float) -> Floats:
    """The centre line, whose tightest corner has exactly the radius asked for."""
    rng = random_stream(seed, "track")
    z = np.exp(1j * np.linspace(0, math.tau, _SAMPLES, endpoint=False))
    terms: list[tuple[complex, int]] = [(1, 1)]  # coefficient, power of z
    for k in range(2, settings.harmonics + 1):
        p = complex(np.exp(1j * rng.uniform(0, math.tau)))
        terms += [
            (settings.amplitude / (p * (k + 1)), k + 1),
            (settings.amplitude * p / (k - 1), 1 - k),
        ]

    def derivative(order: int) -> NDArray[np.complex128]:
        return np.sum([c * (1j * n) ** order * z**n for c, n in terms], axis=0)

    velocity = derivative(1)
    curvature = np.abs((velocity.conj() * derivative(2)).imag) / np.abs(velocity) ** 3
    curve = derivative(0) * min_radius_m * curvature.max()
    clockwise = rng.random() < 0.5
    return np.column_stack([curve.real, -curve.imag if clockwise else curve.imag])


def generate_cones(seed: int, settings: HarmonicSettings, vehicle: CarSize) -> ConeMap:
    """The car starts at the origin, facing +x, on the straightest stretch."""
    radius = settings.min_radius_m or corner_radius_for(vehicle)
    curve = harmonic_curve(seed, settings, radius)
    if not distances_along(curve)[-1] < _MAX_LAP_M:
        raise InputError("the curve has a cusp, or is over 20 km; lower generator.amplitude")
    centre, spacing = resample(np.vstack([curve, curve[:1]]), closed=True)
    if radius <= settings.width_m / 2 or overlaps(centre, settings.width_m):
        raise InputError(
            "the lane would overlap itself; lower generator.amplitude or generator.width_m, "
            "or raise generator.min_radius_m"
        )
    centre = from_the_start(centre, spacing, vehicle.wheelbase_m)
    widths = np.full((len(centre), 2), settings.width_m / 2)
    left, right = place_cones(np.hstack([centre, widths]), True, settings.cone_gap_m)
    return circuit_cones(centre, left, right)
