"""What the launch says, and does, for a team's node that does not get the car to move."""

import shlex
import sys

import pytest
from ackermann_msgs.msg import AckermannDriveStamped

from fsai_sim.nodes.interfaces import topics
from fsai_sim.race.config import load_config

FAST = {"track": "acceleration", "lockstep": True, "speed": "max", "rules__stuck_s": 1}


def test_a_sensor_that_is_waited_for_is_switched_on_and_stays_in_the_runs_configuration(ros):
    fixes, out = ros.watch(topics.FIX), ros.node.create_publisher(AckermannDriveStamped, "cmd", 10)

    def answer(odometry):
        command = AckermannDriveStamped(header=odometry.header)
        command.drive.speed = 15.0 if fixes else 0.0
        out.publish(command)

    ros.node.create_subscription(topics.ODOMETRY.type, "odom", answer, 10)
    graph = ros.launch(controller="none", rules__auto_stop=True, **FAST)
    assert graph.wait() == 0
    assert "/test subscribes to /gnss/fix, but the sensor gnss is off" in graph.output
    assert (graph.result.error, "DNF" in graph.output) == (None, False)
    assert load_config(graph.folder / "config.yaml").sensors.gnss.enabled


@pytest.mark.slow
def test_a_sensor_is_switched_on_for_a_program_on_can(ros):
    pytest.importorskip("cantools")
    (ros.folder / "stack.py").write_text(
        "import sys, rclpy, rclpy.qos, sensor_msgs.msg as m\n"
        "rclpy.init()\n"
        "node, qos = rclpy.create_node('stack'), rclpy.qos.qos_profile_sensor_data\n"
        "node.create_subscription(m.NavSatFix, 'gnss/fix', lambda _: sys.exit('a fix'), qos)\n"
        "rclpy.spin(node)\n"
    )
    program = f"{shlex.quote(sys.executable)} stack.py"
    graph = ros.launch(track="acceleration", interface="can", program=program)
    assert graph.wait() == 1
    assert graph.result.program.last_lines[-1] == "a fix"
    assert load_config(graph.folder / "config.yaml").sensors.gnss.enabled


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [{"controller": "none"}, {"interface": "eufs"}])
def test_a_publisher_on_another_name_is_named_on_the_terminal_and_in_the_result(ros, arguments):
    ros.node.create_publisher(AckermannDriveStamped, "drive", 10)
    graph = ros.launch(track="acceleration", **arguments)
    ros.until(lambda: "-r /drive:=/cmd" in graph.output)
    assert graph.interrupt() == 1
    assert graph.result.reason == "interrupted"
    assert graph.result.error.endswith("listens on /cmd: remap it with --ros-args -r /drive:=/cmd")


@pytest.mark.slow
def test_stuck_behind_a_bridge_says_that_the_commands_stopped(ros):
    states, command = ros.watch(topics.STATE, "fsai/"), AckermannDriveStamped()
    command.drive.acceleration = 0.2
    out = ros.node.create_publisher(AckermannDriveStamped, "cmd", 10)
    timer = ros.node.create_timer(0.02, lambda: out.publish(command))
    graph = ros.launch(track="acceleration", interface="eufs", rules__stuck_s=3)
    ros.until_moving(states, 0.05)
    timer.cancel()
    assert (graph.wait(), graph.result.reason) == (1, "stuck")
    assert graph.result.explanation.endswith("The stack's commands had stopped.")
