"""The life of a node's process. It imports little, so that signals are caught from the start."""

import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fsai_sim.errors import InputError
from fsai_sim.startup import tune_process

LAUNCHER_VARIABLE = "FSAI_LAUNCHER_PID"
EXECUTABLES = {
    "track_generator": "track_generator:TrackGenerator",
    "vehicle_dynamics": "vehicle_dynamics:VehicleDynamics",
    "perception": "perception:Perception",
    "controller": "controller:ControllerNode",
    "lookahead_controller": "controller:ControllerNode",
    "referee": "referee:RefereeNode",
    "visualizer": "visualizer:Visualizer",
    "recorder": "recorder:Recorder",
}
# Any other controller runs in the `controller` executable.
CONTROLLER_EXECUTABLES = {"lookahead": "lookahead_controller"}


class Stopped(BaseException):
    """The process was asked to end."""


class StopRequest:
    """Ctrl-C only sets a flag: it can arrive twice, and must not cut a file short."""

    def __init__(self) -> None:
        self._signalled = self._interruptible = False
        self._launcher = os.environ.get(LAUNCHER_VARIABLE)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._on_signal)

    @property
    def requested(self) -> bool:
        orphaned = self._launcher is not None and os.getppid() != int(self._launcher)
        return self._signalled or orphaned

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Around a user's code, which may never come back to look at the flag."""
        self._interruptible = True
        try:
            yield
        finally:
            self._interruptible = False

    def _on_signal(self, *_: object) -> None:
        self._signalled = True
        if self._interruptible:
            raise Stopped


def main(executable: str) -> int:
    stop = StopRequest()
    tune_process()
    logging.basicConfig(format=f"[%(levelname)s] [{executable}]: %(message)s")
    import rclpy

    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    node = pkgutil.resolve_name(f"fsai_sim.nodes.{EXECUTABLES[executable]}")(executable, stop)
    try:
        with suppress(Stopped):
            node.run()
    except InputError as error:
        print(f"{executable}: {error}", file=sys.stderr)
        return 2
    finally:
        # Python restores the default handlers as it exits, where a second Ctrl-C would kill it.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        node.shut_down()
        rclpy.shutdown()
    return 0
