"""Draws the race for RViz, and serves its live view.

It samples the graph at a frame rate, and never holds it up.
"""

from functools import partial
from typing import Any

from visualization_msgs.msg import Marker, MarkerArray

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.live.view import Feed
from fsai_sim.nodes.runtime.shared_process import Turns
from fsai_sim.nodes.viz import car_scene, overlay, sensor_scene, track_scene
from fsai_sim.nodes.viz.display_node import DisplayNode
from fsai_sim.sim.setup import track_objects

# Always followed: while the clock stands, they are not sent again for a display that opens.
_OF_CAR = topics.STATE, topics.RACE_STATUS
_FOLLOW_THE_CAR = topics.VIZ_CAR, topics.VIZ_TRAIL, topics.VIZ_OVERLAY


class Visualizer(DisplayNode):
    def turns(self) -> Turns:
        with self.serving():
            self._race = self.await_race()
            self._prepare_markers()
            yield from self.show_frames(self._draw, self._make_feed)

    def _make_feed(self) -> Feed:
        from fsai_sim.nodes.live.race_feed import RaceFeed  # most launches never need it

        given = self.given_parameters()
        return RaceFeed(self._race, self.run_folder, given.get("replay", False), given.get("pace"))

    def _prepare_markers(self) -> None:
        race, sensors = self._race, self._race.config.sensors
        self._out = {
            topic.name: self.advertise(topic)
            for topic in topics.ALL
            if topic.name.startswith("viz/")
        }
        objects = track_objects(race)
        self._cones = track_scene.ConeMarkers(objects)
        self._hit: tuple[int, ...] = ()
        self._body = car_scene.body_markers(race.actual_vehicle)
        self._trail, self._origin, self._tick = car_scene.Trail(), decoding.FIRST_ORIGIN, 0
        self._show(topics.VIZ_CONES, self._cones.update(self._hit, 0.0))
        self._show(topics.VIZ_LANE, track_scene.lane_markers(race.track))
        self._newest: dict[str, Any] = {}
        self._cones_move = race.config.conditions.sensing.movable_cones or objects.can_change
        rays = partial(car_scene.ray_markers, reach=sensors.rays.range_m)
        self._senses: list[tuple[topics.Topic, topics.Topic, Any]] = [
            (topics.CONES, topics.VIZ_DETECTIONS, car_scene.detection_markers),
            (topics.MAPPED, topics.VIZ_MAP, car_scene.map_markers),
            (topics.RAYS, topics.VIZ_RAYS, rays),
            (topics.TARGETS, topics.VIZ_TARGETS, car_scene.target_markers),
            (topics.EXPLANATION, topics.VIZ_EXPLANATION, overlay.explanation_markers),
        ]
        if sensors.gnss.enabled:
            fix = partial(sensor_scene.fix_markers, gnss=sensors.gnss)
            self._senses.append((topics.FIX, topics.VIZ_GNSS, fix))
        if sensors.ground_speed.enabled:
            arrow = sensor_scene.ground_speed_markers
            self._senses.append((topics.GROUND_SPEED, topics.VIZ_GROUND_SPEED, arrow))
        moved = topics.CONE_POSES, topics.VIZ_CONES, self._moved_cones
        self._latched = [moved] if self._cones_move else []

    def _draw(self) -> bool:
        watched = [sense for sense in self._senses if self._is_watched(sense[1])]
        senses = watched + self._latched
        self.reader.follow([*_OF_CAR, *(source for source, _, _ in senses)])
        for topic in _OF_CAR:
            if message := self.reader.take(topic):
                self._newest[topic.name] = message
        self._draw_car()
        for source, output, draw in senses:
            if message := self.reader.take(source):
                self._show(output, draw(message))
        return bool(watched) or any(map(self._is_watched, _FOLLOW_THE_CAR))

    def _moved_cones(self, message: Any) -> list[Marker]:
        return self._cones.place(message.poses)

    def _draw_car(self) -> None:
        if topics.STATE.name not in self._newest or topics.RACE_STATUS.name not in self._newest:
            return
        state = self._newest[topics.STATE.name]
        car = decoding.state_from(state)
        status = decoding.race_status_from(self._newest[topics.RACE_STATUS.name])
        if decoding.origin_of(state) != self._origin or car.tick < self._tick:  # a reset
            self._trail, self._origin = car_scene.Trail(), decoding.origin_of(state)
            self._show(topics.VIZ_TRAIL, [Marker(header=state.header, action=Marker.DELETEALL)])
        self._tick = car.tick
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

    def _is_watched(self, topic: topics.Topic) -> bool:
        return bool(self._out[topic.name].get_subscription_count())

    def _show(self, topic: topics.Topic, markers: list[Marker]) -> None:
        if markers:
            self._out[topic.name].publish(MarkerArray(markers=markers))
