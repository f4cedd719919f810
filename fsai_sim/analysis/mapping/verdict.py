"""Whether a drive's map can be raced on, and the figures that say so."""

from typing import NamedTuple

import numpy as np

from fsai_sim.analysis.mapping.driven import SHORTEST_LAP_M, first_visits, one_lap
from fsai_sim.analysis.mapping.lane_cones import LaneCones
from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.support.geometry import distances_along, lengths

NEAR_M = 10.0
_LONGEST_LANE = 1.25  # of the lap that was driven
_SAME_PASS_M, _AGREEING_SHARE, _FEWEST_DETECTIONS = 10.0, 0.8, 30


class Verdict(NamedTuple):
    explained_share: float  # of the detections within NEAR_M, on one of the track's cones
    fault: str  # empty if there is none


def judge_map(drive: MappedDrive, lane: LaneCones) -> Verdict:
    frames, places, _, objects = drive.detections
    is_near = lengths(places) < NEAR_M
    on_cone = np.append(lane.is_cone, False)[objects]
    share = float(on_cone[is_near].sum() / max(is_near.sum(), 1))
    travel_m = distances_along(drive.poses[:, :2])
    first_here_m = travel_m[first_visits(drive.poses)]
    first_seen_m = np.full(len(drive.objects) + 1, np.inf)
    np.minimum.at(first_seen_m, objects[objects >= 0], travel_m[frames[objects >= 0]])
    # A map that has not closed explains its detections too, with every cone drawn twice.
    again = is_near & (objects >= 0) & (first_here_m < travel_m - SHORTEST_LAP_M)[frames]
    agrees = first_seen_m[objects[again]] < first_here_m[frames[again]] + NEAR_M + _SAME_PASS_M
    if len(agrees) >= _FEWEST_DETECTIONS and agrees.mean() < _AGREEING_SHARE:
        return Verdict(
            share,
            f"The loop did not close: from {drive.times_s[frames[again][0]]:.0f} s the car drives "
            f"over its own path, but only {agrees.mean():.0%} of the cones there were recognised.",
        )
    if lane.track and lane.track.event != "circuit":
        return Verdict(share, "")
    if not drive.loop_gaps_m or (lane.track and not lane.track.lane.closed and not len(agrees)):
        return Verdict(
            share,
            f"The loop did not close: after {travel_m[-1]:.0f} m the drive ends "
            f"{lengths(drive.poses[-1, :2]):.0f} m from where it began, and the lap's first cones "
            "were not found again.",
        )
    if not (lane.track and lane.track.lane.closed):
        cause = lane.fault or "its cones leave a gap"
        return Verdict(share, f"The loop closed, but no closed lane was found: {cause}.")
    lap_m = distances_along(one_lap(drive.poses)[:, :2])[-1]
    if lane.track.length_m > _LONGEST_LANE * lap_m:
        return Verdict(
            share,
            f"The lane is {lane.track.length_m:.0f} m long, but the car came round in "
            f"{lap_m:.0f} m, so the map may hold part of the track twice.",
        )
    return Verdict(share, "")
