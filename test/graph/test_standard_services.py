"""ROS's simulation_interfaces, as a tool that knows no simulator would use them."""

import math

import pytest

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics

msg = pytest.importorskip("simulation_interfaces.msg")
srv = pytest.importorskip("simulation_interfaces.srv")
State, Result = msg.SimulationState, msg.Result


@pytest.mark.slow
@pytest.mark.parametrize("one_process", [True, False])
def test_pause_step_ask_for_the_car_and_reset(ros, oval, one_process):
    def set_state(state):
        answer = ros.call("set_simulation_state", srv.SetSimulationState, state=State(state=state))
        return answer.result.result

    def state():
        return ros.call("get_simulation_state", srv.GetSimulationState).state.state

    def car(name="car"):
        return ros.call("get_entity_state", srv.GetEntityState, entity=name)

    def step(steps):
        return ros.call("step_simulation", srv.StepSimulation, steps=steps).result

    states = ros.watch(topics.STATE)
    ros.launch(track=oval, keep_alive=True, one_process=one_process, speed=4, rules__timeout_s=9)
    ros.until_moving(states)
    features = ros.call("get_simulator_features", srv.GetSimulatorFeatures).features
    assert features.STEP_SIMULATION_MULTIPLE in features.features
    assert (state(), step(1).result) == (State.STATE_PLAYING, Result.RESULT_OPERATION_FAILED)
    assert [set_state(State.STATE_PAUSED) for _ in "12"] == [Result.RESULT_OK, 101]

    before = car().state
    assert step(3).result == Result.RESULT_OK
    after = car().state
    assert (decoding.time_of(after) - decoding.time_of(before), state()) == (3, State.STATE_PAUSED)
    moved = [getattr(after.pose.position, k) - getattr(before.pose.position, k) for k in "xy"]
    velocity = after.twist.linear.x, after.twist.linear.y
    assert math.dist([each / 0.03 for each in moved], velocity) < 0.2
    assert car("cone").result.result == Result.RESULT_NOT_FOUND
    assert step(10**6).error_message == "the race has ended"

    time_alone = ros.call("reset_simulation", srv.ResetSimulation, scope=1)
    assert time_alone.result.result == Result.RESULT_FEATURE_UNSUPPORTED
    assert ros.call("reset_simulation", srv.ResetSimulation).result.result == Result.RESULT_OK
    assert car().state.pose.position.x == pytest.approx(states[0].x, abs=0.01)
    set_state(State.STATE_PLAYING)
    ros.until(lambda: states[-1].tick == 0 or states[-1].vx == 0)
    ros.until_moving(states)
    set_state(State.STATE_STOPPED)
    assert (state(), car().state.twist.linear.x) == (State.STATE_STOPPED, 0)
