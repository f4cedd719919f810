"""The graph as actions of `ros2 launch`."""

import os
import signal
import sys
from functools import partial
from typing import Any

from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnShutdown
from launch.events import Shutdown as ShutdownEvent
from launch.utilities import AsyncSafeSignalManager
from launch_ros.actions import Node

from fsai_sim.nodes.launching.graph import Launch, Process, find_launch
from fsai_sim.nodes.launching.supervisor import Supervisor
from fsai_sim.support.errors import InputError
from fsai_sim.support.signals import LAUNCHER_VARIABLE


def launch_actions(name: str) -> list[Any]:
    chosen = find_launch(name)
    declared = [
        DeclareLaunchArgument(argument, default_value="", description=text)
        for argument, text in chosen.arguments.items()
    ]
    return [*declared, OpaqueFunction(function=_start, args=[chosen])]


def _start(context: LaunchContext, chosen: Launch) -> list[Any]:
    # A launch file that includes this one has configurations of its own, so only what was typed
    # for this file itself can be held to the list of arguments.
    direct = sys.argv[1:3] == ["launch", "fsai_sim"]
    typed = {argument.partition(":=")[0] for argument in context.argv} if direct else set()
    given = {
        name: value
        for name, value in context.launch_configurations.items()
        if name in chosen.arguments or name in typed or "." in name
    }
    try:
        graph = chosen.plan(given)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    _take_sigterm_as_ctrl_c(context)
    supervisor, running = Supervisor(graph), list(graph.processes)

    def on_exit(process: Process, event: Any, _: LaunchContext) -> list[Any]:
        was_stopping = supervisor.stopping
        supervisor.on_exit(process, event.returncode)
        running.remove(process)
        if not running and (status := supervisor.conclude()):
            sys.exit(status)  # launch has no other way to choose its exit status
        return (
            [Shutdown(reason="the run is over")] if supervisor.stopping and not was_stopping else []
        )

    def on_shutdown(*_: Any) -> None:
        supervisor.stopping = True

    nodes = [
        Node(
            package=process.package,
            executable=process.executable,
            arguments=process.arguments,
            additional_env={LAUNCHER_VARIABLE: str(os.getpid())},
            output="screen",
            on_exit=partial(on_exit, process),
        )
        for process in graph.processes
    ]
    return [RegisterEventHandler(OnShutdown(on_shutdown=on_shutdown)), *nodes]


def _take_sigterm_as_ctrl_c(context: LaunchContext) -> None:
    """launch would end at once, and leave its nodes behind. It has no public way to change that."""
    if not (manager := getattr(AsyncSafeSignalManager, "_AsyncSafeSignalManager__current", None)):
        return
    manager.handle(
        signal.SIGTERM, lambda _: context.emit_event_sync(ShutdownEvent(reason="SIGTERM"))
    )
    signal.signal(signal.SIGTERM, lambda *_: None)  # the manager hears only signals that are caught
