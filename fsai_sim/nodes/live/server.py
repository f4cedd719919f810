"""Listens on loopback, and gives each connection a thread."""

import errno
import threading
from collections.abc import Callable
from functools import partial
from socketserver import ThreadingTCPServer
from typing import Any

from fsai_sim.nodes.launching.live import LOOPBACK, USUAL_PORT, refuse_port
from fsai_sim.nodes.live.board import Board


class PageServer(ThreadingTCPServer):
    """Not an HTTPServer, which looks its own name up in the DNS."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 64  # many tabs load at once, and one that is turned away waits a second

    def __init__(self, port: int, board: Board, control: Callable[[bytes], None]) -> None:
        """Port 0 is the usual one, or else any. `control` refuses with an InputError."""
        self.board, handle = board, partial(_handle, board, control)
        try:
            super().__init__((LOOPBACK, port or USUAL_PORT), handle)
        except OSError as error:
            if port or error.errno != errno.EADDRINUSE:
                raise refuse_port(port or USUAL_PORT, error) from None
            super().__init__((LOOPBACK, 0), handle)
        self.address = f"http://{LOOPBACK}:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, args=[None], daemon=True).start()


def _handle(*arguments: Any) -> Any:
    from fsai_sim.nodes.live.handler import Handler  # slow to import, and often never needed

    return Handler(*arguments)
