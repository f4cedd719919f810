"""The newest value of each thing that the page shows, between the node and the server's threads."""

import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec


class Board:
    """Nothing queues here: a slow page skips values, and the node never waits for it."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._items: dict[str, tuple[int, msgspec.Raw]] = {}  # each with its version
        self._version = 0
        self.launch_id = uuid.uuid4().hex
        self.pages = 0  # a browser's tabs count as one
        self.has_had_page = self.is_closed = False

    def post(self, items: Mapping[str, Any]) -> None:
        """A number that is not finite becomes null."""
        if not items:
            return
        encoded = {name: msgspec.Raw(msgspec.json.encode(item)) for name, item in items.items()}
        with self._changed:
            self._version += 1
            self._items |= {name: (self._version, item) for name, item in encoded.items()}
            self._changed.notify_all()

    def changes(self, quiet_s: float) -> Iterator[bytes]:
        """JSON objects until it is closed: all items, then what is new, or {} after `quiet_s`."""
        sent, is_last = 0, False
        while not is_last:
            with self._changed:
                if self._version == sent and not self.is_closed:
                    self._changed.wait(quiet_s)
                new = {name: item for name, (at, item) in self._items.items() if at > sent}
                sent, is_last = self._version, self.is_closed
            yield msgspec.json.encode(new)

    @contextmanager
    def watching(self) -> Iterator[None]:
        with self._changed:
            self.pages, self.has_had_page = self.pages + 1, True
        try:
            yield
        finally:
            with self._changed:
                self.pages -= 1
                self._changed.notify_all()

    def close(self, patience_s: float, expects_page: bool) -> None:
        """Waits until the pages have been sent the last values."""
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: not self.pages and (self.has_had_page or not expects_page), patience_s
            )
