"""The named stack `mpc`: model predictive control along a racing line, on its own map."""

from fsai_sim.inputs.briefing import StageNames
from fsai_sim.stack.assembly import Stack


class MpcController(Stack):
    defaults = StageNames("simulated", "graph", "racing_line", "mpc")
