"""However a launch ends, it says why and leaves no process."""

import signal
from contextlib import suppress

import psutil
import pytest
from rosbags.highlevel import AnyReader
from std_srvs.srv import SetBool

from fsai_sim import srv
from fsai_sim.analysis.bags.decoding import FIRST_ORIGIN, time_of
from fsai_sim.nodes.interfaces import topics
from helpers import read_telemetry


def all_gone(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    return not any(map(running, processes.values()))


def moving_graph(ros, **arguments):
    states = ros.watch(topics.STATE)
    graph = ros.launch(**arguments)
    ros.until_moving(states)
    return graph, graph.children()


@pytest.mark.slow
@pytest.mark.parametrize("one_process", [False, True])
def test_ctrl_c_that_arrives_twice(ros, one_process):
    graph, nodes = moving_graph(ros, record=True, one_process=one_process)
    for node in nodes.values():
        node.send_signal(signal.SIGINT)
    assert graph.interrupt() == 1
    assert graph.result.reason == "interrupted"
    assert all_gone(nodes)
    assert "Traceback" not in graph.output
    with AnyReader([graph.folder / "bag"]) as bag:
        assert bag.topics["/vehicle/state"].msgcount > 50


def test_a_node_that_dies_is_named(ros):
    graph, nodes = moving_graph(ros)
    nodes["perception"].kill()
    assert graph.wait() == 1
    assert "the node perception was ended by signal 9" in graph.output
    assert all_gone(nodes)


@pytest.mark.slow
def test_nodes_do_not_outlive_a_killed_launcher(ros):
    graph, nodes = moving_graph(ros)
    graph.popen.kill()
    assert ros.until(lambda: all_gone(nodes))
    assert graph.result.reason == "interrupted"


@pytest.mark.parametrize(
    ("lockstep", "reason"), [(False, "controller_silent"), (True, "controller_timeout")]
)
def test_a_killed_controller_brings_the_emergency_brake(ros, lockstep, reason):
    commands = ros.watch(topics.COMMAND)
    patience = {"graph__controller_timeout_s": 3} if lockstep else {"speed": 0.5}
    graph, nodes = moving_graph(ros, lockstep=lockstep, **patience)
    ros.until(lambda: commands)  # the car can be moving before this node has found the controller
    # With the clock stopped, a controller that lags on a busy machine catches up first.
    stops_at = FIRST_ORIGIN + ros.call("sim/step", srv.Step, ticks=4).tick
    ros.until(lambda: time_of(commands[-1]) >= stops_at - 1)
    ros.call("sim/pause", SetBool, data=True)
    nodes["lookahead_controller"].kill()
    ros.call("sim/pause", SetBool, data=False)
    assert graph.wait() == 1
    assert graph.result.reason == reason
    assert "the node lookahead_controller" in graph.output
    rows, last = read_telemetry(graph.folder), commands[-1].header.stamp
    silent_s = rows["t"][rows["vcu_state"] == 4][0] - (last.sec - 1 + last.nanosec / 1e9)
    assert 0 < silent_s < 0.1 if lockstep else 0.49 < silent_s < 0.6
    assert (rows["brake"][-1], rows["vx"][-1]) == (1, 0)


@pytest.mark.slow
def test_a_hung_controller_ends_a_lockstep_run(ros):
    graph, nodes = moving_graph(ros, controller="drivers:Hangs", graph__controller_timeout_s=3)
    assert graph.wait() == 1
    assert graph.result.reason == "controller_timeout"
    assert all_gone(nodes)
    assert "Traceback" not in graph.output
