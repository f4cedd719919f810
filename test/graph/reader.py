"""Follows a page of the manual as a reader does: saves its files, and types its commands.

A block of Python or YAML is saved under the file name that the text before it gives last, and a
`diff` block deletes lines from that file. A `text` block that follows a command directly, or
after a colon, is part of what that command prints.
"""

import re
import shlex
import shutil
from dataclasses import dataclass

from helpers import ROOT

# What no test machine can be expected to have. Any other command on the pages is run.
NOT_RUN = {
    "./run test": "it runs this test",
    "pip install .": "test_packaging.py installs the package",
    **dict.fromkeys(
        [
            "source /opt/ros/jazzy/setup.bash",
            "rosdep install --from-paths src --ignore-src -y",
            "python3 -m venv --system-site-packages .venv && source .venv/bin/activate",
            "pip install -r src/fsai_sim/requirements.lock",
            "colcon build && source install/setup.bash",
            "ros2 launch fsai_sim race.launch.py mission:=trackdrive record:=true",
        ],
        "it needs a ROS 2 distribution",
    ),
    **dict.fromkeys(
        [
            "./run launch drive cones:=/lidar/cones odom:=/car/odom output:=ackermann"
            " mission:=autocross",
            "ros2 service call /drive/go std_srvs/srv/Trigger",
            "./run launch drive output:=can can.socketcan:=true can.channel:=can0",
        ],
        "it needs a car",
    ),
}
RUNNABLE = "./run", "fsai", "cp"
# These run in real time. On a busy test machine, a late message is no fault of the product's.
REAL_TIME = {
    "interface:=eufs": [],
    "interface:=can": ["can.timeout_s:=1"],
    "output:=can": ["step_timeout_s:=1", "odom_timeout_s:=1", "cones_timeout_s:=1"],
}


@dataclass
class Command:
    line: str
    comment: str

    @property
    def words(self):
        return shlex.split(self.line)

    @property
    def is_real_time(self):
        return any(word in REAL_TIME for word in self.words)


def blocks_of(page):
    """Each with the text before it, and its language."""
    return re.findall(r"(.*?)```(\w*)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands_in(code):
    parts = (line.partition(" # ") for line in code.splitlines() if line)
    return [Command(line.strip(), comment) for line, _, comment in parts]


class Reader:
    def __init__(self, ros):
        self._ros, self.folder = ros, ros.folder
        self._started, self._running = 0, []
        (self.folder / "examples").symlink_to(ROOT / "examples")

    def follow(self, page, real_time=False):
        """Types either the commands that run in real time, or all the others."""
        printed = ""
        for before, language, code in blocks_of(page):
            if language == "bash":
                printed = self._type(c for c in commands_in(code) if c.is_real_time == real_time)
            elif language == "text":
                if not before.strip() or before.rstrip().endswith(":"):
                    _assert_shown(code, printed)
            else:
                self._edit(re.findall(r"`(\w+\.(?:py|yaml))`", before)[-1], language, code)

    def _edit(self, name, language, code):
        file = self.folder / name
        if language == "diff":
            deleted = re.sub(r"(?m)^-", "", code)
            assert deleted in file.read_text()
            code = file.read_text().replace(deleted, "")
        file.write_text(code)

    def _type(self, commands):
        printed = ""
        for command in commands:
            if command.line in NOT_RUN:
                continue
            if command.comment != "in a second terminal":
                printed += self._wait()
            self._start(command)
        return printed + self._wait()

    def _start(self, command):
        program, *arguments = command.words
        if program == "cp":
            shutil.copy(*(self.folder / name for name in arguments))
            return
        if arguments[0] == "launch":
            arguments += [extra for word in arguments for extra in REAL_TIME.get(word, [])]
            arguments += ["rviz:=false"] if command.is_real_time else ["rviz:=false", "speed:=max"]
        self._started += 1
        process = self._ros.start(f"step{self._started}", "-m", "fsai_sim", *arguments)
        self._running.append((command, process))

    def _wait(self):
        running, self._running = self._running, []
        for command, process in running:
            assert process.wait() == (command.comment == "exits with 1"), command.line
        return "".join(process.output for _, process in running)


def _assert_shown(sample, printed):
    """Numbers may differ with the processor."""
    sample, printed = (re.sub(r"\d+(\.\d+)?", "0", text) for text in (sample, printed))
    for line in sample.splitlines():
        assert line in printed
