"""Wherever Ctrl-C lands, there is no traceback, and a race keeps its result."""

import json
import signal
import subprocess
import sys
import time

import pytest

from helpers import child_environment

RACE = [sys.executable, "-m", "fsai_sim", "race", "--out", "run"]


def race(controller, folder, *wrapper):
    """With the signals as a terminal leaves them, however the tests were started."""
    command = ["env", "--default-signal", *wrapper, *RACE, "--controller", controller]
    return subprocess.run(
        command, cwd=folder, env=child_environment(), capture_output=True, timeout=300
    )


def reason_in(folder):
    return json.loads((folder / "run/result.json").read_text())["reason"]


def test_ctrl_c_held_down_leaves_a_whole_result(tmp_path):
    telemetry = tmp_path / "run/telemetry.csv"
    with subprocess.Popen(
        [*RACE, "--laps", "5000"], cwd=tmp_path, env=child_environment(), stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and not (telemetry.exists() and telemetry.stat().st_size):
            time.sleep(0.05)
        deadline = time.monotonic() + 60
        while process.poll() is None:
            process.send_signal(signal.SIGINT if time.monotonic() < deadline else signal.SIGKILL)
            time.sleep(0.005)
        assert (process.communicate()[1], process.returncode) == (b"", 1)
    assert reason_in(tmp_path) == "interrupted"


@pytest.mark.parametrize(
    "moment",
    [
        "InAKernel",
        "ThenHangs",
        "ThenHangsInKernels",
        "ThenHangsInACallback",
        "ThenSwallowsIt",
        "HangsUp",
    ],
)
def test_a_signal_in_a_controller_is_not_its_error(tmp_path, moment):
    done = race(f"interrupting:{moment}", tmp_path)
    assert (done.stderr, done.returncode) == (b"", 1)
    assert reason_in(tmp_path) == "interrupted"


def test_a_race_under_nohup_outlives_its_terminal(tmp_path):
    assert race("interrupting:HangsUp", tmp_path, "nohup").returncode == 0


def test_ctrl_c_in_a_kernel_before_there_is_anything_to_save(tmp_path):
    (tmp_path / "temporary").mkdir()
    (tmp_path / "early.py").write_text(
        "import interrupting, fsai_sim.support.signals\n"
        "with fsai_sim.support.signals.scratch_folder():\n"
        "    interrupting.InAKernel().interrupt()\n"
    )
    done = race("early:Driver", tmp_path, f"TMPDIR={tmp_path}/temporary")
    assert not list((tmp_path / "temporary").iterdir())
    assert (done.stderr, done.returncode) == (b"", -signal.SIGINT)
    assert not (tmp_path / "run").exists()
