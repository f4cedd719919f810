"""What a controller declares, beside its commands."""

from typing import NamedTuple


class MissionRequest(NamedTuple):
    finished: bool = False
    emergency_stop: bool = False
