"""The stages' scores from a bag's topics, for a race that left no result."""

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.recorded_race import RecordedRace
from fsai_sim.race.config import RunConfig
from fsai_sim.race.scored_frames import is_overtaken
from fsai_sim.report.bag_views import true_poses
from fsai_sim.scoring.held_path import FRAMES
from fsai_sim.scoring.scorer import StageScorer
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.vehicle.vcu_codes import State

_PATHS = "planning/path", "planning/trajectory"
SCORED_TOPICS = "perception/cones", "mapping/odom", "mapping/cones", *_PATHS, "odom"


def scores_of(recorded: RecordedRace[RunConfig]) -> Scores | None:
    config, track, topics = recorded.config, recorded.track, recorded.by_tick
    if not (config and track and any(topics[name] for name in ("mapping/odom", *_PATHS))):
        return None
    scorer, truth = StageScorer(track, config.sensors, config.slam), true_poses(recorded)
    station = first_station = track.start_station + config.vehicle.body.nose_m
    in_full = max((max(topics[name], default=0) for name in SCORED_TOPICS), default=0)
    is_racing = True
    for tick in range(min(max(truth, default=-1), in_full + TICKS_PER_SECOND) + 1):
        if status := topics["race/status"].get(tick):
            station = first_station + status.progress_m
            is_racing &= status.phase <= Phase.RACING
        if state := topics["vehicle/state"].get(tick):
            is_racing &= state.vcu_state != State.EMERGENCY_BRAKE
        if tick in truth:
            scorer.note_truth(tick, *truth[tick], station, is_racing and tick <= in_full)
        if (cones := topics["perception/cones"].get(tick)) and not is_overtaken(config, tick):
            scorer.note_detections(decoding.detections_from(cones, recorded.origin))
        if estimate := topics["mapping/odom"].get(tick):
            scorer.note_pose(tick, estimate.pose)
        if odometry := topics["odom"].get(tick):
            scorer.note_odometry(tick, odometry.pose)
        if mapped := topics["mapping/cones"].get(tick):
            scorer.note_map(tick, decoding.cones_from(mapped))
        # Without the referee's station there is no telling which lane the car is in.
        path = topics[_PATHS[1]].get(tick) or topics[_PATHS[0]].get(tick)
        if path and topics["race/status"] and path.frame in FRAMES:
            scorer.note_path(tick, path.points, path.frame)
    return scorer.scores({})
