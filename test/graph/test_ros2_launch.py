"""Upstream's launcher, where it is installed."""

import shutil

import pytest

from fsai_sim.nodes import topics

ROS2 = shutil.which("ros2")
pytestmark = pytest.mark.skipif(not ROS2, reason="`ros2 launch` comes with a ROS 2 distribution")


@pytest.mark.parametrize(
    ("argument", "status", "words"),
    [
        ("seed:=1", 0, "FINISHED"),
        ("controller:=drivers:NeverStops", 1, "unsafe_stop"),
        ("trak:=x", 2, "unknown argument"),
    ],
)
def test_the_exit_status_tells_the_outcome(ros, oval, argument, status, words):
    launch = ros.start(
        "run",
        ROS2,
        "launch",
        "fsai_sim",
        "race.launch.py",
        f"track:={oval}",
        "speed:=max",
        "rviz:=false",
        argument,
    )
    assert launch.wait() == status
    assert words in launch.output
    assert "Traceback" not in launch.output


def test_sigterm_ends_it_as_ctrl_c_does(ros, oval):
    states = ros.watch(topics.STATE)
    launch = ros.start(
        "run", ROS2, "launch", "fsai_sim", "race.launch.py", f"track:={oval}", "rviz:=false"
    )
    ros.until(lambda: states)
    launch.popen.terminate()
    assert launch.wait() == 1
    assert "DNF (interrupted)" in launch.output
    assert not any(word in launch.output for word in ("FATAL", "Traceback", "orphaned"))
