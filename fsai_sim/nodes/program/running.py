"""A team's program, from its start to its end, and how it failed."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from fsai_sim.nodes.program.process_tree import Activity
from fsai_sim.nodes.runtime.process import LARGE_MESSAGES, PROFILE_VARIABLE, QUICK_DISCOVERY
from fsai_sim.race.config import RunConfig
from fsai_sim.support.signals import LAUNCHER_VARIABLE


class RunningProgram:
    def __init__(self, words: list[str], config: RunConfig, log: Path) -> None:
        print(f"starting {shlex.join(words)}; its output goes to {log}", flush=True)
        if config.interface == "can" and not config.can.socketcan:
            on_bus = "-m", "fsai_sim", "can", "exec", f"--channel={config.can.channel}", "--"
            words = [sys.executable, *on_bus, *words]
        with log.open("wb") as output:
            self._keeper = subprocess.Popen(
                [sys.executable, "-m", "fsai_sim.nodes.program.keeper", *words],
                env=_environment(),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.activity = Activity(self._keeper.pid)

    @property
    def status(self) -> int | None:
        return self._keeper.poll()

    def describe_exit(self) -> str:
        status = self.status or 0
        if (number := status - 128) in signal.valid_signals():
            return f"was ended by signal {number} ({signal.strsignal(number)})"
        return f"exited with status {status}"

    def close(self) -> None:
        self._keeper.communicate()


def _environment() -> dict[str, str]:
    # Python and ROS would hold back their last lines, which are wanted after a crash or a hang.
    environment = {"PYTHONUNBUFFERED": "1", "RCUTILS_LOGGING_BUFFERED_STREAM": "0", **os.environ}
    environment.pop(LAUNCHER_VARIABLE, None)
    if environment.get(PROFILE_VARIABLE) == str(LARGE_MESSAGES):  # too much for each of its nodes
        environment[PROFILE_VARIABLE] = str(QUICK_DISCOVERY)
    return environment
