"""The cones as they now stand or lie: what every sensor sees."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.sim.events.objects import TrackObjects, with_added
from fsai_sim.sim.events.timeline import NO_EVENTS, Timeline
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.nearby import Nearby
from fsai_sim.support.outline import Outline
from fsai_sim.track.cones import BIG_CONE_RADIUS_M, Cones
from fsai_sim.track.lane_rules import touches_cone
from fsai_sim.vehicle.parameters import Body, outline_of
from fsai_sim.vehicle.state import CarState

MOST_MOVED_M = 3.0  # from its place on the track, so a search around those places need add no more
_ALWAYS_FALLS_MPS = 8.0
_CARRIED_S = 0.25  # how long a struck cone keeps up with the car, at most


class LiveCones:
    """The arrays change in place. Without a `body`, no cone ever moves."""

    def __init__(
        self,
        given: Cones | TrackObjects,
        body: Body | None = None,
        rng: np.random.Generator | None = None,
        timeline: Timeline = NO_EVENTS,
    ) -> None:
        objects = self.objects = with_added(given) if isinstance(given, Cones) else given
        cones = self.placed = objects.cones
        self.timeline, self._followed, self.present = timeline, -1, objects.present(())
        self.positions, self.colours, self.radii = (
            cones.positions.copy(),
            cones.colours,
            objects.radii,
        )
        self.fallen = objects.fallen.copy()
        self.headings = np.zeros(len(cones))  # where a fallen cone's tip points
        self.can_move = body is not None
        if body:
            self._body, self._half_width = outline_of(body), body.width_m / 2
            self._rng = rng or np.random.default_rng(0)
            self._circles = np.column_stack([self.positions, self.radii])
            self._nearby = self.within(math.hypot(body.length_m, body.width_m), obstacles=False)
            near = self._nearby.around(0, 0)
            self._struck = compiled_for(_struck, self._body, self._circles, near, 0.0, 0.0, 0.0)

    @property
    def is_cone_there(self) -> NDArray[np.bool_]:
        return self.present & ~self.objects.is_obstacle

    def within(self, reach_m: float, obstacles: bool = True) -> Nearby:
        """For finding every cone that may be that near, wherever it has been moved to."""
        margin = MOST_MOVED_M + BIG_CONE_RADIUS_M if self.can_move else 0.0
        if self.objects.can_change:
            return _NearbyPresent(self.objects, self.present, reach_m + margin, obstacles)
        return Nearby(self.placed.positions, reach_m + margin)

    def follow_events(self) -> None:
        """After this tick's `update`."""
        if self.timeline.changed_at != self._followed:
            self._followed = self.timeline.changed_at
            self.present[:] = self.objects.present(self.timeline.active)

    def update(self, car: CarState) -> None:
        """Call once a tick."""
        if self.can_move:
            near = self._nearby.around(car.x, car.y)
            cone = self._struck(self._body, self._circles, near, car.x, car.y, car.yaw)
            if cone >= 0:
                self._knock(cone, car)

    def _knock(self, cone: int, car: CarState) -> None:
        """Clear of the car's nearer side, and further the faster it is hit."""
        ((ahead, left),) = car.pose.to_local(self.positions[cone : cone + 1])
        carried, thrown, falls, turn = self._rng.random(4)
        speed = abs(car.vx)
        ahead += carried * _CARRIED_S * car.vx
        left = math.copysign(
            self._half_width + 1.5 * self.radii[cone] + 0.08 * thrown * speed, left
        )
        home = self.placed.positions[cone]
        moved = car.pose.to_parent(np.array([[ahead, left]]))[0] - home
        moved *= MOST_MOVED_M / max(math.hypot(*moved), MOST_MOVED_M)
        self.positions[cone] = self._circles[cone, :2] = home + moved
        if falls * _ALWAYS_FALLS_MPS < speed:
            self.fallen[cone], self.headings[cone] = True, math.tau * turn


class _NearbyPresent(Nearby):
    """While no event acts it finds what `Nearby` does, so that the sensors' draws are the same."""

    def __init__(
        self, objects: TrackObjects, present: NDArray[np.bool_], reach_m: float, obstacles: bool
    ) -> None:
        reaches: Any = reach_m + objects.radii * objects.is_obstacle
        super().__init__(objects.cones.positions, reaches)
        self._present, self._wanted = present, obstacles | ~objects.is_obstacle

    def around(self, x: float, y: float) -> Indices:
        near = super().around(x, y)
        return near[self._present[near] & self._wanted[near]]


@kernel
def _struck(body: Outline, circles: Floats, near: Indices, x: float, y: float, yaw: float) -> int:
    """A cone that the body touches, or -1."""
    pose = x, y, math.cos(yaw), math.sin(yaw)
    for cone in near:
        if touches_cone(body, pose, circles, cone):
            return int(cone)
    return -1
