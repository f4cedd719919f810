"""The racing line: the quickest way through a lane, with the whole body clear of the cones.

Unknowns  at nodes 1.2 m apart: the offset n from the centre line, and the energy E = v² / 2
Motion    forward acceleration dE / ds, lateral acceleration 2 E k, with k the line's curvature
Cost      the lap's time, the sum of ds / v; small terms for smooth steering and a central line;
          and w / 2 times the square of each limit's excess
Limits    each axle's friction circle, the motors and brakes, the steering's lock and rate, and
          the body's clearance from the track boundaries
Method    damped Gauss-Newton with a line search, while the penalty w rises from 0.3 to 10
"""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from fsai_sim.stack.boundaries import Boundaries
from fsai_sim.stack.planning.lap_cost import Nodes
from fsai_sim.stack.planning.line_search import MIN_SPEED_MPS, improve
from fsai_sim.stack.speed_profile import Line, shape_of, speed_profile
from fsai_sim.stack.vehicle_limits import VehicleLimits
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats, distances_along, interpolate_rows, lengths
from fsai_sim.track.lane import SPACING_M, Route

NODE_M, SMOOTHING_M = 1.2, 1.5
# The penalty w at each step: from the centre line, and from a line that is nearly right.
_PENALTIES, _REFINING_PENALTIES = np.repeat([0.3, 1.0, 3.0, 10.0], 14), np.repeat([3.0, 10.0], 6)


class Planning:
    """Each `next` does one small piece of the work, so that a control loop can spread it out.

    As a generator does, it ends with a `StopIteration` that holds the line. Unlike one, it pickles.
    """

    def __init__(
        self,
        car: VehicleLimits,
        route: Route,
        boundaries: Boundaries,
        nodes: Nodes,
        last: "Planning | None",
    ) -> None:
        self._route, self._nodes, self._damping = route, nodes, 1.0
        self._unknowns, count = np.zeros(2 * len(nodes.slots)), len(nodes.slots)
        if last:
            before = last._by_node()
            places = np.arange(count) * len(before) / count
            start = interpolate_rows(places, np.arange(len(before), dtype=float), before)
            self._unknowns.reshape(-1, 2)[nodes.slots] = start
        else:
            self._unknowns[2 * nodes.slots + 1] = first_speeds(car, route, nodes) ** 2 / 2
        self._penalties = (_REFINING_PENALTIES if last else _PENALTIES).tolist()
        self._problem = car, boundaries, nodes, self._unknowns
        self._improve = compiled_for(improve, *self._problem, 0.0, 0.0, 0)

    def __iter__(self) -> "Planning":
        return self

    def __next__(self) -> None:
        if not self._penalties:
            raise StopIteration(_line_of(self._route, self._nodes, *self._by_node().T))
        self._damping = self._improve(*self._problem, self._penalties.pop(0), self._damping, 1)

    def _by_node(self) -> Floats:
        return self._unknowns.reshape(-1, 2)[self._nodes.slots]


def plan_line(
    car: VehicleLimits,
    route: Route,
    boundaries: Boundaries,
    clearance_m: float | Floats,
    grips: float | Floats = 1.0,
    last: Planning | None = None,
) -> Planning:
    """`grips` scales the tyres' friction. It and the clearance may differ along the route.

    From the `last` plan of nearly the same lane, it takes far fewer steps.
    """
    origin = route.points[0]  # coordinates such as UTM's would swamp the finite differences
    boundaries = boundaries._replace(posts=boundaries.posts - (*origin, 0))
    nodes = _nodes_along(route._replace(points=route.points - origin), clearance_m, grips)
    return Planning(car, route, boundaries, nodes, last)


def finish(planning: Planning) -> Line:
    while True:
        try:
            next(planning)
        except StopIteration as done:
            return done.value


def _nodes_along(route: Route, clearance_m: float | Floats, grips: float | Floats) -> Nodes:
    mode, total = "wrap" if route.closed else "nearest", len(route.points)
    smooth = gaussian_filter1d(route.points, SMOOTHING_M / route.spacing, 0, mode=mode)
    count = max(round(total * route.spacing / NODE_M), 16)
    index = np.linspace(0, total - (not route.closed), count, endpoint=not route.closed)
    curve = CubicSpline(
        np.arange(total + 1), np.vstack([smooth, smooth[0 if route.closed else -1]])
    )
    tangents = curve(index, 1)
    slots = np.argsort(np.argsort(np.minimum(np.arange(count), count - 0.5 - np.arange(count))))
    return Nodes(
        curve(index),
        np.ascontiguousarray(tangents[:, ::-1] * (-1, 1) / lengths(tangents)[:, None]),
        route.gate_at[index.astype(np.intp)],
        slots,
        route.closed,
        np.full(total, clearance_m, float)[index.astype(np.intp)],
        np.full(total, grips, float)[index.astype(np.intp)],
        np.zeros(count),
        np.zeros(count),
        np.full(count, np.inf),
    )


def first_speeds(car: VehicleLimits, route: Route, nodes: Nodes) -> Floats:
    spacing = float(lengths(nodes.centres[1:] - nodes.centres[:-1]).sum()) / (len(nodes.slots) - 1)
    curvatures = shape_of(route._replace(points=nodes.centres, spacing=spacing), 0.0)[1]
    caps = np.minimum(nodes.tops, car.torque_caps[-1, 0] * car.limits.wheel_radius)
    speeds = speed_profile(car, curvatures, spacing, route.closed, caps, True)
    return np.maximum(speeds, MIN_SPEED_MPS)


def _line_of(lane: Route, nodes: Nodes, offsets: Floats, energies: Floats) -> Line:
    count, origin = len(offsets), lane.points[0]
    order = np.arange(count + 1) % count if lane.closed else np.arange(1, count - 2)
    points = (nodes.centres + offsets[:, None] * nodes.normals)[order]
    known = distances_along(points)
    wanted = np.linspace(0, known[-1], round(known[-1] / SPACING_M), endpoint=False)
    curve = CubicSpline(known, points, bc_type="periodic" if lane.closed else "natural")
    gates = nodes.gates[order][np.searchsorted(known, wanted, "right") - 1]
    route = lane._replace(points=curve(wanted) + origin, spacing=float(wanted[1]), gate_at=gates)
    return Line(
        route, *shape_of(route, 2.0), np.sqrt(2 * np.interp(wanted, known, energies[order]))
    )
