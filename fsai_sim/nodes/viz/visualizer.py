"""Draws the race for RViz, and serves its live view.

It samples the graph at a frame rate, only while someone looks, and never holds it up.
"""

from functools import partial
from typing import Any

from visualization_msgs.msg import Marker, MarkerArray

from fsai_sim.nodes import topics
from fsai_sim.nodes.live.race_feed import RaceFeed
from fsai_sim.nodes.viz import car_scene, overlay, sensor_scene, track_scene
from fsai_sim.nodes.viz.display_node import DisplayNode
from fsai_sim.race import decoding

_FOLLOW_THE_CAR = topics.VIZ_CAR, topics.VIZ_TRAIL, topics.VIZ_OVERLAY, topics.VIZ_CONES


class Visualizer(DisplayNode):
    def run(self) -> None:
        with self.serving():
            race = self._race = self.await_race()
            self._prepare_markers()
            given = self.given_parameters()
            feed = RaceFeed(race, self.run_folder, given.get("replay", False), given.get("pace"))
            self.show_frames(self._draw, feed)

    def _prepare_markers(self) -> None:
        race, sensors = self._race, self._race.config.sensors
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
        self._cones_move = race.config.conditions.sensing.movable_cones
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
        if self._cones_move:
            self._senses.append((topics.CONE_POSES, topics.VIZ_CONES, self._moved_cones))

    def _draw(self) -> bool:
        senses = [sense for sense in self._senses if self._is_watched(sense[1])]
        of_car = [topics.STATE, topics.RACE_STATUS] * any(map(self._is_watched, _FOLLOW_THE_CAR))
        self.sampler.follow([*of_car, *(source for source, _, _ in senses)])
        for topic in of_car:
            if message := self.sampler.take(topic):
                self._newest[topic.name] = message
        if of_car:
            self._draw_car()
        for source, output, draw in senses:
            if message := self.sampler.take(source):
                self._show(output, draw(message))
        return bool(of_car or senses)

    def _moved_cones(self, message: Any) -> list[Marker]:
        return self._cones.place(message.poses)

    def _draw_car(self) -> None:
        if topics.STATE.name not in self._newest or topics.RACE_STATUS.name not in self._newest:
            return
        state = self._newest[topics.STATE.name]
        car = decoding.state_from(state)
        status = decoding.race_status_from(self._newest[topics.RACE_STATUS.name])
        if decoding.origin_of(state) != self._origin:
            self._trail, self._origin = car_scene.Trail(), decoding.origin_of(state)
            self._show(topics.VIZ_TRAIL, [Marker(header=state.header, action=Marker.DELETEALL)])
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
