"""What the end of each process means for the launch. Both launchers follow it."""

import signal
import sys

from fsai_sim.nodes.launching.graph import RVIZ, Graph, Process


class Supervisor:
    def __init__(self, graph: Graph) -> None:
        self.stopping = False
        self._graph = graph
        self._failure = 0

    def on_exit(self, process: Process, status: int) -> None:
        """Sets `stopping` once the rest of the graph should be ended."""
        name = process.executable
        if name == RVIZ:
            return
        if status == -signal.SIGALRM:  # it had finished, and hung while leaving the graph
            status = 0
        if self.stopping:
            if status > 0:  # not those that the launcher's own signal ended
                self._report(name, status)
            return
        if status != 0 or not (process.is_controller or name == self._graph.leader):
            self._report(name, status)
        # The car outlives its controller: it brakes and retires, or another one takes over.
        self.stopping = not process.is_controller or status == 2 or name == "keyboard"

    def conclude(self) -> int:
        """Print the result, and give the launch's exit status."""
        status = self._graph.conclude()
        return self._failure or status

    def _report(self, name: str, status: int) -> None:
        how = (
            f"was ended by signal {-status} ({signal.strsignal(-status)})"
            if status < 0
            else f"exited with status {status}"
        )
        print(f"error: the node {name} {how}", file=sys.stderr, flush=True)
        self._failure = self._failure or (2 if status == 2 else 1)
