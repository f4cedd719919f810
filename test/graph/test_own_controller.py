"""Controllers from outside the launch, and the services that run a mission by hand."""

import math
import signal
from itertools import pairwise

import numpy as np
import pytest
from rclpy.qos import qos_profile_sensor_data
from std_srvs.srv import SetBool

from fsai_sim import msg, srv
from fsai_sim.nodes.interfaces import topics
from helpers import ROOT, read_telemetry

LOOKAHEAD = "-m", "fsai_sim.nodes", "lookahead_controller", "--ros-args"
# Free-running on a busy test machine, a late command is no fault of the product's.
RELAXED = {"vcu__watchdog_s": 2}


@pytest.mark.slow
def test_the_example_node_joins_a_lockstep_race_late_and_finishes(ros, oval):
    states = ros.watch(topics.STATE)
    graph = ros.launch(
        track=oval, controller="none", conditions="default", lockstep=True, speed="max"
    )
    ros.until(lambda: len(states) > 2)
    assert {state.tick for state in states} == {0}
    ros.start("example", ROOT / "examples/ackermann_node.py")
    assert graph.wait() == 0
    assert (graph.result.command_sources, graph.result.is_clean) == (["ray_follower"], True)
    assert read_telemetry(graph.folder)["vx"].max() == pytest.approx(4, abs=0.1)


def test_best_effort_ackermann_by_acceleration_until_it_falls_silent(ros):
    states, command = ros.watch(topics.STATE), topics.ACKERMANN.type()
    command.drive.acceleration = 2.0
    publisher = ros.node.create_publisher(type(command), "cmd", qos_profile_sensor_data)
    timer = ros.node.create_timer(0.02, lambda: publisher.publish(command))
    graph = ros.launch(track="acceleration", controller="none", one_process=True, **RELAXED)
    ros.until_moving(states)
    assert states[-1].ax == pytest.approx(2, abs=0.02)
    timer.cancel()
    assert graph.wait() == 1
    assert (graph.result.reason, graph.result.command_sources) == ("controller_silent", ["cmd"])


