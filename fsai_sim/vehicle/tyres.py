"""Pacejka's lateral force, sharing a friction circle with the drive and the brakes."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.polynomial import chebyshev

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import Tyre

# Slip angles are measured against at least this rolling speed, which bounds their stiffness.
MIN_ROLLING_MPS = 1.5
_TERMS = 16
_SLIPS_RAD = np.linspace(0.0, 0.5, 501)


class TyreCurve(NamedTuple):
    """The magic formula as one polynomial, a fifth of the work of its three arctangents and sine.

    The variable is z = t / (t + knee), with t the tangent of the slip angle, so 0..1 covers every
    slip up to a right angle. For the presets the error is under 3e-5 of the peak force.
    """

    friction: float
    knee: float
    terms: tuple[float, ...]  # of force / z, in powers of 2z - 1


def magic_formula(tyre: Tyre, slip: Floats) -> Floats:
    """Lateral force over load, at slip angles in rad."""
    stiff = tyre.B * slip
    return tyre.D * np.sin(tyre.C * np.arctan((1 - tyre.E) * stiff + tyre.E * np.arctan(stiff)))


def slip_for(tyre: Tyre, share: float) -> float:
    """The least slip angle, in rad, at which a tyre gives this share of its peak force."""
    forces = magic_formula(tyre, _SLIPS_RAD)
    return _SLIPS_RAD.item(np.argmax(forces >= share * forces.max()))


def curve_of(tyre: Tyre) -> TyreCurve:
    return _unit_curve(replace(tyre, D=1.0))._replace(friction=tyre.D)


@lru_cache(256)
def _unit_curve(tyre: Tyre) -> TyreCurve:
    knee = 1.25 / tyre.B

    def force_over_z(w: Floats) -> Floats:
        z = (w + 1) / 2
        return magic_formula(tyre, np.arctan2(knee * z, 1 - z)) / (tyre.D * z)

    terms = chebyshev.cheb2poly(chebyshev.chebinterpolate(force_over_z, _TERMS - 1))
    return TyreCurve(tyre.D, knee, tuple(np.pad(terms, (0, _TERMS - len(terms))).tolist()))


@inline
def _four_terms(terms: tuple[float, ...], first: int, w: float, w2: float) -> float:
    return (terms[first] + terms[first + 1] * w) + (terms[first + 2] + terms[first + 3] * w) * w2


@inline
def share_of_peak(tyre: TyreCurve, sliding: float, rolling: float) -> float:
    """The lateral force, from -1 to 1, at a slip angle of atan(sliding / rolling)."""
    z = sliding / (abs(sliding) + tyre.knee * rolling)
    return z * _share_over_z(tyre, abs(z))


@inline
def share_per_sliding(tyre: TyreCurve, sliding: float, rolling: float) -> float:
    """`share_of_peak` over `sliding`, which is not below zero, and may be zero."""
    z_per_sliding = 1.0 / (sliding + tyre.knee * rolling)
    return z_per_sliding * _share_over_z(tyre, sliding * z_per_sliding)


@inline
def _share_over_z(tyre: TyreCurve, z: float) -> float:
    w = 2.0 * z - 1.0
    w2 = w * w
    w4 = w2 * w2
    # Grouped so that the parts evaluate side by side.
    low = _four_terms(tyre.terms, 0, w, w2) + _four_terms(tyre.terms, 4, w, w2) * w4
    high = _four_terms(tyre.terms, 8, w, w2) + _four_terms(tyre.terms, 12, w, w2) * w4
    return low + high * (w4 * w4)


@inline
def axle_force(
    tyre: TyreCurve, limit: float, push: float, rolling: float, sliding: float, spare: float
) -> tuple[float, float]:
    """Force along and across the wheels (N), given their speed along and across (m/s).

    `push` is what the motor and brakes ask for, and `limit` the friction circle's radius. `spare`
    is the share of the sideways force that is left to wheels which slip along their length.
    """
    lateral = -spare * limit * share_of_peak(tyre, sliding, max(abs(rolling), MIN_ROLLING_MPS))
    granted = limit / max(math.sqrt(push * push + lateral * lateral), limit)
    return granted * push, granted * lateral
