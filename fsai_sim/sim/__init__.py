"""The simulator: the car, its sensors and the referee, and the city."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fsai_sim.sim.simulation import Simulation

__all__ = ["Simulation"]


def __getattr__(name: str) -> Any:
    """On first use, so that importing one part of the simulator does not import them all."""
    if name != "Simulation":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fsai_sim.sim.simulation import Simulation

    return Simulation
