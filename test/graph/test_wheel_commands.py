"""Wheel torques in the graph."""

import math

import pytest
from test_lockstep import assert_same_as_in_process

from fsai_sim import msg
from helpers import read_telemetry

MOTORS = {"vehicle__drive__wheel_motors": True, "conditions": "race_day"}


def test_the_allocator_gives_the_digits_of_one_process_and_its_bag_replays(ros, oval):
    graph = ros.launch(
        track=oval,
        speed="max",
        record=True,
        vehicle__drive__allocator=True,
        vcu__ready_s=0.2,
        rules__timeout_s=4,
        **MOTORS,
    )
    graph.wait()
    assert "Traceback" not in graph.output
    assert "publishers send commands" not in graph.output
    assert read_telemetry(graph.folder)["torque_rr"].any()
    assert_same_as_in_process(graph)
    replay = ros.start("replay", "-m", "fsai_sim", "replay", str(graph.folder / "bag"))
    assert replay.wait() == 0
    assert "wheel torque 0 Nm" in replay.output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("car", "torque", "error"),
    [
        (MOTORS, 40.0, None),
        (MOTORS, math.nan, "wheel_torques_nm[0] is NaN"),
        ({}, 40.0, "wheel torques need a car with vehicle.drive.wheel_motors"),
    ],
)
def test_a_nodes_torques_drive_the_car_or_end_the_race_with_the_reason(ros, car, torque, error):
    publisher = ros.node.create_publisher(msg.WheelCommand, "wheel_command", 10)
    command = msg.WheelCommand(wheel_torques_nm=[torque] * 4)
    ros.node.create_timer(0.02, lambda: publisher.publish(command))
    brief = {"vcu__watchdog_s": 2, "rules__timeout_s": 1}
    graph = ros.launch(track="acceleration", controller="none", **brief, **car)
    ros.until(lambda: (graph.folder / "result.json").exists())
    graph.wait()
    if error:
        assert graph.result.reason == "controller_error"
        assert graph.result.error.endswith(error)
    else:
        assert read_telemetry(graph.folder)["vx"].max() > 1
