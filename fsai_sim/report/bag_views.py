"""What the car saw, believed and planned, from a bag's topics."""

import math

from fsai_sim.analysis.bags import decoding, stage_topics
from fsai_sim.analysis.bags.recorded_race import RecordedRace
from fsai_sim.race.config import RunConfig
from fsai_sim.race.view import SURVEY_TICKS, VIEW_TICKS, View, add_survey, fill_views
from fsai_sim.scoring.map_frame import estimates_at_samples
from fsai_sim.scoring.maps import usable
from fsai_sim.scoring.poses import IDENTITY
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose

SEEN = {"perception/cones": "detections", "perception/rays": "rays", "plan": "the plan"}
VIEW_TOPICS = *SEEN, "mapping/odom", "mapping/cones", "mapping/line"
DECODERS = stage_topics.DECODERS | {
    "ground_truth/odom": decoding.odometry_from,
    **dict.fromkeys(("plan", "mapping/line"), decoding.path_from),
}


def true_poses(recorded: RecordedRace[RunConfig]) -> dict[int, Pose]:
    if states := recorded.by_tick["vehicle/state"]:
        return {tick: Pose(each.x, each.y, each.yaw) for tick, each in states.items()}
    truths = recorded.by_tick["ground_truth/odom"]
    return {tick: each.pose for tick, each in truths.items()}


def views_of(recorded: RecordedRace[RunConfig]) -> list[View]:
    topics, origin = recorded.by_tick, recorded.origin
    ticks = {tick for topic in (*SEEN, "mapping/odom") for tick in topics[topic]}
    delay = recorded.config.sensors.cones.schedule.delay if recorded.config else 0
    frame, estimates = IDENTITY, dict[int, Pose]()
    if recorded.track and topics["mapping/odom"]:
        poses = {tick: each.pose for tick, each in topics["mapping/odom"].items()}
        frame, estimates = estimates_at_samples(poses, true_poses(recorded), recorded.track.start)
    end = min(max(ticks, default=-1), max(topics["vehicle/state"], default=math.inf))
    views, cones, rays, plan, mapped, line = [], None, None, None, None, None
    for tick in range(int(end) + 1):
        cones = topics["perception/cones"].get(tick - delay, cones)
        rays, plan = topics["perception/rays"].get(tick, rays), topics["plan"].get(tick, plan)
        mapped = topics["mapping/cones"].get(tick, mapped)
        line = topics["mapping/line"].get(tick, line)
        if tick % VIEW_TICKS:
            continue
        view = View(to_seconds(tick))
        if estimate := estimates.get(tick):
            view.pose = [round(value, 3) for value in estimate]
        if tick % SURVEY_TICKS == 0 or tick > end - VIEW_TICKS:  # the last map is the scored one
            add_survey(view, None, line)
            if mapped:
                laid = frame.to_parent(usable(decoding.cones_from(mapped).positions))
                view.mapped = laid.round(2).tolist()
        detections = cones and decoding.detections_from(cones, origin)
        views.append((view, detections, rays and decoding.rays_from(rays, origin), plan))
    return fill_views(views)
