"""The 3D lidar and the camera of a race that follows the wall clock.

In `perception` they would hold up the wheels and the IMU. Here they can also skip frames: those
that nobody listens to, and those that are stale, since a newer one is due.
"""

from collections import deque
from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.race.event_watch import EventWatch
from fsai_sim.nodes.race.perception.sensor_output import SensorOutput
from fsai_sim.nodes.race.true_state import listen_to_car
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.sim.sensors.suite import live_cones_of
from fsai_sim.sim.setup import schedule_of
from fsai_sim.vehicle.state import CarState


class Renderer(SimNode):
    def run(self) -> None:
        race = self._race = self.await_race()
        self._output = SensorOutput(self, race, race.config.rendered_apart)
        self._output.warm_up()
        self._captures = {name: schedule_of(race.config, name) for name in self._output.names}
        self._states: deque[tuple[int, CarState]] = deque()
        self._begin(decoding.FIRST_ORIGIN)
        self.await_recorder(race.config)
        listen_to_car(self, race, self._on_state)
        while True:
            self.spin_until(lambda: self._states)
            waiting = 0
            while waiting < (waiting := len(self._states)):
                self.spin_once(0.0)
            self._step(*self._states.popleft())

    def _begin(self, origin: int) -> None:
        self._origin, self._tick, self._events = origin, -1, EventWatch(self._race)
        self._cones = live_cones_of(self._race, self._events.timeline)
        self._output.begin(origin, self._cones)

    def _on_state(self, car: CarState, message: Any) -> None:
        self._states.append((decoding.origin_of(message), car))

    def _step(self, origin: int, car: CarState) -> None:
        if origin != self._origin:
            self._begin(origin)
        if car.tick == self._tick:
            return
        self._tick = car.tick
        self._events.see(car)
        self._cones.update(car)
        self._cones.follow_events()
        due = [name for name, captures in self._captures.items() if captures.is_due(car.tick)]
        late = [name for name in due if self._is_stale(name) and self._output.is_heard(name)]
        if late:
            warning = f"{' and '.join(late)}: frames are skipped, to keep up with the clock"
            self.get_logger().warning(warning, throttle_duration_sec=30)
        self._output.step(car, late + [name for name in due if not self._output.is_heard(name)])

    def _is_stale(self, name: str) -> bool:
        if not self._states:
            return False
        origin, newest = self._states[-1]
        is_reset = origin != self._origin
        return is_reset or self._captures[name].next_capture(self._tick) <= newest.tick
