"""The stages' scores from a bag's topics, for a race that left no result."""

import numpy as np

from fsai_sim.analysis.bags.recorded_race import RecordedRace
from fsai_sim.analysis.bags.stage_topics import PATHS, SCORED_TOPICS, TopicFeed
from fsai_sim.race.config import RunConfig
from fsai_sim.race.entry import Race
from fsai_sim.race.record import scorer_for
from fsai_sim.report.bag_views import true_poses
from fsai_sim.sim import tick_log
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.vcu_codes import State


def scores_of(recorded: RecordedRace[RunConfig]) -> Scores | None:
    config, track, topics = recorded.config, recorded.track, recorded.by_tick
    if not (config and track and any(topics[name] for name in ("mapping/odom", *PATHS))):
        return None
    scorer = scorer_for(Race(config, track))
    feed = TopicFeed(scorer, config.sensors)
    # Without the referee's station there is no telling which lane the car is in.
    scored = [name for name in SCORED_TOPICS if topics["race/status"] or name not in PATHS]
    in_full = max(max(topics[name], default=0) for name in SCORED_TOPICS)
    rows = _tick_log_of(recorded, in_full)
    for first in range(0, in_full + TICKS_PER_SECOND + 1, TICKS_PER_SECOND):
        second = range(first, first + TICKS_PER_SECOND)
        begin, end = np.searchsorted(rows[:, tick_log.TICK], [second.start, second.stop])
        scorer.note_ticks(rows[begin:end])
        for name in scored:
            for tick in filter(topics[name].__contains__, second):
                feed.note(name, tick, topics[name][tick])
    return scorer.scores({})


def _tick_log_of(recorded: RecordedRace[RunConfig], in_full: int) -> Floats:
    """The columns that are scored. After `in_full` the stages' topics were not read."""
    truth, topics = true_poses(recorded), recorded.by_tick
    ticks = [tick for tick in truth if tick <= in_full + TICKS_PER_SECOND]
    rows = np.zeros((len(ticks), tick_log.EXTRA), order="F")
    rows[:, : tick_log.VX] = np.reshape([(tick, *truth[tick]) for tick in ticks], (-1, 4))
    for column, topic, field, at_first in (
        (tick_log.VCU_STATE, "vehicle/state", "vcu_state", State.DRIVING),
        (tick_log.PHASE, "race/status", "phase", Phase.RACING),
        (tick_log.PROGRESS, "race/status", "progress_m", 0.0),
    ):
        values = np.array([at_first, *(getattr(each, field) for each in topics[topic].values())])
        rows[:, column] = values[np.searchsorted(list(topics[topic]), ticks, "right")]
    rows[rows[:, tick_log.TICK] > in_full, tick_log.VCU_STATE] = State.OFF  # so nothing is owed
    return rows
