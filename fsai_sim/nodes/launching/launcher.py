"""Starts and ends the graph where `ros2 launch` is not installed."""

import importlib.util
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping

from fsai_sim.nodes.launching.graph import RVIZ, Launch, Process
from fsai_sim.nodes.launching.supervisor import Supervisor
from fsai_sim.nodes.runtime.process import take_other_keys_as_ctrl_c
from fsai_sim.support.errors import InputError
from fsai_sim.support.signals import LAUNCHER_VARIABLE, RELAUNCH_VARIABLE, StopRequest

_POLL_S = 0.05
_GRACE_S = 8.0


def launch(chosen: Launch, arguments: Mapping[str, str]) -> int:
    if not all(map(importlib.util.find_spec, ("rclpy", "fsai_sim.msg"))):
        raise InputError(
            "the graph needs ROS 2 and this package's messages: use ./run launch in a checkout, "
            "or source a colcon workspace. `fsai race` needs neither."
        )
    graph = chosen.plan(arguments)
    supervisor, stop = Supervisor(graph), StopRequest()
    if graph.is_on_real_car:
        take_other_keys_as_ctrl_c()
    running: dict[subprocess.Popen[bytes], Process] = {}

    def reap() -> None:
        time.sleep(_POLL_S)
        for child in [child for child in running if child.poll() is not None]:
            supervisor.on_exit(running.pop(child), child.returncode)

    try:
        for process in graph.processes:
            running[_start(process)] = process
        print(
            f"started {', '.join(p.executable for p in graph.processes)}; Ctrl-C stops them",
            flush=True,
        )
        while not (supervisor.stopping or stop.requested):
            reap()
    finally:
        supervisor.stopping = True
        for child in running:
            child.send_signal(signal.SIGINT)
        deadline = time.monotonic() + _GRACE_S
        while running:
            reap()
            for child in running if time.monotonic() > deadline else ():
                child.kill()
    if not stop.requested and (changes := graph.changes()):
        return launch(chosen, {**arguments, **changes})
    return supervisor.conclude()


def _start(process: Process) -> "subprocess.Popen[bytes]":
    command = (
        [RVIZ]
        if process.package == RVIZ
        else [sys.executable, "-m", "fsai_sim.nodes", process.executable]
    )
    return subprocess.Popen(
        [*command, *process.arguments],
        env={**os.environ, LAUNCHER_VARIABLE: str(os.getpid()), RELAUNCH_VARIABLE: "1"},
        stdin=subprocess.DEVNULL,
        start_new_session=True,  # so that Ctrl-C reaches the launcher alone, which passes it on
    )
