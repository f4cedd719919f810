"""What the rules ask of a circuit, and which of them a track breaks."""

from typing import Annotated

import numpy as np
from scipy.ndimage import label

from fsai_sim.support.geometry import Floats, Indices, lengths
from fsai_sim.support.settings import Settings, within
from fsai_sim.track.lane import Lane
from fsai_sim.track.model import Track

_Metres = Annotated[float, within(0, 1e6)]
_STRAIGHT_RADIUS_M = 200.0
_SLACK_M = 0.05  # files round their positions


class TrackRules(Settings, frozen=True):
    min_width_m: _Metres = 3.0
    max_cone_gap_m: _Metres = 5.0
    min_hairpin_diameter_m: _Metres = 9.0
    max_straight_m: _Metres = 80.0
    min_lap_m: _Metres = 200.0
    max_lap_m: _Metres = 500.0


def broken_rules(track: Track, rules: TrackRules) -> list[str]:
    """One line for each broken rule, naming the worst place."""
    lane, broken = track.lane, []
    narrowest = np.argmin(lane.widths_m)
    if lane.widths_m[narrowest] < rules.min_width_m - _SLACK_M:
        broken.append(
            f"the lane is {lane.widths_m[narrowest]:.2f} m wide at {place(lane.left[narrowest])}; "
            f"track_rules.min_width_m is {rules.min_width_m:g}"
        )
    if track.event != "circuit":
        return broken

    gaps = lengths(track.edges[:, 2:] - track.edges[:, :2])
    if gaps.max() > rules.max_cone_gap_m + _SLACK_M:
        broken.append(
            f"cones are {gaps.max():.1f} m apart at {place(track.edges[np.argmax(gaps)])}; "
            f"track_rules.max_cone_gap_m is {rules.max_cone_gap_m:g}"
        )
    tightest = np.argmax(np.abs(lane.curvature))
    width = lane.widths_m[min(lane.route.gate_at[tightest], len(lane.left) - 1)]
    diameter = 2 / max(abs(lane.curvature[tightest]), 1e-9) + width
    if diameter < rules.min_hairpin_diameter_m - _SLACK_M:
        broken.append(
            f"the corner at {place(lane.route.points[tightest])} is {diameter:.1f} m in outside "
            f"diameter; track_rules.min_hairpin_diameter_m is {rules.min_hairpin_diameter_m:g}"
        )
    straight = _longest_straight(lane)
    if len(straight) * lane.route.spacing > rules.max_straight_m:
        broken.append(
            f"the straight from {place(lane.route.points[straight[0]])} is "
            f"{len(straight) * lane.route.spacing:.0f} m long; "
            f"track_rules.max_straight_m is {rules.max_straight_m:g}"
        )
    if lane.closed and not rules.min_lap_m <= lane.length_m <= rules.max_lap_m:
        broken.append(
            f"the lap is {lane.length_m:.0f} m long; track_rules.min_lap_m and max_lap_m are "
            f"{rules.min_lap_m:g} and {rules.max_lap_m:g}"
        )
    return broken


def place(point: Floats) -> str:
    return f"({point[0]:.1f}, {point[1]:.1f})"


def _longest_straight(lane: Lane) -> Indices:
    first, last = lane.span_m
    index = np.flatnonzero((lane.stations >= first) & (lane.stations <= last))
    bend = np.abs(lane.curvature[index])
    if lane.closed:  # begin in a corner, so that no straight is cut in two
        index, bend = np.roll(index, -np.argmax(bend)), np.roll(bend, -np.argmax(bend))
    runs, count = label(bend < 1 / _STRAIGHT_RADIUS_M)
    return np.asarray(index[runs == 1 + np.argmax(np.bincount(runs)[1:])]) if count else index[:0]
