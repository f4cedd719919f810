"""A track's corners, and the time that each lap spends in each."""

from dataclasses import dataclass

import numpy as np

from fsai_sim.report.model import Run
from fsai_sim.support.geometry import Floats
from fsai_sim.track.corners import corners_of


@dataclass(frozen=True)
class Laps:
    """The corners' sectors fill the lap: each ends halfway along the straight that follows it."""

    starts_s: Floats  # of each lap; the last may be unfinished
    starts_m: Floats  # the progress there
    bounds_m: Floats  # of the sectors, from the line
    apexes: Floats  # x, y, the outward direction, and the distance from the line
    sectors_s: Floats  # lap, corner; NaN where the car did not get to its end, or was not recorded

    def corner_at(self, progress_m: float, lap: int) -> int:
        """From 1, like `lap`."""
        into_lap = progress_m - self.starts_m[min(lap, len(self.starts_m)) - 1]
        return int(np.clip(np.searchsorted(self.bounds_m, into_lap), 1, len(self.apexes)))


def laps_of(run: Run) -> Laps | None:
    rows, track = run.telemetry, run.track
    if not (track and run.outcome and {"lap", "progress"} <= rows.keys() and rows["lap"].any()):
        return None
    times, lap_times = rows["t"], run.outcome["lap_times_s"]
    # A recording may begin mid-lap, so the laps are timed from the first crossing that it has.
    if not (first := int(np.argmax(rows["lap"] > rows["lap"][0]))):
        return None
    edges_s, unrecorded = np.cumsum([0.0, *lap_times]), min(int(rows["lap"][0]), len(lap_times))
    edges_s += times[first - 1 : first + 1].mean() - edges_s[unrecorded]
    furthest = np.maximum.accumulate(rows["progress"])
    edges_m = np.interp(edges_s, times, furthest)
    is_stopping = run.outcome["status"] in ("finished", "recorded") and lap_times
    count = len(lap_times) if is_stopping else min(len(edges_s), int(rows["lap"].max()))
    lines = track.timing_stations
    length_m = track.lane.length_m if track.lane.closed else lines[1] - lines[0]
    edges_m[:unrecorded] = edges_m[unrecorded] - length_m * np.arange(unrecorded, 0, -1)
    line = track.start_station + run.vehicle.body.nose_m + edges_m[0]
    bounds_m, apexes = corners_of(track, line, length_m)

    marks_m = edges_m[:count, None] + bounds_m
    marks_s = np.where(marks_m <= furthest[-1], np.interp(marks_m, furthest, times), np.nan)
    marks_s[:, 0] = edges_s[:count]
    whole = np.flatnonzero(edges_s[1 : count + 1] <= times[-1] + 0.1)
    marks_s[whole, -1] = edges_s[whole + 1]  # so that they add up to the lap's time
    marks_s[marks_m < furthest[0]] = np.nan
    return Laps(edges_s[:count], edges_m[:count], bounds_m, apexes, np.diff(marks_s))
