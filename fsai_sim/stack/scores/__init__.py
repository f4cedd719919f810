"""Each stage of a stack against the truth. docs/scores.md gives the methods."""

from fsai_sim.stack.scores.figures import SCORE_NAMES, Scores
from fsai_sim.stack.scores.poses import SAMPLE_TICKS, map_frame_of
from fsai_sim.stack.scores.scorer import StageScorer

__all__ = ["SAMPLE_TICKS", "SCORE_NAMES", "Scores", "StageScorer", "map_frame_of"]