@pytest.mark.parametrize(
    ("field", "arguments", "reason"),
    [
        ("speed", {"controller": "none"}, "controller_error"),
        pytest.param(
            "steering_angle", {"tracker": "none"}, "tracker_error", marks=pytest.mark.slow
        ),
        pytest.param(
            "acceleration",
            {"controller": "none", "interface": "eufs"},
            "controller_error",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_nan_from_a_node_is_an_error_that_names_the_field(ros, field, arguments, reason):
    command = topics.ACKERMANN.type()
    setattr(command.drive, field, math.nan)
    publisher = ros.node.create_publisher(type(command), "cmd", 10)
    ros.node.create_timer(0.02, lambda: publisher.publish(command))
    graph = ros.launch(track="acceleration", **arguments)
    ros.until(lambda: (graph.folder / "result.json").exists())
    assert (graph.wait(), graph.result.reason) == (1, reason)
    assert graph.result.error.endswith(f"{field} is NaN")


@pytest.mark.slow
def test_wild_commands_at_a_kilohertz_from_two_publishers_break_nothing(ros):
    states, rng = ros.watch(topics.STATE), np.random.default_rng(0)
    publishers = [ros.node.create_publisher(msg.DriveCommand, "command", 10) for _ in range(2)]

    def send():
        steer, throttle = rng.choice([1e300, -1e300, 0.0, 7.0, 7.0], 2)
        for publisher in publishers:
            publisher.publish(msg.DriveCommand(steering_angle=steer, throttle=throttle, brake=-4.0))

    graph = ros.launch(controller="none", **RELAXED)
    ros.until(lambda: states)
    ros.node.create_timer(0.002, send)
    ros.until_moving(states)
    graph.interrupt()
    rows = read_telemetry(graph.folder)
    assert np.isfinite(rows.tolist()).all()
    assert (np.abs(rows["steer_cmd"]).max(), rows["throttle"].max()) == pytest.approx(
        (math.radians(21), 1), abs=1e-6
    )
    assert "2 publishers send commands" in graph.output


@pytest.mark.slow
@pytest.mark.parametrize("lockstep", [True, False])
def test_controllers_are_switched_and_swapped_while_the_car_drives(ros, lockstep):
    states, statuses = ros.watch(topics.STATE), ros.watch(topics.VEHICLE_STATUS)
    graph = ros.launch(
        laps=50,
        lockstep=lockstep,
        graph__controller_timeout_s=60,
        vcu__watchdog_s=0.5,
        tuning__max_speed_mps=4,
    )
    ros.until_moving(states)
    slow = ros.start("slow", *LOOKAHEAD, "-r", "__node:=slow", "-p", "tuning.max_speed_mps:=2")
    ros.until(lambda: statuses and "slow" in statuses[-1].command_sources)
    assert statuses[-1].command_source == "lookahead_controller"
    assert not ros.call("vehicle/select_controller", srv.SelectController, name="absent").success
    assert ros.call("vehicle/select_controller", srv.SelectController, name="slow").success
    ros.until(lambda: states[-1].vx < 2.2)
    slow.interrupt()
    ros.until_moving(states)
    if lockstep:  # where the clock waits, the old one may stop before the new one starts
        graph.children()["lookahead_controller"].send_signal(signal.SIGINT)
        ros.start("third", *LOOKAHEAD, "-r", "__node:=third", "-p", "tuning.max_speed_mps:=6")
        ros.until_moving(states, 5)
    graph.interrupt()
    assert graph.result.command_sources == ["lookahead_controller", "slow", "third"][: 2 + lockstep]
    assert (graph.result.reason, graph.result.cones_hit) == ("interrupted", 0)
    assert "slow also sends commands: it stands by" in graph.output


@pytest.mark.slow
def test_a_mission_by_services(ros):
    statuses, races, states = map(
        ros.watch, (topics.VEHICLE_STATUS, topics.RACE_STATUS, topics.STATE)
    )
    graph = ros.launch(
        track="acceleration", auto_start=False, keep_alive=True, speed=3, vcu__ready_s=5
    )

    def start():
        assert "not READY" in ros.call("vehicle/go").message
        assert not ros.call("vehicle/select_mission", srv.SelectMission, mission=2).success
        assert ros.call("vehicle/select_mission", srv.SelectMission, mission=1).success
        assert "long enough" in ros.call("vehicle/go").message
        ready_at = ros.until(lambda: next((s.tick for s in states if s.vcu_state == 2), None))
        ros.until(lambda: states[-1].tick > ready_at + 500)
        assert ros.call("vehicle/go").success

    ros.until(lambda: len(statuses) > 10 and races and states)
    start()
    ros.until_moving(states)
    ros.call("vehicle/emergency_stop")
    assert ros.until(lambda: races[-1].reason) == "emergency_stop"
    ros.call("sim/reset")
    ros.until(lambda: states[-1].vcu_state == 1)
    states.clear()
    start()
    ros.until(lambda: races[-1].phase == msg.RaceStatus.FINISHED and statuses[-1].state == 5)
    changes = [now.state for before, now in pairwise(statuses) if now.state != before.state]
    assert changes == [2, 3, 4, 1, 2, 3, 5]
    assert graph.interrupt() == 0


def test_the_status_tells_of_a_change_between_control_ticks(ros):
    statuses, states = ros.watch(topics.VEHICLE_STATUS), ros.watch(topics.STATE)
    ros.launch(auto_start=False, speed=4, one_process=True)
    ros.until(lambda: statuses and states)
    ros.call("sim/pause", SetBool, data=True)
    ros.call("sim/step", srv.Step, ticks=2 + ros.call("sim/step", srv.Step, ticks=0).tick % 2)
    assert ros.call("vehicle/select_mission", srv.SelectMission, mission=3).success
    assert ros.call("sim/step", srv.Step, ticks=1).tick % 2
    ros.until(lambda: statuses[-1].state == 2)
