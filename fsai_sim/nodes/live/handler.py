"""The page, its stream of events and its controls, for the page's own origin alone."""

import re
import select
import socket
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from fsai_sim.nodes.live.board import Board
from fsai_sim.support.errors import InputError
from fsai_sim.support.html import render

# With any port, since an ssh tunnel may have its own. Another name is a site that resolves to here.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; worker-src 'self'; frame-ancestors 'none'"
)
_LONGEST_CONTROL = 1000  # bytes
_QUIET_S = 1.0  # only a write shows that a page was closed
_SEND_BUFFER = 128 * 1024  # what a slow page can lag by


class Handler(BaseHTTPRequestHandler):
    timeout = 10  # s, after which a page that reads nothing is dropped
    disable_nagle_algorithm = True

    def __init__(self, board: Board, control: Callable[[bytes], None], *connection: Any) -> None:
        self._board, self._control = board, control
        super().__init__(*connection)

    def handle(self) -> None:
        with suppress(OSError):  # the page was closed
            super().handle()

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not self._is_own(may_be_link=path == "/"):
            self._reply(HTTPStatus.FORBIDDEN, "only the live view's own page may ask")
        elif path == "/":
            page = render("nodes/live/pages/live.html", launch_id=self._board.launch_id)
            self._reply(HTTPStatus.OK, page, "text/html")
        elif path == "/stream.js":
            self._reply(HTTPStatus.OK, render("nodes/live/pages/live_stream.js"), "text/javascript")
        elif path == "/launch":
            self._reply(HTTPStatus.OK, self._board.launch_id)
        elif path == "/events":
            self._stream()
        else:
            self._reply(HTTPStatus.NOT_FOUND, "no such page")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > _LONGEST_CONTROL:
            self._reply(HTTPStatus.BAD_REQUEST, f"expected up to {_LONGEST_CONTROL} bytes")
            return
        body = self.rfile.read(int(length))
        if not self._is_own():
            self._reply(HTTPStatus.FORBIDDEN, "only the live view's own page may ask")
        elif self.path != "/control":
            self._reply(HTTPStatus.NOT_FOUND, "no such page")
        elif self.headers.get_content_type() != "application/json":  # which no form can send
            self._reply(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "expected application/json")
        elif not self._has_hung_up():
            try:
                self._control(body)
            except InputError as refusal:
                self._reply(HTTPStatus.BAD_REQUEST, str(refusal))
            else:
                self._reply(HTTPStatus.OK, "")

    def _has_hung_up(self) -> bool:
        """A page that gave up waiting has said that the control failed, so it must not act."""
        is_readable = select.select([self.connection], [], [], 0)[0]
        return bool(is_readable) and not self.connection.recv(1, socket.MSG_PEEK)

    def _is_own(self, may_be_link: bool = False) -> bool:
        host, site = self.headers.get("Host", ""), self.headers.get("Sec-Fetch-Site", "none")
        is_link = may_be_link and self.headers.get("Sec-Fetch-Dest") == "document"
        return (
            bool(_OWN_HOST.fullmatch(host))
            and self.headers.get("Origin") in (None, f"http://{host}")
            and (site in ("none", "same-origin") or is_link)
        )

    def _stream(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
        with self._board.watching():
            self._begin(HTTPStatus.OK, "text/event-stream")
            for items in self._board.changes(_QUIET_S):
                self.wfile.write(b"data:" + items + b"\n\n")

    def _reply(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        self._begin(status, kind)
        self.wfile.write(text.encode(errors="replace"))

    def _begin(self, status: HTTPStatus, kind: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
