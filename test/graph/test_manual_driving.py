"""A person's keys, through a pseudo-terminal, and a joystick."""

import math
import os
import pty
import termios

import pytest

from fsai_sim.nodes.interfaces import topics

RELAXED = {"track": "acceleration", "vcu__watchdog_s": 2}


@pytest.fixture
def terminal():
    keys, screen = pty.openpty()
    yield keys, screen
    os.close(keys)
    os.close(screen)


def test_a_person_drives_a_whole_run_by_keyboard(ros, terminal):
    keys, screen = terminal
    as_found = termios.tcgetattr(screen)
    states, races = ros.watch(topics.STATE), ros.watch(topics.RACE_STATUS)
    graph = ros.launch(stdin=screen, controller="keyboard", speed=3, one_process=True, **RELAXED)
    ros.until(lambda: len(states) > 50 and races and "W faster" in graph.output)
    assert termios.tcgetattr(screen) != as_found
    assert states[-1].vcu_state == 2  # it waits for the person
    timer = ros.node.create_timer(0.03, lambda: os.write(keys, b"w"))
    ros.until(lambda: races[-1].lap_times_s)
    timer.cancel()
    os.write(keys, b" ")
    assert graph.wait() == 0
    assert (graph.result.controller, graph.result.command_sources) == ("keyboard", ["keyboard"])
    assert graph.result.total_s > 5.9  # the car's limit
    assert termios.tcgetattr(screen) == as_found


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["q", "ctrl-c"])
def test_steering_keys_and_leaving(ros, terminal, ending):
    keys, screen = terminal
    as_found, states = termios.tcgetattr(screen), ros.watch(topics.STATE)
    graph = ros.launch(stdin=screen, controller="keyboard", **RELAXED)
    ros.until(lambda: states and "W faster" in graph.output)
    os.write(keys, b"waaad")
    assert ros.until(lambda: states[-1].steer_cmd) == pytest.approx(math.radians(6))
    if ending == "q":
        os.write(keys, b"q")
    assert (graph.wait() if ending == "q" else graph.interrupt()) == 1
    assert "Traceback" not in graph.output
    assert termios.tcgetattr(screen) == as_found


def test_the_keyboard_needs_a_terminal_or_the_live_view(ros):
    graph = ros.launch(controller="keyboard", live=False)
    assert (graph.wait(), graph.output.count("\n")) == (2, 1)


@pytest.mark.slow
def test_a_joystick_drives_and_the_car_brakes_when_it_is_unplugged(ros):
    states, publisher = (
        ros.watch(topics.STATE),
        ros.node.create_publisher(topics.JOY.type, "joy", 1),
    )
    timer = ros.node.create_timer(
        0.05, lambda: publisher.publish(topics.JOY.type(axes=[-0.1, 0.5]))
    )
    ros.launch(controller="joy", **RELAXED)
    ros.until_moving(states)
    assert (states[-1].throttle, states[-1].steer_cmd) == pytest.approx((0.5, math.radians(-0.2)))
    timer.cancel()
    ros.until(lambda: states[-1].vx == 0)
    assert (states[-1].brake, states[-1].vcu_state) == (1, 3)
