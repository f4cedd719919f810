"""The named stack `lookahead`: the lookahead tracker on the centre line."""

from fsai_sim.inputs.briefing import StageNames
from fsai_sim.stack.assembly import Stack


class LookaheadController(Stack):
    defaults = StageNames("simulated", "local_ekf", "centre_line", "lookahead")

    @classmethod
    def choose_stages(cls, asked: StageNames, known_map: bool) -> StageNames:
        """The centre line needs only the cones around the car. Another planner gets them all."""
        if asked.planner not in (None, cls.defaults.planner) and not (asked.slam or known_map):
            asked = asked._replace(slam="ekf")
        return super().choose_stages(asked, known_map)
