"""Upstream's launcher, where it is installed."""

import os
import shutil
from pathlib import Path

import pytest
from ament_index_python import get_package_share_path

from fsai_sim.nodes.interfaces import topics
from helpers import ROOT

ROS2 = shutil.which("ros2")
needs_ros2 = pytest.mark.skipif(not ROS2, reason="`ros2 launch` comes with a ROS 2 distribution")


def test_every_launch_file_is_where_ros2_launch_looks():
    walk = os.walk(get_package_share_path("fsai_sim"))  # like it, this enters no linked folder
    found = {name: Path(folder, name) for folder, _, names in walk for name in names}
    ours = {file.name: file.read_bytes() for file in ROOT.glob("launch/*.py")}
    assert "race.launch.py" in ours
    assert {name: found[name].read_bytes() for name in ours.keys() & found} == ours


@needs_ros2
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


@needs_ros2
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
