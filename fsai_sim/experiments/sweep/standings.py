"""Each entrant's figures, and the leaderboard."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from fsai_sim.experiments.sweep.rows import Outcome, Row, label_of
from fsai_sim.inputs.stage_names import describe_stages
from fsai_sim.scoring.score_table import Scored, score_table
from fsai_sim.sim.results.verdict import describe_faults, describe_reason
from fsai_sim.support.html import render
from fsai_sim.support.settings import flatten


@dataclass(frozen=True)
class Check:
    entrant: str
    name: str
    passed: bool
    finding: str


@dataclass(frozen=True)
class Standing:
    name: str
    rows: list[Row]
    finished: int
    clean: int
    cones_per_race: float
    # Medians over the finished races.
    best_lap_s: float | None
    pace: float | None  # the total, over the fastest entrant's on that track and seed
    over_reference: float | None
    scores: dict[str, float]  # means over the races that have each

    @property
    def finish_rate(self) -> float:
        return self.finished / len(self.rows)

    @property
    def faults(self) -> str:
        return describe_faults([row.outcome for row in self.rows])


def rank(rows: list[Row]) -> list[Standing]:
    entrants: dict[str, list[Row]] = defaultdict(list)
    fastest: dict[str, float] = defaultdict(lambda: math.inf)
    for row in rows:
        entrants[row.entrant].append(row)
        fastest[row.place] = min(fastest[row.place], row.outcome.total_s or math.inf)
    standings = [_standing(name, own, fastest) for name, own in entrants.items()]
    return sorted(standings, key=_place_in_ranking)


def _place_in_ranking(standing: Standing) -> tuple[float, ...]:
    """An unsafe stop adds no time to a trackdrive, but costs all the points for its laps."""
    unsafe = statistics.fmean(
        row.outcome.is_finished and row.outcome.unsafe_stop for row in standing.rows
    )
    return -standing.finish_rate, unsafe, standing.pace or math.inf


def titles_of(standings: list[Standing]) -> dict[str, str]:
    """By entrant. No two are alike."""
    titles = {each.name: each.rows[0].title for each in standings}
    counts = Counter(titles.values())
    return {
        name: title if counts[title] == 1 or title == name else f"{title} ({name})"
        for name, title in titles.items()
    }


def leaderboard_html(
    title: str,
    standings: list[Standing],
    checks: list[Check],
    reports: Mapping[str, str] | None = None,
) -> str:
    """`reports` has the page of each kept run folder that has one, by the folder."""
    titles = titles_of(standings)
    rows = [row for standing in standings for row in standing.rows]
    races: dict[str, list[list[Outcome]]] = defaultdict(lambda: [[] for _ in standings])
    warnings: dict[str, dict[str, None]] = defaultdict(dict)
    for column, standing in enumerate(standings):
        for row in standing.rows:
            races[row.track][column].append(row.outcome)
            warnings[row.track] |= dict.fromkeys(row.outcome.track_warnings)
    return render(
        "experiments/pages/leaderboard.html",
        title=title,
        rows=rows,
        standings=standings,
        checks=checks,
        by_track={track: list(map(_on_track, each)) for track, each in races.items()},
        warnings=warnings,
        scores=score_table([_scored(titles[each.name], each) for each in standings]),
        titles=titles,
        reports=reports or {},
        referenced=any(row.reference_lap_s for row in rows),
        failures=sorted((r for r in rows if not r.outcome.is_clean), key=_place_among_failures),
        describe_stages=describe_stages,
        describe_failure=_describe_failure,
        describe_settings=_describe_settings,
    )


def _scored(title: str, standing: Standing) -> Scored:
    clutter = round(statistics.fmean(row.outcome.clutter for row in standing.rows))
    return Scored(title, standing.scores, standing.rows[0].stages.slam, clutter)


def _describe_failure(outcome: Outcome) -> str:
    return describe_reason(outcome.reason) or describe_faults([outcome])


def _describe_settings(row: Row) -> list[str]:
    given = {"track": row.track, "seed": row.seed, **flatten(row.settings)}
    return [f"{key}: {label_of(value)}" for key, value in given.items()]


def _place_among_failures(row: Row) -> tuple[bool, bool]:
    return not row.folder, row.outcome.is_finished


def _on_track(outcomes: list[Outcome]) -> dict[str, Any]:
    finished = [each for each in outcomes if each.best_lap_s]
    best = min(finished, key=lambda each: each.best_lap_s or 0, default=None)
    return {
        "lap": best and best.best_lap_s,
        "circles": best.lap_times_s[1::2] if best and best.mission == "skidpad" else None,
        "faults": describe_faults(outcomes),
    }


def _standing(name: str, rows: list[Row], fastest: dict[str, float]) -> Standing:
    laps = [(row, lap) for row in rows if (lap := row.outcome.best_lap_s)]
    return Standing(
        name,
        rows,
        finished=sum(row.outcome.is_finished for row in rows),
        clean=sum(row.outcome.is_clean for row in rows),
        cones_per_race=statistics.fmean(row.outcome.cones_hit for row in rows),
        best_lap_s=_median(lap for _, lap in laps),
        pace=_median(r.outcome.total_s / fastest[r.place] for r in rows if r.outcome.total_s),
        over_reference=_median(lap / r.reference_lap_s for r, lap in laps if r.reference_lap_s),
        scores=_mean_scores(rows),
    )


def _mean_scores(rows: list[Row]) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    for row in rows:
        for name, value in row.outcome.figures.items():
            values[name].append(value)
    return {name: statistics.fmean(each) for name, each in values.items()}


def _median(values: Iterable[float]) -> float | None:
    listed = list(values)
    return statistics.median(listed) if listed else None
