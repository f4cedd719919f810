"""Random circuits that look like a competition's: straights, hairpins, chicanes and slaloms.

Corners are circles at the stops of a random tour, joined by their common tangents, so the lap
closes by construction. A draw that overlaps itself or breaks a rule is drawn again.
"""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import (
    Floats,
    angles_between,
    distances_along,
    interpolate_rows,
    lengths,
)
from fsai_sim.support.random_streams import random_stream
from fsai_sim.support.settings import Settings, within
from fsai_sim.track.car_size import CarSize
from fsai_sim.track.cones import ConeMap
from fsai_sim.track.lane import SPACING_M, resample
from fsai_sim.track.layout import circuit_cones, corner_radius_for, from_the_start, overlaps
from fsai_sim.track.placement import place_cones
from fsai_sim.track.rules import TrackRules

_DRAWS = 2000
_HAIRPIN_RAD = math.radians(140)
_START_STRAIGHT_M = 25.0
_FINE_GAP_M = 0.5
_SHARPEST_M = 2.0
_WARP_WAVES, _WARP_WAVE_M = 3, (50.0, 160.0)


class CompetitionSettings(Settings, frozen=True):
    min_radius_m: Annotated[float, within(1, 30)] | None = None  # None: what suits the car
    min_width_m: Annotated[float, within(1, 20)] = 3.0
    max_width_m: Annotated[float, within(1, 20)] = 5.0
    roughness: Annotated[float, within(0, 1.5)] = 0.0  # kinks, sparse corners and misplaced cones
    warp: Annotated[float, within(0, 1)] = 0.0  # bends the straights, and makes corners tighten
    start_on_first_straight: bool = True  # false: as a run of format 1 was laid out

    def __post_init__(self) -> None:
        if self.min_width_m > self.max_width_m:
            raise InputError("min_width_m must not be more than max_width_m")


def competition_draws(
    seed: int, settings: CompetitionSettings, rules: TrackRules, vehicle: CarSize
) -> Iterator[ConeMap]:
    """Circuits that do not overlap themselves, for the caller to hold to the other rules."""
    rng = random_stream(seed, "competition")
    radius = settings.min_radius_m or corner_radius_for(vehicle)
    for _ in range(_DRAWS):
        lap_m = rng.uniform(max(rules.min_lap_m, 100), min(rules.max_lap_m, 2000))
        curve = _centre_line(rng, lap_m, radius, settings.roughness)
        if curve is not None and settings.warp:
            curve = _warped(rng, curve, settings.warp)
        if curve is None or not rules.min_lap_m < distances_along(curve)[-1] < rules.max_lap_m:
            continue
        centre, spacing = resample(np.vstack([curve, curve[:1]]), closed=True)
        centre = gaussian_filter1d(centre, 0.7 / spacing, 0, mode="wrap")
        widths = _widths(rng, len(centre), settings)
        if not overlaps(centre, widths.max()):
            first_straight = settings.start_on_first_straight
            centre = from_the_start(centre, spacing, vehicle.wheelbase_m, first_straight)
            rows = np.column_stack([centre, widths / 2, widths / 2])
            gap = rules.max_cone_gap_m * rng.uniform(0.55, 0.97)
            rough = settings.roughness * rng.random()
            edges = place_cones(rows, True, _FINE_GAP_M)
            left, right = (_uneven(rng, edge, gap, rough) for edge in edges)
            yield circuit_cones(centre, left, right)


