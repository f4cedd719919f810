"""Draws a drive for RViz, and serves its live view. Its frames stay out of the car's own TF."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from fsai_sim.nodes.drive.channels import DriveContext
from fsai_sim.nodes.interfaces import tick_messages, topics
from fsai_sim.nodes.interfaces.messages import BASE_LINK, MAP
from fsai_sim.nodes.live.view import Feed
from fsai_sim.nodes.runtime.shared_process import Turns
from fsai_sim.nodes.viz import car_scene
from fsai_sim.nodes.viz.display_node import DisplayNode
from fsai_sim.nodes.viz.markers import WHITE, text
from fsai_sim.race.drive.reports import DriveStatus, Picture
from fsai_sim.support.clock import to_ticks
from fsai_sim.vehicle.state import CarState

_SHOWN = (
    *(topics.VIZ_CAR, topics.VIZ_DETECTIONS, topics.VIZ_MAP, topics.VIZ_TRAIL, topics.VIZ_OVERLAY),
    *(topics.PLAN, topics.LINE, topics.TF),
)


class DriveVisualizer(DisplayNode):
    def turns(self) -> Turns:
        context = self._drive = DriveContext(self)
        self._config = context.plan.race_for(context.settings.mission).config
        self._out = {topic.name: self.advertise(topic) for topic in _SHOWN}
        self._body, self._trail = car_scene.body_markers(self._config.vehicle), car_scene.Trail()
        self._status = DriveStatus()
        with self.serving():
            yield from self.show_frames(self._draw, self._make_feed)

    def _make_feed(self) -> Feed:
        from fsai_sim.nodes.live.drive_feed import DriveFeed

        return DriveFeed(self._drive, self._config)

    def _draw(self) -> bool:
        is_watched = any(out.get_subscription_count() for out in self._out.values())
        statuses, pictures = self._drive.status, self._drive.pictures
        self.reader.follow([statuses.topic, pictures.topic] * is_watched)
        if status := statuses.read(self.reader.take(statuses.topic)):
            self._status, words = status, f"{status.state}\n{status.reason or status.why_not_go}"
            words = status.state if status.state == "driving" else words
            self._show(topics.VIZ_OVERLAY, [text("overlay", 0, words, 0.3, WHITE, (0.0, 0.0, 2.0))])
        if picture := pictures.read(self.reader.take(pictures.topic)):
            self._draw_picture(picture)
        return is_watched

    def _draw_picture(self, picture: Picture) -> None:
        now = to_ticks(self.get_clock().now().nanoseconds / 1e9)
        self._out[topics.TF.name].publish(
            tick_messages.tf_message(now, (MAP, BASE_LINK, picture.pose))
        )
        steer = self._status.command.steering_angle
        self._show(
            topics.VIZ_CAR, self._body + car_scene.wheel_markers(self._config.vehicle, steer)
        )
        self._show(topics.VIZ_TRAIL, self._trail.extend(CarState(0, *picture.pose, picture.speed)))
        self._show(
            topics.VIZ_DETECTIONS, car_scene.detection_markers(_cones(picture.cones, BASE_LINK))
        )
        self._show(topics.VIZ_MAP, car_scene.map_markers(_cones(picture.mapped, MAP)))
        for topic, rows, frame in (
            (topics.PLAN, picture.plan, BASE_LINK),
            (topics.LINE, picture.line, MAP),
        ):
            points = np.reshape(rows, (-1, 2))
            self._out[topic.name].publish(tick_messages.path_message(points, now, frame))

    def _show(self, topic: topics.Topic, markers: list[Marker]) -> None:
        if markers:
            self._out[topic.name].publish(MarkerArray(markers=markers))


def _cones(rows: list[list[float]], frame: str) -> Any:
    """With the fields of a ConeArray."""
    x, y, colours = np.reshape(rows, (-1, 3)).T
    return SimpleNamespace(header=Header(frame_id=frame), x=x, y=y, colour=colours.astype(int))
