"""./run, in a checkout whose package and installers are stand-ins that note what they are asked."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from helpers import ROOT

UV = """
echo "$@" "$UV_INDEX_URL" "$UV_FIND_LINKS" >>asked
for argument; do [ -f "$argument" ] && grep -v ^# "$argument" >>installed; done
"""
COLCON = """
while [ "$1" != --install-base ]; do shift; done
mkdir -p "$2" && touch "$2/local_setup.bash"
"""
HANGS = "import os, time; print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(100)"


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        for name in ("scripts", "wheels", "msg", "srv", "launch"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("run", "requirements.lock", "CMakeLists.txt"):
            shutil.copy(ROOT / name, folder)
        self.write("fsai_sim/__main__.py", "import sys; print(*sys.argv[1:])")
        self.write("fsai_sim/race/warm_up.py", "")
        self.write("stand_ins/pip.py", "")
        self.program("uv", f"{UV}true")
        self.variables = {
            "PATH": f"{folder}/stand_ins:{os.defpath}",
            "PYTHONPATH": f"{folder}/stand_ins",
            "PYTHON": sys.executable,
            "PIP_CONFIG_FILE": os.devnull,
            "CC": "true",
            "CXX": "true",
        }

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def program(self, name, script):
        self.write(f"stand_ins/{name}", f"#!/bin/sh\n{script}\n")
        (self.folder / "stand_ins" / name).chmod(0o755)

    def start(self, *arguments, **variables):
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        env = self.variables | variables
        # A shell cannot catch SIGINT if its parent ignores it, as a background job does.
        heeds = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        command = ["./run", *arguments]
        return subprocess.Popen(
            command, cwd=self.folder, env=env, text=True, preexec_fn=heeds, **pipes
        )

    def run(self, *arguments, **variables):
        process = self.start(*arguments, **variables)
        return *process.communicate(timeout=90), process.returncode

    def complaint(self, *arguments, **variables):
        """The one line that is not a step's progress."""
        _, said, status = self.run(*arguments, **variables)
        steps = "run: making", "run: installing", "run: compiling"
        (line,) = (line for line in said.splitlines() if not line.startswith(steps))
        assert status == 1
        return line

    def hanging(self):
        while not self.read("pid"):
            time.sleep(0.02)
        return int(self.read("pid"))


def has_ended(pid):
    try:
        process = psutil.Process(pid)
        return not psutil.wait_procs([process], 2)[1] or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "a clone")


def test_a_race_needs_no_ros_and_no_compiler_and_sets_up_once(checkout):
    assert checkout.run("race", "a b", CC="absent", CXX="absent")[::2] == ("race a b\n", 0)
    assert checkout.read("installed") == checkout.read("requirements.lock")
    assert checkout.run("race") == ("race\n", "", 0)
    assert checkout.read("asked").count("\n") == 1


def test_uv_uses_the_index_that_pip_is_set_to(checkout):
    checkout.write("pip.conf", "[global]\nindex-url = file:///team\nfind-links =\n  /a\n  /b\n")
    checkout.run("race", PIP_CONFIG_FILE="pip.conf", PYTHONPATH="")
    assert checkout.read("asked").endswith(" file:///team /a,/b\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_set_up_leaves_nothing_running_and_goes_on(checkout, number):
    checkout.program("uv", f'"$PYTHON" -c "{HANGS}"')
    first = checkout.start("race")
    installer = checkout.hanging()
    first.send_signal(number)
    first.communicate(timeout=30)
    assert (first.returncode, has_ended(installer)) == (128 + number, True)
    checkout.program("uv", f"{UV}true")
    printed, said, _ = checkout.run("race")
    assert (printed, "environment" in said) == ("race\n", False)
    assert "--reinstall" in checkout.read("asked")


def test_no_compiler_is_one_line_before_any_download(checkout):
    assert "apt install g++" in checkout.complaint("launch", CXX="absent")
    assert not checkout.read("asked")


def test_no_python_or_no_venv_module_is_one_line(checkout):
    assert "name it in PYTHON" in checkout.complaint("race", PYTHON="absent")
    checkout.write("stand_ins/venv.py", "raise ImportError")
    assert "apt install python3-venv" in checkout.complaint("race")


def test_no_network_is_one_line(checkout):
    (checkout.folder / "stand_ins/uv").unlink()
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        line = checkout.complaint("race", PIP_INDEX_URL=index, PIP_RETRIES="1", PYTHONPATH="")
    assert "check the network" in line


def test_a_full_disk_is_one_line_and_ends_the_other_steps(checkout):
    checkout.write("fsai_sim/race/warm_up.py", HANGS)
    fills = "until [ -s pid ]; do sleep 0.05; done; cp run /dev/full"
    checkout.program("uv", f'case "$*" in *install_ros*) {fills} ;; esac')
    checkout.write("stand_ins/ensurepip.py", "")
    checkout.write("stand_ins/pip.py", "import sys; assert 'install' not in sys.argv")
    assert "the disk is full" in checkout.complaint("launch")
    assert has_ended(checkout.hanging())


@pytest.mark.parametrize(("distribution", "replaces_numpy"), [("humble", True), ("jazzy", False)])
def test_a_distribution_builds_with_its_own_ros(checkout, distribution, replaces_numpy):
    for name in ("package.xml", "setup.py", "README.md"):
        checkout.write(name, "")
    for name in ("config/a.yaml", "launch/a.py", "rviz/a.obj"):
        checkout.write(name, "")
    checkout.program("colcon", COLCON)
    assert checkout.run("launch", ROS_DISTRO=distribution)[::2] == ("launch\n", 0)
    installed = checkout.read("installed")
    assert ("numpy==" in installed, "rclpy" in installed) == (replaces_numpy, False)
    assert (checkout.folder / ".build" / distribution / "install/local_setup.bash").exists()
