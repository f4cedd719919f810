"""The lanes of the skidpad and acceleration events: known from the rules, placed by the cones."""

from collections.abc import Callable

import numpy as np

from fsai_sim.stack.planning.corridor import Landmarks
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Colour
from fsai_sim.track.events import ACCELERATION_M, SKIDPAD_RUN_UP_M, Skidpad
from fsai_sim.track.lane import Lane

_HALF_WIDTH_M = 1.5
_NOISE_M = 0.1
# How far each fitted value may be from the rules' own, as a standard deviation.
_SKIDPAD_PRIOR = np.array([0.5, 0.2, 0.02, 0.2, 0.2])  # x, y, yaw, radius, half width
_STRAIGHT_PRIOR = np.array([0.2, 0.02, 0.5])  # y, slope, half width


def fit_skidpad(cones: Landmarks, nose_m: float) -> Skidpad:
    """In the frame of the start. A colour is not needed: a cone is on whichever ring is nearer."""
    points = cones.positions[(cones.colours < Colour.ORANGE) | ~cones.inspected]
    rules = np.array([SKIDPAD_RUN_UP_M + nose_m, 0.0, 0.0, *Skidpad._field_defaults.values()])

    def pad_of(values: Floats) -> Skidpad:
        return Skidpad(Pose(*values[:3].tolist()), *values[3:].tolist())

    def residuals(values: Floats) -> Floats:
        pad = pad_of(values)
        return np.abs(pad.from_centre_line(pad.crossing.to_local(points))) - pad.half_width

    return pad_of(_fitted(residuals, rules, _SKIDPAD_PRIOR, rules))


def fit_straight(cones: Landmarks, last: Lane | None = None) -> Lane:
    """It starts at the `last` fit's slope: far along, a crooked start would swap the sides."""
    x, y = cones.positions.T
    rules = np.array([0.0, 0.0, _HALF_WIDTH_M])
    run, rise = last.left[-1] - last.left[0] if last else (1.0, 0.0)
    offset, slope, half_width = _fitted(
        lambda values: np.abs(y - values[0] - values[1] * x) - values[2],
        rules,
        _STRAIGHT_PRIOR,
        np.array([0.0, round(rise / run, 2), _HALF_WIDTH_M]),  # the rules' own, if staged straight
    )
    along = np.linspace(0, ACCELERATION_M + 10, 18)
    left, right = (
        np.column_stack([along, offset + slope * along + side])
        for side in (half_width, -half_width)
    )
    return Lane(left, right, closed=False)


def _fitted(
    residuals: Callable[[Floats], Floats], rules: Floats, prior: Floats, start: Floats
) -> Floats:
    """Gauss-Newton with a fixed count of steps, in which a cone counts less the worse it fits."""
    values = start.copy()
    for tolerance in (1.0, 0.5, 0.25):
        errors = residuals(values)
        slopes = np.array(
            [(residuals(values + step) - errors) / 1e-6 for step in 1e-6 * np.eye(len(rules))]
        )
        weighted = slopes / (1 + (errors / tolerance) ** 2) ** 2 / _NOISE_M**2
        values -= np.linalg.solve(
            weighted @ slopes.T + np.diag(prior**-2),
            weighted @ errors + (values - rules) / prior**2,
        )
    return values
