"""How long the stages take, against the time that they have."""

from collections import defaultdict
from collections.abc import Mapping

from fsai_sim.scoring.drive.score_types import TimeScores
from fsai_sim.scoring.drive.tallies import Histogram
from fsai_sim.support.clock import to_seconds

WHOLE_STEP = "all"


class StepTimes:
    """The percentiles are of the steps that bring a new frame, since those do the work."""

    def __init__(self, period_s: float) -> None:
        self._period_s, self._between_frames = period_s, Histogram()
        self._by_stage: dict[str, Histogram] = defaultdict(Histogram)
        self._frame_tick: int | None = None
        self.frames = self._steps = self._late = 0

    def note(self, frame_tick: int | None, stages_s: Mapping[str, float], whole_s: float) -> None:
        if is_new := frame_tick != self._frame_tick:
            if frame_tick is not None and self._frame_tick is not None:
                self._between_frames.add(1000 * to_seconds(frame_tick - self._frame_tick))
            self._frame_tick, self.frames = frame_tick, self.frames + 1
        for kind, seconds in (*stages_s.items(), (WHOLE_STEP, whole_s)):
            self._by_stage[kind].add(1000 * seconds, is_new)
        self._steps, self._late = self._steps + 1, self._late + (whole_s > self._period_s)

    def scores(self) -> TimeScores:
        kinds = sorted(self._by_stage, key=lambda kind: kind == WHOLE_STEP)
        spreads = {kind: spread for kind in kinds if (spread := self._by_stage[kind].spread())}
        between = self._between_frames.spread()
        return TimeScores(
            round(1000 * self._period_s, 1),
            self.frames,
            round(between.median, -1) if between else None,  # frames come on ticks
            spreads,
            self._steps,
            self._late,
        )
