"""From a generated centre line to the cones and start of a circuit."""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree

from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.track.car_size import CarSize
from fsai_sim.track.cones import Colour, ConeMap, Cones
from fsai_sim.track.lane import SPACING_M
from fsai_sim.track.staging import CIRCUIT_RUN_UP_M

_CORNER_MARGIN_M = 0.8
_LANE_GAP_M = 0.5
_BIG_CONE_OFFSET_M = 0.25
_STRAIGHT = 1e-12


def corner_radius_for(vehicle: CarSize) -> float:
    return vehicle.turning_radius_m + vehicle.body.width_m / 2 + _CORNER_MARGIN_M


def overlaps(centre: Floats, width: float) -> bool:
    """Whether a closed, evenly spaced lane touches another part of itself."""
    clearance = width + _LANE_GAP_M
    pairs = KDTree(centre).query_pairs(clearance, output_type="ndarray")
    apart = pairs[:, 1] - pairs[:, 0]
    along = np.minimum(apart, len(centre) - apart) * SPACING_M
    return bool(np.any(along > math.pi * clearance))


def from_the_start(
    centre: Floats, spacing: float, wheelbase_m: float, first_straight: bool = True
) -> Floats:
    """The same line, beginning on its straightest stretch, with the car's start at the origin."""
    bend = lengths(np.diff(np.vstack([centre[-1:], centre, centre[:1]]), n=2, axis=0))
    bending = uniform_filter1d(bend**2, round(24 / spacing), mode="wrap")
    # Among exact straights the least bending is a rounding error, which differs with the processor.
    line = int(np.argmin(np.maximum(bending, _STRAIGHT) if first_straight else bending))
    centre = np.roll(centre, -line, axis=0)
    back = -math.ceil((CIRCUIT_RUN_UP_M + wheelbase_m) / spacing)
    dx, dy = centre[back + 1] - centre[back - 1]
    excess = -back * spacing - CIRCUIT_RUN_UP_M - wheelbase_m
    return Pose(centre[back, 0], centre[back, 1], math.atan2(dy, dx)).ahead(excess).to_local(centre)


def circuit_cones(centre: Floats, left: Floats, right: Floats) -> ConeMap:
    """Big orange cones replace the first of each row, at the timing line."""
    along = centre[1] - centre[-1]
    along *= _BIG_CONE_OFFSET_M / lengths(along)
    big = np.array([cone + step for cone in (left[0], right[0]) for step in (-along, along)])
    cones = Cones.from_groups(
        (Colour.BLUE, left[1:]), (Colour.YELLOW, right[1:]), (Colour.BIG_ORANGE, big)
    )
    return ConeMap(cones, start=Pose(0.0, 0.0, 0.0))
