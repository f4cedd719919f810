"""Programs on raw CAN sockets, as processes of their own, against the launched simulator."""

import signal
import time

import pytest

from fsai_sim import srv
from fsai_sim.nodes.interfaces import topics
from helpers import ROOT

pytest.importorskip("cantools")

CAN_EXEC = "-m", "fsai_sim", "can", "exec", "--", "python"
# On a busy test machine, a late frame is no fault of the product's.
RELAXED = {"interface": "can", "can__timeout_s": 1, "speed": 2}


@pytest.mark.parametrize(
    "mission", [pytest.param("inspection_a", marks=pytest.mark.slow), "inspection_b", "demo"]
)
def test_a_raw_socket_client_that_starts_first_passes(ros, mission):
    client = ros.start("ai", *CAN_EXEC, ROOT / "examples/can_inspection.py")
    graph = ros.launch(
        mission=mission, conditions="default", one_process=mission != "inspection_a", **RELAXED
    )
    assert (graph.wait(), client.wait()) == (0, 0)
    assert graph.result.command_sources == ["can"]
    assert "for the siren" in graph.output


@pytest.mark.slow
def test_each_shutdown_cause_is_provoked_and_explained(ros):
    shutdowns, states = ros.watch(topics.SHUTDOWN), ros.watch(topics.STATE)
    graph = ros.launch(track="acceleration", keep_alive=True, **RELAXED)
    causes = {
        "estop": 1,
        "echo": 6,
        "0x512": 6,
        "neutral": 7,
        "finished": 8,
        "none": 10,
        "both": 11,
    }
    for mistake, cause in causes.items():
        if shutdowns:
            ros.call("sim/reset")
        ros.until(lambda: states and states[-1].vcu_state == 1)
        shutdowns.clear()
        client = ros.start(mistake, *CAN_EXEC, ROOT / "test/can_client.py", mistake)
        if mistake == "none":
            ros.until_moving(states, 1)
            assert ros.call("vehicle/hardware_fault", srv.HardwareFault, cause=cause).success
        assert client.wait() == 0  # it has seen the EBS on the bus
        assert ros.until(lambda: shutdowns)[0].cause == cause
        ros.until(lambda: states[-1].vcu_state == 4 and states[-1].vx == 0)
    ros.until((graph.folder / "result.json").exists)
    assert graph.interrupt() == 1
    result = graph.result
    assert (result.reason, result.shutdown.frame) == ("brake_plausibility", "0x514 (ai_brake)")
    assert result.shutdown.describe() in graph.output
    assert "by frame 0x512 (ai_rear_drive): it did not come" in graph.output


def test_a_bundled_controller_drives_the_bus_and_a_stall_is_not_blamed_on_it(ros):
    states = ros.watch(topics.STATE)
    graph = ros.launch(
        track="acceleration", controller="lookahead", interface="can", can__timeout_s=0.5
    )
    ros.until_moving(states)
    simulator = graph.children()["vehicle_dynamics"]
    simulator.send_signal(signal.SIGSTOP)
    time.sleep(0.8)  # past the timeout and the watchdog; after 1 s, Fast DDS resets its ports
    simulator.send_signal(signal.SIGCONT)
    assert graph.wait() == 0
    assert (graph.result.command_sources, graph.result.shutdown) == (["can"], None)
