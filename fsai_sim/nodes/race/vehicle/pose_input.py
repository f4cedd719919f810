"""RViz's 2D Pose Estimate, which places the car."""

import math
from collections.abc import Callable
from typing import Any

from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.entry import Race
from fsai_sim.race.placing import placed_at
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose, wrap_angle


def listen_to_initial_pose(node: SimNode, race: Race, place: Callable[[Pose], None]) -> None:
    def on_pose(message: Any) -> None:
        at, turn = message.pose.pose.position, message.pose.pose.orientation
        pose = Pose(at.x, at.y, wrap_angle(2 * math.atan2(turn.z, turn.w)))
        try:
            if message.header.frame_id not in ("", messages.MAP):
                raise InputError(f"its frame is {message.header.frame_id}, and must be map")
            placed_at(race, pose)
        except InputError as refusal:
            node.get_logger().warning(f"initialpose is ignored: {refusal}")
            return
        node.get_logger().info("the car is placed, and is not timed until sim/reset")
        place(pose)

    node.listen(topics.INITIAL_POSE, on_pose)
