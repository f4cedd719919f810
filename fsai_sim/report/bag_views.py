"""What the car saw, believed and planned, from a bag's topics."""

import math

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.recorded_race import RecordedRace
from fsai_sim.race.config import RunConfig
from fsai_sim.race.view import SURVEY_TICKS, VIEW_TICKS, View, add_survey, view_of
from fsai_sim.scoring.maps import usable
from fsai_sim.scoring.poses import IDENTITY, is_usable, map_frame_of
from fsai_sim.support.geometry import Pose

SEEN = {"perception/cones": "detections", "perception/rays": "rays", "plan": "the plan"}
VIEW_TOPICS = *SEEN, "mapping/odom", "mapping/cones", "mapping/line"


def true_poses(recorded: RecordedRace[RunConfig]) -> dict[int, Pose]:
    if states := recorded.by_tick["vehicle/state"]:
        return {tick: Pose(each.x, each.y, each.yaw) for tick, each in states.items()}
    truths = recorded.by_tick["ground_truth/odom"]
    return {tick: each.pose for tick, each in truths.items()}


def views_of(recorded: RecordedRace[RunConfig]) -> list[View]:
    topics, origin = recorded.by_tick, recorded.origin
    ticks = {tick for topic in (*SEEN, "mapping/odom") for tick in topics[topic]}
    delay = recorded.config.sensors.cones.schedule.delay if recorded.config else 0
    frame, estimates = _estimates(recorded)
    end = min(max(ticks, default=-1), max(topics["vehicle/state"], default=math.inf))
    views, cones, rays, plan, mapped, line = [], None, None, None, None, None
    for tick in range(int(end) + 1):
        cones = topics["perception/cones"].get(tick - delay, cones)
        rays, plan = topics["perception/rays"].get(tick, rays), topics["plan"].get(tick, plan)
        mapped = topics["mapping/cones"].get(tick, mapped)
        line = topics["mapping/line"].get(tick, line)
        if tick % VIEW_TICKS:
            continue
        view = view_of(
            tick,
            cones and decoding.detections_from(cones, origin),
            rays and decoding.rays_from(rays, origin),
            plan,
        )
        if estimate := estimates.get(tick):
            view.pose = [round(value, 3) for value in estimate]
        if tick % SURVEY_TICKS == 0 or tick > end - VIEW_TICKS:  # the last map is the scored one
            add_survey(view, None, line)
            if mapped:
                laid = frame.to_parent(usable(decoding.cones_from(mapped).positions))
                view.mapped = laid.round(2).tolist()
        views.append(view)
    return views


def _estimates(recorded: RecordedRace[RunConfig]) -> tuple[Pose, dict[int, Pose]]:
    """The estimate's frame, and the estimate at each view's tick, in the track's frame.

    A pose from just after that tick is taken back to it by the true motion, which keeps its error.
    """
    if not (recorded.track and recorded.by_tick["mapping/odom"]):
        return IDENTITY, {}
    truth, frame, estimates = true_poses(recorded), None, dict[int, Pose]()
    for tick, estimate in recorded.by_tick["mapping/odom"].items():
        viewed, pose = tick - tick % VIEW_TICKS, estimate.pose
        if viewed in estimates or not (tick in truth and viewed in truth and is_usable(pose)):
            continue
        frame = frame or map_frame_of(pose, truth[tick], recorded.track.start)
        estimates[viewed] = frame.compose(pose).compose(
            truth[tick].inverse().compose(truth[viewed])
        )
    return frame or IDENTITY, estimates