def _centre_line(
    rng: np.random.Generator, lap_m: float, min_radius: float, roughness: float
) -> Floats | None:
    count = round(lap_m / rng.uniform(28, 45))
    stops = _short_tour(rng.random((count, 2)) * (1, rng.uniform(0.5, 1)))
    stops *= 0.8 * lap_m / lengths(stops - np.roll(stops, 1, axis=0)).sum()
    legs = np.roll(stops, -1, axis=0) - stops
    turns = angles_between(np.roll(legs, 1, axis=0), legs)
    spread = np.where(np.abs(turns) > 2, 1.25, np.where(rng.random(count) < 0.4, 1.4, 3.5))
    # A short corner can be tighter than the car turns, because the car cuts it.
    cut = roughness / np.tan(np.maximum(np.abs(turns), 0.1) / 2) ** 2
    tightest = np.maximum(min_radius - cut, min(min_radius, _SHARPEST_M))
    radii = np.sign(turns) * tightest * spread ** rng.random(count)  # positive to the left

    sines = (np.roll(radii, -1) - radii) / lengths(legs)
    if np.abs(sines).max() >= 1:
        return None
    headings = np.arctan2(legs[:, 1], legs[:, 0]) - np.arcsin(sines)
    straights = lengths(legs) * np.sqrt(1 - sines**2)
    sweeps = (np.sign(radii) * (headings - np.roll(headings, 1))) % math.tau
    if not _HAIRPIN_RAD < sweeps.max() < 1.4 * math.pi or straights.max() < _START_STRAIGHT_M:
        return None

    pieces = []
    for corner, (radius, heading) in enumerate(zip(radii, headings, strict=True)):
        steps = math.ceil(sweeps[corner] * abs(radius) / SPACING_M) + 1
        angles = heading - np.sign(radius) * np.linspace(sweeps[corner], 0, steps)
        arc = stops[corner] + radius * np.column_stack([np.sin(angles), -np.cos(angles)])
        along = np.arange(SPACING_M, straights[corner], SPACING_M)
        plain = corner == np.argmax(straights) or rng.random() < 0.25
        across = 0 * along if plain else _weave(rng, along, straights[corner], min_radius)
        turned = (along + 1j * across) * np.exp(1j * heading)
        pieces += [arc, arc[-1] + np.column_stack([turned.real, turned.imag])]
    return np.vstack(pieces)[:: rng.choice([-1, 1])]


def _warped(rng: np.random.Generator, curve: Floats, strength: float) -> Floats:
    """By waves of shear across the whole ground, which cannot make the lap cross itself."""
    for _ in range(_WARP_WAVES):
        angle, phase = rng.uniform(0, math.tau, 2)
        wave, along = math.tau / rng.uniform(*_WARP_WAVE_M), (math.cos(angle), math.sin(angle))
        aside = strength * rng.random() / wave * np.sin(wave * curve @ along + phase)
        curve = curve + aside[:, None] * (-along[1], along[0])
    return curve


def _short_tour(stops: Floats) -> Floats:
    """2-opt, which leaves no two legs crossing."""
    while True:
        legs = lengths(np.roll(stops, -1, axis=0) - stops)
        apart = lengths(stops[:, None] - stops)
        saving = np.triu(legs[:, None] + legs - apart - np.roll(apart, -1, axis=(0, 1)), 2)
        first, last = np.unravel_index(np.argmax(saving), saving.shape)
        if saving[first, last] < 1e-9:
            return stops
        stops[first + 1 : last + 1] = stops[last:first:-1].copy()


def _weave(rng: np.random.Generator, along: Floats, length: float, min_radius: float) -> Floats:
    """Sideways from a straight: one swing is a chicane, and several are a slalom."""
    swings = max(int(length // rng.uniform(14, 30)), 1)
    wave = math.tau * swings / length
    height = rng.choice([-1, 1]) * rng.uniform(0.35, 0.9) / (min_radius * wave**2)
    return np.clip(height, -3, 3) * (1 - np.cos(wave * along))


def _widths(rng: np.random.Generator, count: int, settings: CompetitionSettings) -> Floats:
    # A row of cones cuts a corner's outside short, and jitters, so the lane is drawn a little wide.
    low = min(settings.min_width_m + 0.2, settings.max_width_m)
    swell = gaussian_filter1d(rng.standard_normal(count), 12 / SPACING_M, mode="wrap")
    usual = low + (settings.max_width_m - low) * rng.random() ** 2
    return np.clip(usual + 0.3 * swell / swell.std(), low, settings.max_width_m)


def _uneven(rng: np.random.Generator, edge: Floats, gap: float, roughness: float) -> Floats:
    """Cones as people put them out: each row by itself, closer in corners, never quite evenly."""
    turn_per_cone, jitter_m = math.radians(30 + 50 * roughness), 0.05 + 0.25 * roughness
    edge = np.vstack([edge, edge[:1]])
    steps = np.diff(edge, axis=0)
    turns = np.abs(angles_between(np.roll(steps, 1, axis=0), steps))
    share = np.concatenate([[0], np.cumsum(np.hypot(lengths(steps) / gap, turns / turn_per_cone))])
    marks = np.cumsum([0, *rng.uniform(0.7, 1, math.ceil(share[-1] / 0.7))])
    marks = marks[: np.searchsorted(marks, share[-1]) + 1]
    cones = interpolate_rows(marks[:-1] * share[-1] / marks[-1], share, edge)
    return cones + rng.uniform(-jitter_m, jitter_m, cones.shape)
