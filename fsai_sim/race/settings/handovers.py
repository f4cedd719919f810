"""Changes to the driver that take effect in mid-race."""

from typing import Annotated, Any

from fsai_sim.stack.registry import STAGES
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, within

DRIVER_KEYS = "controller", "policy", *STAGES, "map", "tuning"


class Handover(Settings, frozen=True):
    time_s: Annotated[float, within(0, 1e6)]
    set: dict[str, Any]  # the keys may be dotted

    def __post_init__(self) -> None:
        for key in self.set:
            if key.partition(".")[0] not in DRIVER_KEYS:
                raise InputError(f"{key}: a handover sets only {', '.join(DRIVER_KEYS)}")
