"""Gathers the messages of one control tick, which arrive on several topics in any order."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from fsai_sim.nodes import messages, topics
from fsai_sim.nodes.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.race.status import RaceStatus
from fsai_sim.sensors.readings import MotionReadings, Odometry
from fsai_sim.sensors.suite import Readings


class Inputs(NamedTuple):
    origin: int
    status: RaceStatus
    readings: Readings
    truth: Odometry | None


class SensorInput:
    """Calls `on_tick` once for each complete tick, and `on_repeat` when one is sent again."""

    def __init__(
        self,
        node: SimNode,
        config: RunConfig,
        on_tick: Callable[[Inputs], None],
        on_repeat: Callable[[], None],
    ) -> None:
        self._on_tick, self._on_repeat = on_tick, on_repeat
        self._lockstep = config.graph.lockstep
        self._schedules = {
            topics.CONES.name: config.sensors.cones.schedule,
            topics.RAYS.name: config.sensors.rays.schedule(config.control.ticks),
        }
        every_tick = [topics.ODOMETRY, topics.IMU, topics.WHEELS, topics.RACE_STATUS]
        every_tick += [topics.GROUND_TRUTH] if config.map == "known" else []
        self._every_tick = [topic.name for topic in every_tick]
        self._newest: dict[str, Any] = {}
        self._times = dict.fromkeys([*self._every_tick, *self._schedules], 0)
        self._handled = 0
        for topic in (*every_tick, topics.CONES, topics.RAYS):
            node.listen(topic, partial(self._on_message, topic.name), topics.NEWEST)

    def _on_message(self, name: str, message: Any) -> None:
        time = messages.time_of(message)
        if name == topics.ODOMETRY.name and time == self._times[name] == self._handled:
            self._on_repeat()
        self._newest[name], self._times[name] = message, time
        now = min([self._times[name] for name in self._every_tick])
        if now <= self._handled:
            return
        origin = messages.origin_of(self._newest[topics.RACE_STATUS.name])
        if now >= origin and not (self._lockstep and self._frame_is_missing(origin, now)):
            self._handled = now
            self._on_tick(self._inputs(origin))

    def _frame_is_missing(self, origin: int, now: int) -> bool:
        due = {
            name: schedule.newest_delivered(now - origin)
            for name, schedule in self._schedules.items()
        }
        return any(tick >= 0 and self._times[name] < origin + tick for name, tick in due.items())

    def _inputs(self, origin: int) -> Inputs:
        def newest(topic: topics.Topic) -> Any:
            return self._newest[topic.name] if self._times.get(topic.name, 0) >= origin else None

        status = messages.race_status_from(newest(topics.RACE_STATUS))
        motion = MotionReadings(
            status.tick,
            messages.odometry_from(newest(topics.ODOMETRY)),
            messages.imu_from(newest(topics.IMU)),
            messages.wheels_from(newest(topics.WHEELS)),
        )
        cones, rays, truth = map(newest, (topics.CONES, topics.RAYS, topics.GROUND_TRUTH))
        readings = Readings(
            motion,
            cones and messages.detections_from(cones, origin),
            rays and messages.rays_from(rays, origin),
        )
        return Inputs(origin, status, readings, truth and messages.odometry_from(truth))
