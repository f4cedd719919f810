"""What a report knows of one run, from a run folder or from a bag."""

import csv
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from fsai_sim.analysis.bag import Bag
from fsai_sim.analysis.recorded_race import RecordedRace, read_recorded_race
from fsai_sim.analysis.report.bag_scores import SCORED_TOPICS, scores_of
from fsai_sim.analysis.report.bag_views import SEEN, VIEW_TOPICS, views_of
from fsai_sim.controllers.registry import BUILT_IN
from fsai_sim.race import decoding
from fsai_sim.race.config import RunConfig, load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.result import read_result, total_of
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.status import Phase
from fsai_sim.race.view import View, read_views
from fsai_sim.stack.scores import Scores
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.support.settings import without
from fsai_sim.track.model import Track
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.parameters import Body
from fsai_sim.vehicle.state import CarState

_TOPICS = "vehicle/state", "ground_truth/odom", "race/status", *VIEW_TOPICS


@dataclass
class Run:
    name: str
    config: RunConfig | None
    track: Track | None
    telemetry: dict[str, Floats]  # the columns of telemetry.csv that are to be had
    outcome: dict[str, Any] | None = None
    scores: Scores | None = None
    views: list[View] = field(default_factory=list)
    hits: list[tuple[float, int]] = field(default_factory=list)  # when, and which cone
    notes: list[str] = field(default_factory=list)


def load_run(path: Path, namespace: str | None = None) -> Run:
    folder = RunFolder(path.parent if path.name in ("result.json", "telemetry.csv") else path)
    name = (folder.path.resolve().parent if path.name == "bag" else folder.path.resolve()).name
    if folder.telemetry.is_file() and not folder.bag.is_dir():
        run = _from_folder(name, folder)
    else:
        run = _from_bag(name, Bag(folder.path, namespace), scored=not folder.result.is_file())
    if folder.result.is_file():
        result = read_result(folder.result)
        keys = "status", "reason", "lap_times_s", "cones_hit", "off_course", "penalty_s", "total_s"
        run.outcome = {key: getattr(result, key) for key in keys}
        run.outcome |= {"points": result.points, "steps": msgspec.to_builtins(result.steps)}
        run.outcome["ideal"] = result.ideal
        run.scores = result.scores
        run.notes += [result.error] if result.error else []
    return run


def _from_folder(name: str, folder: RunFolder) -> Run:
    config = _settled_config(folder)
    run = Run(name, config, None, read_table(folder.telemetry, ("t", "x", "y", "yaw", "vx")))
    if folder.track.is_file():
        run.track = load_track(folder.track, config.vehicle)
        run.hits = _find_hits(run.telemetry, run.track, config.vehicle.body)
    else:
        run.notes.append("No track.csv: the cones are not drawn.")
    if folder.view.is_file():
        run.views = read_views(folder.view)
    else:
        run.notes.append(
            "Not recorded (record:=true): the replay lacks what the car saw and planned."
        )
    if not folder.result.is_file():
        run.notes.append("No result.json: the run was killed, so there is no result or lap table.")
    return run


def _settled_config(folder: RunFolder) -> RunConfig:
    """With the mission, map and rays, which config.yaml leaves open."""
    if folder.result.is_file():
        settled = without(read_result(folder.result).config, "format")
        with prefix_errors(folder.result):
            return load_config(None, [settled])
    config = load_config(folder.config)
    if config.controller in BUILT_IN:  # a report never runs a user's code
        with suppress(InputError):  # its track or policy may be gone
            return prepare_race(config).config
    return config


def read_table(path: Path, needed: tuple[str, ...]) -> dict[str, Floats]:
    with prefix_errors(path), path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        names, *rows = list(csv.reader(file)) or [[]]
        if rows and (len(rows[-1]) < len(names) or not rows[-1][-1]):  # cut short by a kill
            rows.pop()
        if not set(needed) <= set(names) or not rows:
            raise InputError(f"expected rows under {','.join(needed)}, as a run writes them")
        try:
            return dict(zip(names, np.array(rows, float).T, strict=True))
        except ValueError as error:
            raise InputError(f"not as a run writes it: {error}") from None


def _find_hits(telemetry: dict[str, Floats], track: Track, body: Body) -> list[tuple[float, int]]:
    """Telemetry counts the hits; each is the standing cone that was then nearest to the body."""
    hits: list[tuple[float, int]] = []
    counts = telemetry.get("cones_hit", np.zeros(1))
    for row in np.repeat(np.arange(len(counts)), np.diff(counts, prepend=0).clip(0).astype(int)):
        local = Pose(*(telemetry[key][row] for key in Pose._fields)).to_local(track.cones.positions)
        corner = np.array([body.nose_m, body.width_m / 2])
        gaps = (
            lengths(local - np.clip(local, (-body.tail_m, -corner[1]), corner)) - track.cones.radii
        )
        gaps[[cone for _, cone in hits]] = np.inf
        hits.append((float(telemetry["t"][row]), int(np.argmin(gaps))))
    return hits


def _from_bag(name: str, bag: Bag, scored: bool) -> Run:
    recorded = read_recorded_race(bag, {*_TOPICS, *(SCORED_TOPICS if scored else ())})
    topics = recorded.by_tick
    if not any(topics.values()) and recorded.track is None:
        raise InputError(f"{bag.path}: {'; '.join(bag.warnings) or 'holds no topic of a race'}")
    run = Run(
        name, recorded.config, recorded.track, _telemetry_of(recorded), views=views_of(recorded)
    )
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
    run.notes += _dropped_states(sorted(topics["vehicle/state"]))

    if topics["race/status"]:
        first_hit: dict[int, float] = {}
        for tick, message in topics["race/status"].items():
            for cone in message.hit_cones.tolist():
                first_hit.setdefault(cone, to_seconds(tick))
        run.hits = [(time, cone) for cone, time in first_hit.items()]
        last = decoding.race_status_from(message)
        run.outcome = {
            "status": {Phase.FINISHED: "finished", Phase.DNF: "dnf"}.get(last.phase, "unfinished"),
            "reason": last.reason,
            "lap_times_s": list(last.lap_times_s),
            "cones_hit": len(last.hit_cones),
            "off_course": last.off_course,
            "penalty_s": last.penalty_s,
            "total_s": total_of(
                last, recorded.track is not None and recorded.track.event == "skidpad"
            ),
        }
    return run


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


def _telemetry_of(recorded: RecordedRace) -> dict[str, Floats]:
    states, truths = recorded.by_tick["vehicle/state"], recorded.by_tick["ground_truth/odom"]
    if not (states or truths):
        return {}
    if states:
        rows: list[Any] = [decoding.state_from(message)[1:-1] for message in states.values()]
    else:
        rows = [(*seen.pose, *seen[1:]) for seen in map(decoding.odometry_from, truths.values())]
    ticks = np.array(list(states or truths), float)
    columns = dict(zip(CarState._fields[1:], np.array(rows, float).T, strict=False))
    if statuses := recorded.by_tick["race/status"]:
        known = np.array([(tick, m.progress_m, m.lap) for tick, m in statuses.items()]).T
        columns["progress"] = np.interp(ticks, known[0], known[1])
        columns["lap"] = np.floor(np.interp(ticks, known[0], known[2]))
    return {"t": ticks * to_seconds(1), **columns}
