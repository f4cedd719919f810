"""A run from the bag of one of our races."""

from typing import Any

import numpy as np

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.recorded_race import RecordedRace, read_recorded_race, timeline_in
from fsai_sim.analysis.bags.stage_topics import PATHS, SCORED_TOPICS
from fsai_sim.race.config import RunConfig, config_from
from fsai_sim.race.outputs import PlannedPath
from fsai_sim.race.view import VIEW_TICKS
from fsai_sim.report.bag_scores import scores_of
from fsai_sim.report.bag_views import DECODERS, SEEN, VIEW_TOPICS, views_of
from fsai_sim.report.model import MAX_VIEWS, Run
from fsai_sim.report.planned_paths import add_paths
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.results.result import total_of
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State

_TOPICS = "vehicle/state", "ground_truth/odom", "race/status", "odom", *PATHS, *VIEW_TOPICS
_IN_FULL_TICKS = MAX_VIEWS * VIEW_TICKS


def from_bag(name: str, bag: Bag, scored: bool) -> Run:
    wanted = {*_TOPICS, *(SCORED_TOPICS if scored else ())}
    recorded = read_recorded_race(
        bag, wanted, config_from, in_full_ticks=_IN_FULL_TICKS, decoders=DECODERS
    )
    topics = recorded.by_tick
    if not any(topics.values()) and recorded.track is None:
        raise InputError(f"{bag.path}: {'; '.join(bag.warnings) or 'holds no topic of a race'}")
    run = Run(
        name, recorded.config, recorded.track, _telemetry_of(recorded), views=views_of(recorded)
    )
    _add_recorded_paths(run, recorded)
    run.scores = scores_of(recorded) if scored else None
    run.notes += [f"{warning}." for warning in bag.warnings]
    if recorded.resets:
        run.notes.append(f"The race was reset {recorded.resets} time(s): this is its last attempt.")
    lost = {
        "vehicle/state": "the steering, pedals, g-g diagram and limits"
        if run.telemetry
        else "the driven line, replay, traces, g-g diagram and limits",
        "race/status": "the result, laps, hit cones and time by distance",
        **SEEN,
    }
    missing = {topic: what for topic, what in lost.items() if not topics[topic]}
    missing |= {} if recorded.track else {"track": "the cones"}
    missing |= {} if recorded.config else {"race/config": "the limits"}
    run.notes += [f"No {topic} in the bag: left out {what}." for topic, what in missing.items()]
    run.notes += _dropped_states([t for t in topics["vehicle/state"] if t < _IN_FULL_TICKS])
    if max(topics["vehicle/state"], default=0) > _IN_FULL_TICKS:
        run.notes.append(
            f"After {to_seconds(_IN_FULL_TICKS):.0f} s the bag is read thinly, and without what "
            "the car saw and planned."
        )

    if recorded.config and recorded.track:
        run.happened = timeline_in(recorded, recorded.config).happened()
    if topics["race/status"]:
        first_hit: dict[int, float] = {}
        for tick, message in topics["race/status"].items():
            for cone in message.hit_cones.tolist():
                first_hit.setdefault(cone, to_seconds(tick))
            run.off_course_s += [to_seconds(tick)] * (message.off_course > len(run.off_course_s))
        run.hits = [(time, cone) for cone, time in first_hit.items()]
        last = decoding.race_status_from(message)
        vcu_states = run.telemetry.get("vcu_state", [State.FINISHED])
        is_rolling = last.phase is Phase.FINISHED and State.FINISHED not in vcu_states
        run.outcome = {
            "unsafe_stop": last.reason == "unsafe_stop" or bool(is_rolling and last.lap_times_s),
            "status": {Phase.FINISHED: "finished", Phase.DNF: "dnf"}.get(last.phase, "unfinished"),
            "reason": last.reason if last.phase is Phase.DNF else None,
            "lap_times_s": list(last.lap_times_s),
            "cones_hit": len(last.hit_cones),
            "off_course": last.off_course,
            "penalty_s": last.penalty_s,
            "total_s": total_of(
                last, recorded.track is not None and recorded.track.event == "skidpad"
            ),
        }
    return run


def _add_recorded_paths(run: Run, recorded: RecordedRace[RunConfig]) -> None:
    topics = recorded.by_tick
    estimate_frame = next((each.frame for each in topics["mapping/odom"].values()), "map")
    paths = {
        to_seconds(tick): PlannedPath(path.points, path.known_frame(estimate_frame))
        for topic in PATHS
        for tick, path in topics[topic].items()
    }
    poses = {
        frame: {to_seconds(tick): each.pose for tick, each in topics[topic].items()}
        for frame, topic in (("map", "mapping/odom"), ("odom", "odom"))
    }
    add_paths(run, paths, poses, to_seconds(_IN_FULL_TICKS))


def _dropped_states(ticks: list[int]) -> list[str]:
    """The car publishes its state at every tick, so a gap is the recorder's."""
    gaps = np.diff(ticks) - 1
    if not gaps.any():
        return []
    first_s = to_seconds(ticks[int(np.argmax(gaps > 0))] + 1)
    return [
        f"The bag lacks {gaps.sum()} vehicle/state message(s), the first at {first_s:.2f} s: "
        "lines are drawn straight across the gaps."
    ]


def _telemetry_of(recorded: RecordedRace[RunConfig]) -> dict[str, Floats]:
    states, truths = recorded.by_tick["vehicle/state"], recorded.by_tick["ground_truth/odom"]
    if not (states or truths):
        return {}
    if states:
        rows: list[Any] = [decoding.state_from(message)[1:-1] for message in states.values()]
    else:
        rows = [(*seen.pose, *seen[1:]) for seen in truths.values()]
    ticks = np.array(list(states or truths), float)
    columns = dict(zip(CarState._fields[1:], np.array(rows, float).T, strict=False))
    if statuses := recorded.by_tick["race/status"]:
        known = np.array([(tick, m.progress_m, m.lap) for tick, m in statuses.items()]).T
        columns["progress"] = np.interp(ticks, known[0], known[1])
        columns["lap"] = np.floor(np.interp(ticks, known[0], known[2]))
    return {"t": ticks * to_seconds(1), **columns}
