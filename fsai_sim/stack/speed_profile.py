"""A line to drive, and the speeds that the car's limits allow along it."""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.stack.vehicle_limits import VehicleLimits, demands
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane import Route

_HALVINGS = 11
_MAX_MPS, _MAX_MPS2 = 50.0, 40.0


class Line(NamedTuple):
    """For the rear axle. Each array has a value for each point of the route."""

    route: Route
    headings: Floats
    curvatures: Floats
    speeds: Floats

    @property
    def seconds(self) -> float:
        speeds = np.append(self.speeds, self.speeds[:1]) if self.route.closed else self.speeds
        return float(np.sum(2 * self.route.spacing / (speeds[1:] + speeds[:-1])))


@kernel
def shape_of(route: Route, chord_m: float) -> tuple[Floats, Floats]:
    """Headings and curvatures. A longer chord passes over more of the noise."""
    points, count = route.points, len(route.points)
    reach = max(round(chord_m / 2 / route.spacing), 1)
    headings, curvatures = np.zeros(count), np.zeros(count)
    for i in range(count):
        before, after = (i - 1) % count, (i + 1) % count
        if not route.closed:
            before, after = max(i - 1, 0), min(i + 1, count - 1)
        headings[i] = math.atan2(
            points[after, 1] - points[before, 1], points[after, 0] - points[before, 0]
        )
        if route.closed or reach <= i < count - reach:
            before, after = (i - reach) % count, (i + reach) % count
            in_x, in_y = points[i, 0] - points[before, 0], points[i, 1] - points[before, 1]
            out_x, out_y = points[after, 0] - points[i, 0], points[after, 1] - points[i, 1]
            turn = math.atan2(in_x * out_y - in_y * out_x, in_x * out_x + in_y * out_y)
            curvatures[i] = turn / (reach * route.spacing)
    return headings, curvatures


@kernel
def speed_profile(
    car: VehicleLimits, curvatures: Floats, spacing: float, closed: bool, caps: Floats, driven: bool
) -> Floats:
    """The most, up to `caps`, from which the car can slow for every corner.

    If `driven`, also no more than it can have gained since the last one.
    """
    count, speeds = len(caps), caps.copy()
    for i in range(count):
        low, high = 0.0, _MAX_MPS
        for _ in range(_HALVINGS):
            speed = (low + high) / 2
            front, rear, _ = demands(car, speed, 0.0, speed**2 * curvatures[i], 0.0)
            low, high = (speed, high) if max(front, rear) <= 1 else (low, speed)
        speeds[i] = min(speeds[i], low)
        if closed or i + 1 < count:  # the steering needs time to swing
            swing = car.wheelbase * abs(curvatures[(i + 1) % count] - curvatures[i])
            speeds[i] = min(speeds[i], car.steer_rate * spacing / max(swing, 1e-9))
    steps = 2 * count if closed else count - 1
    for step in range(steps, 0, -1):
        here, before = step % count, (step - 1) % count
        slowing = _most(car, speeds[here], curvatures[here], -1.0)
        speeds[before] = min(speeds[before], math.sqrt(speeds[here] ** 2 + 2 * slowing * spacing))
    for step in range(steps * driven):
        here, after = step % count, (step + 1) % count
        gaining = _most(car, speeds[here], curvatures[here], 1.0)
        speeds[after] = min(speeds[after], math.sqrt(speeds[here] ** 2 + 2 * gaining * spacing))
    return speeds


@inline
def _most(car: VehicleLimits, speed: float, curvature: float, direction: float) -> float:
    low, high = 0.0, _MAX_MPS2
    for _ in range(_HALVINGS):
        tried = (low + high) / 2
        front, rear, pedals = demands(car, speed, direction * tried, speed**2 * curvature, 0.0)
        low, high = (tried, high) if max(front, rear, pedals) <= 1 else (low, tried)
    return low
