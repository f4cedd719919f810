"""Publishes a controller's map, its racing line and where it believes `odom` to be."""

import math
from typing import Any

from tf2_msgs.msg import TFMessage

from fsai_sim.nodes import messages, topics
from fsai_sim.nodes.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.race.driver import Driver
from fsai_sim.race.view import SURVEY_TICKS
from fsai_sim.support.geometry import Pose

_LINE_TICKS = 5 * SURVEY_TICKS  # a path is slow to build


class SurveyOutput:
    """The frame `start` lays that map over the track. The controller itself never learns it."""

    def __init__(self, node: SimNode, config: RunConfig) -> None:
        self._start: Pose | None = None
        self._cones_out, self._line_out = node.advertise(topics.MAPPED), node.advertise(topics.LINE)
        self._tf_out = (
            node.advertise(topics.TF) if config.graph.map_to_odom == "controller" else None
        )
        self._every, self._has_line = config.control.ticks, False
        node.listen(topics.TF_STATIC, self._on_frames)

    def publish(self, driver: Driver, tick: int, now: int) -> None:
        if not self._start or not (survey := driver.survey(self._start)):
            return
        if self._tf_out:
            link = messages.transform_message(messages.MAP, messages.ODOM, survey.odom, now)
            self._tf_out.publish(TFMessage(transforms=[link]))
        if tick % SURVEY_TICKS < self._every:
            if survey.cones:
                self._cones_out.publish(messages.mapped_message(survey.cones, now))
            if len(survey.line) and (not self._has_line or tick % _LINE_TICKS < self._every):
                self._line_out.publish(messages.path_message(survey.line, now, messages.MAP))
            self._has_line = bool(len(survey.line))

    def _on_frames(self, message: Any) -> None:
        for link in message.transforms:
            if link.child_frame_id == messages.START:
                shift, turn = link.transform.translation, link.transform.rotation
                self._start = Pose(shift.x, shift.y, 2 * math.atan2(turn.z, turn.w))
