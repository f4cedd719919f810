"""A team's `program`, in a launch and in a sweep."""

import csv
import shlex
import shutil
import sys

import psutil
import pytest
import yaml

from fsai_sim.race.config import load_config
from fsai_sim.sim.results.result import read_result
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
HANG = """
import os, signal, subprocess, time

def hang():
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)
    print("hanging", os.getpid(), subprocess.Popen(["sleep", "300"]).pid)
    time.sleep(300)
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


@pytest.mark.slow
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
@pytest.mark.parametrize("misses", [False, True])
def test_a_stage_that_misses_one_wait_is_not_repeatable(ros, misses):
    code, answer = (ROOT / "examples/planner_node.py").read_text(), "self.paths.publish(path)"
    silent_once = f"if next(COUNT) != {20 if misses else -1}: {answer}"
    code = "import itertools; COUNT = itertools.count()\n" + code.replace(answer, silent_once)
    (ros.folder / "planner.py").write_text(code)
    brief = {"track": "random:1", "laps": 1, "speed": "max", "vcu__ready_s": 0.2}
    graph = ros.launch(planner="none", program=f"{PYTHON} planner.py", **brief)
    graph.wait()
    assert graph.result.program.failure is None
    assert graph.result.program.repeatable is not misses


@pytest.mark.slow
def test_a_hang_in_mid_race_fails_its_own_row_and_leaves_nothing_running(ros):
    code, answer = (ROOT / "examples/ackermann_node.py").read_text(), "self.commands.publish("
    hang = "if self.cruise == 5 and odometry.pose.pose.position.x > 10: hang()\n        "
    (ros.folder / "stack.py").write_text(HANG + code.replace(answer, hang + answer))
    base = {"track": "acceleration", "vcu.ready_s": 0.2, "graph.controller_timeout_s": 3}
    base["program"] = f"{PYTHON} stack.py --ros-args -p speed:={{tuning.speed}}"
    assert sweep(ros, base=base, grid={"tuning.speed": [5, 6]}).wait() == 1
    hung, well = rows_of(ros.folder / "gate")
    assert (hung["verdict"], well["verdict"]) == ("error", "clean")
    assert "the program gave no answer" in hung["reason"]
    *_, words, own, child = hung["reason"].rsplit(maxsplit=3)
    assert words == "hanging"
    assert not any(psutil.pid_exists(int(pid)) for pid in (own, child))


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
def test_a_planner_whose_paths_are_empty_is_not_said_to_be_absent(ros):
    code = (ROOT / "examples/planner_node.py").read_text()
    (ros.folder / "planner.py").write_text(code.replace("range(6)", "range(0)"))
    brief = {"track": "acceleration", "graph__program_timeout_s": 15}
    graph = ros.launch(planner="none", program=f"{PYTHON} planner.py", **brief)
    assert graph.wait() == 1
    assert graph.result.program.failure.endswith("its first path that is not empty")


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


def search(ros, command, **file):
    (ros.folder / "stack").mkdir()
    shutil.copy(ROOT / "examples/ackermann_node.py", ros.folder / "stack")
    program = f"{PYTHON} stack/ackermann_node.py --ros-args -p speed:={{tuning.speed}}"
    base = {"track": "acceleration", "program": program, "vcu.ready_s": 0.2, "tuning.speed": 6}
    (ros.folder / "search.yaml").write_text(yaml.safe_dump({"format": 2, "base": base, **file}))
    return ros.start("found", "-m", "fsai_sim", command, "search.yaml", "--out=found", "--jobs=1")


@pytest.mark.slow
def test_tune_gives_each_trials_value_to_the_program(ros):
    file = {"grid": {"seed": [0]}, "held_back": {"seed": [1]}, "budget": {"trials": 2}}
    found = search(ros, "tune", search={"tuning.speed": [6, 7]}, **file)
    assert found.wait() == 0
    best = load_config(found.folder / "best.yaml")
    assert best.tuning == {"speed": 7}
    assert best.program.endswith("'speed:={tuning.speed}'")


@pytest.mark.slow
def test_falsify_finds_the_value_at_which_the_program_fails(ros):
    file = {"budget": {"trials": 2}, "max_failures": 1, "trials_at_once": 1}
    found = search(ros, "falsify", search={"tuning.speed": [6, 0]}, **file)
    assert found.wait() == 1
    (failure,) = (found.folder / "failures").iterdir()
    assert load_config(failure / "config.yaml").tuning == {"speed": 0}
    assert read_result(failure / "result.json").reason == "stuck"
    assert (failure / "program.log").exists()
