"""The map of a whole bag; or of its longest drive, where the others would spoil it."""

from collections.abc import Iterable
from typing import NamedTuple

from fsai_sim.analysis.mapping.breaks import longest_unbroken
from fsai_sim.analysis.mapping.lane_cones import LaneCones, find_lane_cones
from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.analysis.mapping.smoothing import keyframes_of, smooth_frames
from fsai_sim.analysis.mapping.verdict import Verdict, judge_map
from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.slam.graph.keyframe import Keyframe

_SAME_CONES, _SAME_SHARE = 1, 0.03


class JudgedMap(NamedTuple):
    drive: MappedDrive
    lane: LaneCones
    verdict: Verdict
    is_part: bool = False


def best_map(observations: Iterable[Observation], briefing: Briefing, name: str) -> JudgedMap:
    def judged(frames: list[Keyframe]) -> JudgedMap:
        drive = smooth_frames(frames, briefing)
        lane = find_lane_cones(drive, name, briefing.vehicle)
        return JudgedMap(drive, lane, judge_map(drive, lane))

    whole = judged(frames := keyframes_of(observations, briefing))
    if not 3 <= len(unbroken := frames[longest_unbroken(whole.drive)]) < len(frames):
        return whole
    part = judged(unbroken)
    agree = (
        not whole.verdict.fault
        and abs(len(whole.lane.cones) - len(part.lane.cones)) <= _SAME_CONES
        and whole.verdict.explained_share > part.verdict.explained_share - _SAME_SHARE
    )
    return whole if part.verdict.fault or agree else part._replace(is_part=True)
