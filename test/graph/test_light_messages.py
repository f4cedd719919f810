"""Light messages against rclpy's own, whose padding is arbitrary: so they are compared as read."""

import numpy as np
import pytest
from geometry_msgs.msg import Pose, PoseStamped, TransformStamped
from rclpy.serialization import deserialize_message

from fsai_sim.analysis.bags import decoding
from fsai_sim.inputs.readings import Odometry
from fsai_sim.nodes.interfaces import messages, tick_messages, topics
from fsai_sim.nodes.interfaces.light_messages import light, serialise
from fsai_sim.support import geometry
from fsai_sim.vehicle.state import CarState

KINDS = {
    topic.type
    for topic in topics.ALL
    if topic.qos is not topics.LATCHED and not topic.name.startswith("viz/")
}
ITEMS = {f"geometry_msgs/{kind.__name__}": kind for kind in (Pose, PoseStamped, TransformStamped)}


def drawn(kind, rng):
    if kind == "string":
        return "".join(rng.choice(list("aé/"), rng.integers(9)))
    if kind in ("double", "float"):
        return float(np.float32(rng.normal()))
    return bool(rng.integers(2)) if kind == "boolean" else int(rng.integers(256))


def filled(message_class, rng):
    """One of rclpy's and a light one, with the same random fields."""
    real, ours = message_class(), light(message_class)()
    for name, kind in real.get_fields_and_field_types().items():
        default, item = getattr(ours, name), kind.removeprefix("sequence<").strip(">")
        count = len(default) if "[" in kind else rng.integers(4)
        if item in ITEMS and item != kind:
            pairs = [filled(ITEMS[item], rng) for _ in range(count)]
            values = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        elif "/" in kind:
            values = filled(default.rclpy_class, rng)
        elif "[" in kind or item != kind:
            items = [drawn(item.partition("[")[0], rng) for _ in range(count)]
            values = items, items if item == "string" else np.array(items, default.dtype)
        else:
            values = (drawn(kind, rng),) * 2
        setattr(real, name, values[0])
        setattr(ours, name, values[1])
    return real, ours


@pytest.mark.parametrize("kind", sorted(KINDS, key=str), ids=lambda kind: kind.__name__)
def test_rclpy_reads_a_light_message_as_its_own(kind):
    assert deserialize_message(serialise(light(kind)()), kind) == kind()
    rng = np.random.default_rng(0)
    for _ in range(30):
        real, ours = filled(kind, rng)
        assert deserialize_message(serialise(ours), kind) == real


@pytest.mark.parametrize("frame", ["", "map", "odom", "base_link", "a_teams_frame"])
@pytest.mark.parametrize("count", [0, 1, 2, 3, 40])
def test_and_a_path(frame, count):
    points, head = np.random.default_rng(0).normal(size=(2, count)).T, messages.header(123, frame)
    poses = [PoseStamped(header=head, pose=messages.pose_message(x, y)) for x, y in points]
    heard = deserialize_message(tick_messages.path_message(points, 123, frame), topics.PATH.type)
    assert heard == topics.PATH.type(header=head, poses=poses)


def test_a_models_own_states_go_with_the_state():
    car = CarState(tick=7, x=1.5, extra=(2.0, 3.0))
    state = tick_messages.state_message(car, 107, "us")
    heard = tick_messages.to_rclpy(tick_messages.model_state_message(state, car.extra))
    assert decoding.state_from(heard.state)._replace(extra=tuple(heard.extra)) == car


def test_a_light_message_becomes_one_of_rclpys():
    odometry = Odometry(geometry.Pose(1.0, 2.0, 0.0), 3.0, 4.0, 5.0)
    message = tick_messages.to_rclpy(tick_messages.odometry_message(odometry, 123, "map"))
    assert (type(message), decoding.odometry_from(message)) == (topics.ODOMETRY.type, odometry)
