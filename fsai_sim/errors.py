"""The released path of `fsai_sim.support.errors`."""

from fsai_sim.support.errors import InputError

__all__ = ["InputError"]
