"""The released path of `fsai_sim.stack.planning.minimum_time`."""

from fsai_sim.stack.planning.minimum_time import Planning, finish, plan_line

__all__ = ["Planning", "finish", "plan_line"]
