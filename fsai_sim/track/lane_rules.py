"""Progress, standing still, contact and leaving the lane, for the referee and for training.

A pose is that of the rear axle, with its heading as a cosine and a sine.
"""

import math

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.outline import Outline, touches_segment
from fsai_sim.track.lane import Route
from fsai_sim.track.locate import is_on_lane, locate

# Training gives up after anything over 3 s, far sooner than the referee: waiting teaches nothing.
TRAINING_STUCK_S = math.nextafter(3.0, math.inf)
_PROGRESS_M = 1.0
_SPINE_HALF_WIDTH_M = 0.2

Placement = tuple[float, float, float, float]  # x, y, cos, sin


@inline
def locate_ahead(
    route: Route, pose: Placement, ahead: float, last_station: float
) -> tuple[float, float]:
    """The station and offset of a point on the car's axis.

    The referee follows the nose, which trips the timing line. Training follows the front axle.
    """
    x, y, cos, sin = pose
    return locate(route, x + cos * ahead, y + sin * ahead, last_station)


@inline
def note_progress(station: float, milestone: float, waited: float) -> tuple[float, float]:
    """The milestone and the wait since it: both start anew a metre past the last one."""
    return (station, 0.0) if station > milestone + _PROGRESS_M else (milestone, waited)


@inline
def is_stuck(waited_s: float, limit_s: float) -> bool:
    return waited_s >= limit_s


@inline
def is_on_course(
    route: Route, pose: Placement, wheelbase: float, half_track: float, station: float
) -> bool:
    """The competition's rule: at least one wheel is on the lane."""
    x, y, cos, sin = pose
    for along in (0.0, wheelbase):
        for across in (half_track, -half_track):
            wheel_x, wheel_y = x + cos * along - sin * across, y + sin * along + cos * across
            if is_on_lane(route, wheel_x, wheel_y, station):
                return True
    return False


@inline
def touches_cone(body: Outline, pose: Placement, cones: Floats, cone: int) -> bool:
    """The competition's rule. `cones` has rows of x, y and radius."""
    return bool(squared_gap(body, pose, cones, cone) <= cones[cone, 2] ** 2)


@inline
def squared_gap(body: Outline, pose: Placement, cones: Floats, cone: int) -> float:
    """From the body to the cone's centre."""
    x, y, cos, sin = pose
    dx, dy = cones[cone, 0] - x, cones[cone, 1] - y
    along, across = cos * dx + sin * dy, cos * dy - sin * dx
    gap_along = max(along - body.nose, -body.tail - along, 0.0)
    gap_across = max(abs(across) - body.half_width, 0.0)
    return gap_along**2 + gap_across**2


@inline
def edge_contact(
    body: Outline, margin: float, wheelbase: float, pose: Placement, edges: Floats, near: range
) -> tuple[bool, bool]:
    """Training's stricter rules: whether the car touches an edge, and whether it has left the lane.

    Rays show edges and not cones, so the body touches anywhere within `margin` of an edge. It has
    left once an edge cuts the line between the axles: the rays no longer look along the lane.
    """
    x, y, cos, sin = pose
    padded = Outline(body.nose + margin, body.tail + margin, body.half_width + margin)
    spine = Outline(wheelbase, 0.0, _SPINE_HALF_WIDTH_M)
    touching = off = False
    for edge in near:
        ends = edges[edge, 0] - x, edges[edge, 1] - y, edges[edge, 2] - x, edges[edge, 3] - y
        if touches_segment(padded, cos, sin, *ends):
            touching = True
            off |= touches_segment(spine, cos, sin, *ends)
    return touching, off
