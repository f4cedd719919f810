"""A run from the bag of a real car or of another simulator."""

import math
from array import array
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.clock_repair import recording_times, steady_times
from fsai_sim.analysis.drives.bag_topics import candidates_in, first_transforms
from fsai_sim.analysis.drives.cone_messages import cones_in
from fsai_sim.analysis.drives.fields import stamp_of
from fsai_sim.analysis.drives.frame_queue import moved
from fsai_sim.analysis.drives.motion import base_pose, base_velocity
from fsai_sim.analysis.drives.motion_messages import command_in, pose_in, twist_beside_pose
from fsai_sim.analysis.drives.transforms import IDENTITY, Frames, unstated
from fsai_sim.race.view import View
from fsai_sim.report.foreign_topics import FLAG, ChosenTopics, choose_topics
from fsai_sim.report.model import MAX_ROWS, MAX_VIEWS, Run
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats, distances_along
from fsai_sim.track.build import build_track
from fsai_sim.track.colouring import with_colours
from fsai_sim.track.cones import ConeMap

_SMOOTHING_S, _VIEW_S = 0.08, 0.099
_MOST_POSES = 20 * MAX_ROWS


def from_foreign_bag(name: str, bag: Bag, chosen: ChosenTopics | None) -> Run:
    found = candidates_in(bag, FLAG)
    choices, mounts = (
        choose_topics(bag, found, chosen or ChosenTopics()),
        first_transforms(bag, found),
    )
    topics = {role: each.topic.removeprefix(bag.namespace) for role, each in choices.items()}
    # Each is kept with its number among the messages, as they were written.
    poses, commands, frames, seen_ns = [], [], [], -math.inf
    maps: list[tuple[int, int, Any]] = []  # only the newest
    written_s = array("d")
    for topic, heard_ns, message in bag.messages(set(topics.values()), by_time=False):
        number = len(written_s)
        written_s.append(heard_ns / 1e9)
        if topic == topics["odom"]:
            poses.append((number, *_pose_row(message, choices["odom"].field, mounts)))
            if len(poses) > _MOST_POSES:
                raise InputError(f"{bag.path}: more poses than the limit of {_MOST_POSES:,}")
        if topic == topics.get("command"):
            commands.append((number, command_in(message, choices["command"].field)))
        if topic == topics.get("track"):
            maps = [max([(heard_ns, number, message), *maps])]
        is_due = topic == topics.get("cones") and abs(heard_ns - seen_ns) > _VIEW_S * 1e9
        if is_due and (seen := cones_in(message, choices["cones"].field)):
            seen_ns = heard_ns
            frames.append(
                (number, moved(seen, mounts.mount(seen.frame) or unstated(seen.frame)).from_above)
            )
    table = np.array(poses).reshape(-1, 7)
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < 3:
        raise InputError(f"{bag.path}: /{topics['odom']} has fewer than 3 poses that can be read")

    numbers = table[:, 0].astype(np.intp)
    recorded_s = recording_times(np.array(written_s), numbers, table[:, 2:4])
    table[:, 0] = recorded_s[numbers]
    table = table[np.argsort(table[:, 0], kind="stable")]
    commands, frames = _by_time(commands, recorded_s), _by_time(frames, recorded_s)
    with prefix_errors(bag.path):
        timed = steady_times(table[:, 0], table[:, 1], table[:, 2:4])
    heard_s, rows = _telemetry(timed.times_s, table[timed.rows])
    run = Run(name, None, None, rows, is_foreign=True)
    run.topics = {role: bag.namespace + topic for role, topic in topics.items()}
    run.notes += [f"{warning}." for warning in bag.warnings]
    read = ", ".join(f"{role} from {topic}" for role, topic in run.topics.items())
    run.notes.append(f"Not a bag of this simulator, so no penalties are known. It has {read}.")
    run.notes += timed.notes
    if len(table) < len(poses):
        run.notes.append(f"Left out {len(poses) - len(table)} pose(s) that are not finite.")
    if commands:  # each stands until the next
        latest = np.searchsorted([at for at, _ in commands], heard_s, "right") - 1
        for key in commands[0][1]:
            values = np.nan_to_num([each[key] for _, each in commands], posinf=0, neginf=0)
            if values.any() or key == "steer_cmd":
                rows[key] = np.where(latest >= 0, values[latest], 0.0)
    for at, cones in frames[:: math.ceil(len(frames) / MAX_VIEWS) or 1]:
        t = round(float(np.interp(at, heard_s, rows["t"])), 3)
        run.views.append(
            View(t, t, np.column_stack([cones.positions.round(2), cones.colours]).tolist())
        )
    for mapped in filter(None, (cones_in(each, choices["track"].field) for _, _, each in maps)):
        try:
            source = with_colours(ConeMap(mapped.from_above))
            run.track = build_track(topics["track"], source, run.vehicle, thorough=True)
        except InputError as error:
            run.notes.append(f"The cones on /{topics['track']} are not drawn: {error}.")
    return run


def _by_time(numbered: list[tuple[int, Any]], times_s: Floats) -> list[tuple[Any, Any]]:
    return sorted(((times_s[number], each) for number, each in numbered), key=lambda at: at[0])


def _pose_row(message: Any, field: str, mounts: Frames) -> tuple[float, ...]:
    """Its stamp, x, y, yaw, speed and yaw rate."""
    mount = mounts.follow(message) or IDENTITY
    pose = base_pose(pose_in(message, field), mount)
    vx, vy, yaw_rate = base_velocity(twist_beside_pose(message, field), mount)
    return stamp_of(message), *pose, math.hypot(vx, vy), yaw_rate  # some are in the map's axes


def _telemetry(times: Floats, table: Floats) -> tuple[Floats, dict[str, Floats]]:
    """When each row was recorded, and its columns."""
    stride = math.ceil(len(table) / MAX_ROWS)
    times, (heard_s, _, x, y, yaw, vx, yaw_rate) = times[::stride], table[::stride].T

    def rate_of(values: Floats) -> Floats:
        width = _SMOOTHING_S / np.median(np.diff(times))
        changes = (
            np.gradient(gaussian_filter1d(each, width, mode="nearest")) for each in (values, times)
        )
        return np.divide(*changes)

    if not vx.any():  # a SLAM often leaves the twist empty
        vx = np.hypot(rate_of(x), rate_of(y))
    yaw_rate = yaw_rate if yaw_rate.any() else rate_of(np.unwrap(yaw))
    columns = {"t": times, "x": x, "y": y, "yaw": yaw, "vx": vx, "yaw_rate": yaw_rate}
    progress = distances_along(np.column_stack([x, y]))
    derived = {"ax": rate_of(vx), "ay": vx * yaw_rate, "progress": progress}
    return np.maximum.accumulate(heard_s), columns | derived
