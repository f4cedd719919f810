"""What the trainer needs to know of the thing that it trains."""

from collections.abc import Callable
from typing import Any, Protocol

from gymnasium.vector import VectorEnv

from fsai_sim.support.settings import Settings

Actor = Callable[[Any], Any]


class Task(Protocol):
    """The environment's `is_success` moves the curriculum on; its other infos become curves."""

    @property
    def env(self) -> VectorEnv[Any, Any, Any]: ...

    @property
    def interface(self) -> Settings: ...

    @property
    def stages(self) -> int: ...

    def enter_stage(self, stage: int) -> None: ...

    def evaluate(self, actor: Actor) -> dict[str, float]:
        """On places never trained on. The policy with the highest `score` is the one kept."""
