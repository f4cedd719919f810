"""What went wrong in a run: each moment, and a sentence on why it did not finish."""

from typing import Any

import numpy as np

from fsai_sim.report.corners import Laps
from fsai_sim.report.model import Run
from fsai_sim.sim.results.dnf import cause_of
from fsai_sim.vehicle.vcu_codes import State

_STANDING_M = 1.0


def events_of(run: Run, laps: Laps | None) -> list[dict[str, Any]]:
    """In order, each with its time `t`, its `kind`, and its `text` for a button."""
    outcome, rows = run.outcome or {}, run.telemetry
    if not rows:
        return []
    moments = [(t, "cone") for t, _ in run.hits] + [(t, "off course") for t in run.off_course_s]
    end_s = outcome.get("sim_s") or float(rows["t"][-1])
    if outcome.get("unsafe_stop"):
        moments.append((end_s, "unsafe stop"))
    if outcome.get("status") == "dnf":
        moments.append((_moment_of_dnf(run, outcome["reason"], end_s), "DNF"))
    found = [
        {"t": round(t, 2), "kind": kind, "text": f"{kind} {_where(run, laps, t)}"}
        for t, kind in moments
    ]
    for each in run.happened:
        what = each.event.describe()
        text = f"{what} {_where(run, laps, each.began_s)}"
        found.append(
            {"t": each.began_s, "kind": "event", "text": text, "what": what, "until": each.ended_s}
        )
    return sorted(found, key=lambda moment: (moment["t"], moment["kind"] != "event"))


def absences_of(run: Run) -> list[tuple[float, list[int]]]:
    """From each time on, which of the run's objects are not on the track."""
    if not ((objects := run.objects) and objects.can_change):
        return []
    times = {0.0, *(t for each in run.happened for t in (each.began_s, each.ended_s or 0.0))}
    return [(t, np.flatnonzero(~objects.present(run.acting_at(t))).tolist()) for t in sorted(times)]


def explain_dnf(run: Run, laps: Laps | None) -> dict[str, Any] | None:
    """Its sentence, and its time if the telemetry reaches it."""
    outcome = run.outcome or {}
    if outcome.get("status") != "dnf":
        return None
    reason, details = outcome["reason"] or "", [outcome.get("error"), outcome.get("shutdown")]
    moment = next((each["t"] for each in events_of(run, laps) if each["kind"] == "DNF"), None)
    where = "" if moment is None else f", {_where(run, laps, moment)}"
    return {
        "t": moment,
        "text": ": ".join(filter(None, [cause_of(reason) + where, *details])).rstrip(".") + ".",
    }


def _moment_of_dnf(run: Run, reason: str, end_s: float) -> float:
    """The record goes on until the car is at rest, or the referee's patience ends."""
    rows = run.telemetry
    braking = np.flatnonzero(rows.get("vcu_state", np.zeros(1)) == State.EMERGENCY_BRAKE)
    if len(braking):
        return float(rows["t"][braking[0]])
    if reason == "lost" and run.off_course_s:
        return run.off_course_s[-1]
    if reason == "stuck" and "progress" in rows and rows["progress"].max() > _STANDING_M:
        return float(rows["t"][np.argmax(rows["progress"] > rows["progress"].max() - _STANDING_M)])
    return end_s


def _where(run: Run, laps: Laps | None, t: float) -> str:
    rows, words = run.telemetry, f"at {t:.1f} s"
    row = int(np.searchsorted(rows["t"], t - 1e-6))
    if row == len(rows["t"]) or not (lap := int(rows["lap"][row]) if "lap" in rows else 0):
        return words
    if laps and laps.sectors_s.size and t > laps.starts_s[-1] + laps.sectors_s[-1].sum():
        return f"{words}, after the finish"
    if laps and laps.sectors_s.size and len(laps.apexes):
        return f"{words}, lap {lap}, corner {laps.corner_at(rows['progress'][row], lap)}"
    return f"{words}, lap {lap}"
