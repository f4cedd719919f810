"""A team's `program`, in a launch and in a sweep."""

import csv
import shlex
import sys

import psutil
import pytest
import yaml

from helpers import ROOT

PYTHON = shlex.quote(sys.executable)
NODE = """
import sys, rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry

rclpy.init()
node = rclpy.create_node("timed")
out, seen = node.create_publisher(AckermannDriveStamped, "cmd", 10), [0.0]
node.create_subscription(Odometry, "odom", lambda m: seen.append(m.twist.twist.linear.x), 10)

def send():
    command = AckermannDriveStamped()
    command.drive.speed = min(seen[-1] + 2.0, 10.0)
    out.publish(command)

node.create_timer(0.05, send)
rclpy.spin(node)
"""


def rows_of(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def sweep(ros, name="gate", **file):
    (ros.folder / "sweep.yaml").write_text(yaml.safe_dump(file, sort_keys=False))
    return ros.start(name, "-m", "fsai_sim", "sweep", "sweep.yaml", "--out", "gate")


def test_a_crash_fails_the_race_with_its_last_lines_and_values_stay_words(ros):
    code = "import sys; print(sys.argv[1:]); sys.exit(3)"
    program = f"{PYTHON} -c '{code}' x={{tuning.text}}"
    graph = ros.launch(track="acceleration", speed="max", program=program, tuning__text="a; $b c")
    assert graph.wait() == 1
    result = graph.result
    assert (result.controller, result.reason) == ("none", "controller_error")
    assert result.program.failure == "exited with status 3"
    assert result.program.last_lines == ["['x=a; $b c']"]
    assert (graph.folder / "program.log").read_text() == "['x=a; $b c']\n"


def test_the_command_of_the_ci_job(ros):
    steps = yaml.safe_load((ROOT / "examples/ci_job.yml").read_text())["jobs"]["race"]["steps"]
    ((_, command, file, *rest),) = (shlex.split(step["run"]) for step in steps if "run" in step)
    gate = ros.start("gate", "-m", "fsai_sim", command, ROOT / file, *rest)
    assert gate.wait() == 0
    assert [(r["verdict"], r["repeatable"]) for r in rows_of(gate.folder)] == [("clean", "1")] * 2


@pytest.mark.slow
def test_timers_repeat_on_simulated_time_and_say_so_on_the_wall_clock(ros):
    (ros.folder / "timed.py").write_text(NODE)
    common = {"track": "acceleration", "speed": "max", "rules__auto_stop": True}
    runs = [
        ros.launch(name, program=f"{PYTHON} timed.py --ros-args -p use_sim_time:={on}", **common)
        for name, on in [("a", "true"), ("b", "true"), ("wall", "false")]
        if all(earlier.wait() == 0 for earlier in ros._processes)
    ]
    assert runs[2].wait() == 0
    assert [run.result.program.repeatable for run in runs] == [True, True, False]
    assert len({(run.folder / "telemetry.csv").read_text() for run in runs[:2]}) == 1
    assert "not repeatable" in runs[2].output


@pytest.mark.slow
def test_each_failure_has_its_own_row(ros):
    (ros.folder / "stack.py").write_text("raise SystemExit('first')")
    kinds = {
        "crash": {"program": f"{PYTHON} stack.py"},
        "absent": {"program": "sh -c 'echo waiting; sleep 300'", "planner": "none"},
    }
    base = {"track": "acceleration", "graph.program_timeout_s": 3, "vcu.ready_s": 0.2}
    file = {"base": base, "grid": {"kind": kinds}, "keep_failures": 0}
    assert sweep(ros, **file).wait() == 1
    crash, absent = rows_of(ros.folder / "gate")
    assert (crash["verdict"], absent["verdict"]) == ("error", "error")
    assert crash["reason"].endswith("its last lines: first")
    assert "did not connect" in absent["reason"]
    assert absent["reason"].endswith("waiting")
    assert " launch " in crash["command"]


@pytest.mark.slow
def test_nothing_outlives_a_killed_sweep(ros):
    program = "sh -c 'trap \"\" INT TERM; setsid sleep 301 & sleep 302'"
    running = sweep(ros, base={"track": "acceleration", "program": program})
    top = psutil.Process(running.popen.pid)
    ros.until(lambda: sum(each.name() == "sleep" for each in top.children(recursive=True)) == 2)
    started = top.children(recursive=True)
    running.popen.kill()
    _, alive = psutil.wait_procs(started, timeout=30)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
