"""Draws the race for RViz. It samples the graph at a frame rate, and never holds it up."""

import time
from functools import partial
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from visualization_msgs.msg import Marker, MarkerArray

from fsai_sim.nodes import topics
from fsai_sim.nodes.base import SimNode
from fsai_sim.nodes.shared_process import Turns
from fsai_sim.nodes.tick_messages import to_rclpy
from fsai_sim.nodes.viz import car_scene, overlay, sensor_scene, track_scene
from fsai_sim.race import decoding

_FRAME_S = 0.05
_INPUTS = (
    topics.STATE,
    topics.RACE_STATUS,
    topics.CONES,
    topics.RAYS,
    topics.TARGETS,
    topics.EXPLANATION,
    topics.MAPPED,
)


class Visualizer(SimNode):
    def make_executor(self) -> SingleThreadedExecutor:
        """One that queues nothing for the messages that are skipped."""
        return SingleThreadedExecutor()

    def turns(self) -> Turns:
        race = self._race = self.await_race()
        self._out = {
            topic.name: self.advertise(topic)
            for topic in topics.ALL
            if topic.name.startswith("viz/")
        }
        self._cones = track_scene.ConeMarkers(race.track)
        self._hit: tuple[int, ...] = ()
        self._body = car_scene.body_markers(race.actual_vehicle)
        self._trail, self._origin = car_scene.Trail(), decoding.FIRST_ORIGIN
        self._show(topics.VIZ_CONES, self._cones.update(self._hit, 0.0))
        self._show(topics.VIZ_LANE, track_scene.lane_markers(race.track))
        self._newest: dict[str, Any] = {}
        self._fresh: set[str] = set()
        sensors, inputs = race.config.sensors, list(_INPUTS)
        inputs += [topics.FIX] * bool(sensors.gnss.enabled)
        inputs += [topics.GROUND_SPEED] * bool(sensors.ground_speed.enabled)
        for topic in inputs:
            self.listen(topic, partial(self._keep, topic.name), topics.SAMPLED)
        self._cones_move = race.config.conditions.sensing.movable_cones
        if self._cones_move:
            self.listen(topics.CONE_POSES, self._draw_moved_cones)
        while True:
            yield from self._await_frame(len(inputs) + 2)
            self._draw_car()
            self._draw_senses()
            self._fresh.clear()

    def _await_frame(self, most_messages: int) -> Turns:
        if self.exchange:
            due = time.monotonic() + _FRAME_S
            while (left_s := due - time.monotonic()) > 0:
                yield left_s
        else:
            time.sleep(_FRAME_S)
            for _ in range(most_messages):
                yield 0.0

    def _keep(self, name: str, message: Any) -> None:
        self._newest[name] = message
        self._fresh.add(name)

    def _draw_moved_cones(self, message: Any) -> None:
        self._show(topics.VIZ_CONES, self._cones.place(message.poses))

    def _draw_car(self) -> None:
        if topics.STATE.name not in self._newest or topics.RACE_STATUS.name not in self._newest:
            return
        state = self._newest[topics.STATE.name]
        car = decoding.state_from(state)
        status = decoding.race_status_from(self._newest[topics.RACE_STATUS.name])
        if decoding.origin_of(state) != self._origin:
            self._trail, self._origin = car_scene.Trail(), decoding.origin_of(state)
            wipe = Marker(header=to_rclpy(state.header), action=Marker.DELETEALL)
            self._show(topics.VIZ_TRAIL, [wipe])
        if status.hit_cones != self._hit and not self._cones_move:
            self._hit = status.hit_cones
            self._show(topics.VIZ_CONES, self._cones.update(self._hit, car.yaw))
        if self._is_watched(topics.VIZ_CAR):
            self._show(
                topics.VIZ_CAR,
                self._body + car_scene.wheel_markers(self._race.actual_vehicle, car.steer),
            )
        if self._is_watched(topics.VIZ_TRAIL):
            self._show(topics.VIZ_TRAIL, self._trail.extend(car))
        if self._is_watched(topics.VIZ_OVERLAY):
            self._show(topics.VIZ_OVERLAY, overlay.telemetry_markers(car, status, self._race.laps))

    def _draw_senses(self) -> None:
        rays = partial(car_scene.ray_markers, reach=self._race.config.sensors.rays.range_m)
        fix = partial(sensor_scene.fix_markers, gnss=self._race.config.sensors.gnss)
        for source, output, draw in (
            (topics.CONES, topics.VIZ_DETECTIONS, car_scene.detection_markers),
            (topics.MAPPED, topics.VIZ_MAP, car_scene.map_markers),
            (topics.RAYS, topics.VIZ_RAYS, rays),
            (topics.TARGETS, topics.VIZ_TARGETS, car_scene.target_markers),
            (topics.EXPLANATION, topics.VIZ_EXPLANATION, overlay.explanation_markers),
            (topics.FIX, topics.VIZ_GNSS, fix),
            (topics.GROUND_SPEED, topics.VIZ_GROUND_SPEED, sensor_scene.ground_speed_markers),
        ):
            if source.name in self._fresh and self._is_watched(output):
                self._show(output, draw(to_rclpy(self._newest[source.name])))

    def _is_watched(self, topic: topics.Topic) -> bool:
        return bool(self._out[topic.name].get_subscription_count())

    def _show(self, topic: topics.Topic, markers: list[Marker]) -> None:
        if markers:
            self._out[topic.name].publish(MarkerArray(markers=markers))
