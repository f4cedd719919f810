"""What describes the bus."""

from typing import Annotated

import msgspec

from fsai_sim.support.settings import Settings, within

DEFAULT_CHANNEL = "vcan0"
Channel = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,14}\Z")]


class CanSettings(Settings, frozen=True):
    channel: Channel = DEFAULT_CHANNEL
    socketcan: bool = False  # true: the kernel's interface of that name; false: `fsai can exec`
    timeout_s: Annotated[float, within(0.02, 10)] = 0.1  # the car's, for each frame and the echo
