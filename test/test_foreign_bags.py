"""Bags of real cars and other simulators, made here from a race whose laps are known."""

import csv
import math
import sqlite3

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from team_bags import EPOCH_S, SAME, TYPES, header, message

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.export.bag_export import export_bag
from fsai_sim.report.corners import laps_of
from fsai_sim.report.figures import time_lost
from fsai_sim.report.foreign_topics import ChosenTopics
from fsai_sim.report.run import load_run, load_runs
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from helpers import fsai, raced


def eufs_cones(t, frame, points):
    cones = [message("eufs_msgs/msg/ConeWithCovariance", point__x=x, point__y=y) for x, y in points]
    return message(
        "eufs_msgs/msg/ConeArrayWithCovariance", header=header(t, frame), blue_cones=cones
    )


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    return raced(
        tmp_path_factory.mktemp("runs") / "sim", track="random:1", laps=2, mission="trackdrive"
    )


def write_bag(
    path, simulated, frame=SAME, odometries=("/odom",), extras=True, slower=1.0, stamp=float
):
    """As Humble records it: in SQLite, with no definitions."""
    run = load_run(simulated)
    rows, messages = run.telemetry, []
    for i in range(0, len(rows["t"]), 5):
        t, (x, y, yaw) = (
            rows["t"][i] * slower,
            frame.compose(Pose(*(rows[k][i] for k in Pose._fields))),
        )
        pose = {"position__x": x, "position__y": y, "orientation__z": math.sin(yaw / 2)}
        pose = message("geometry_msgs/msg/Pose", orientation__w=math.cos(yaw / 2), **pose)
        odometry = message(
            "nav_msgs/msg/Odometry", header=header(stamp(t), "odom"), pose__pose=pose
        )
        messages += [(topic, t, odometry) for topic in odometries]
        drive = {"drive__steering_angle": rows["steer_cmd"][i], "drive__speed": 3.0}
        messages.append(("/cmd", t, message("ackermann_msgs/msg/AckermannDriveStamped", **drive)))
        if extras and i % 50 == 0:
            messages.append(("/cones", t, eufs_cones(t, "base_footprint", [(4, 1.5)])))
    if extras:
        cones = zip(
            frame.to_parent(run.track.cones.positions), run.track.cones.colours, strict=True
        )
        track = [
            message("fs_msgs/msg/Cone", location__x=x, location__y=y, color=[0, 1, 3, 2][colour])
            for (x, y), colour in cones
        ]
        messages.insert(
            0, ("/fsds/testing_only/track", 0, message("fs_msgs/msg/Track", track=track))
        )
    with Writer(path, version=8, storage_plugin=StoragePlugin.SQLITE3) as out:
        kinds = {topic: each.__msgtype__ for topic, _, each in messages}
        links = {topic: out.add_connection(topic, kinds[topic], typestore=TYPES) for topic in kinds}
        for topic, t, each in messages:
            out.write(
                links[topic], round((EPOCH_S + t) * 1e9), TYPES.serialize_cdr(each, kinds[topic])
            )
    with sqlite3.connect(next(path.glob("*.db3"))) as database:
        database.execute("DROP TABLE message_definitions")
    return path


@pytest.fixture(autouse=True)
def without_ros(monkeypatch):
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)


def test_a_bag_alone_is_timed_on_its_own_cones(simulated, tmp_path):
    ours, (theirs,) = load_run(simulated), load_runs([write_bag(tmp_path / "fsds", simulated)])
    assert theirs.outcome["lap_times_s"] == pytest.approx(ours.outcome["lap_times_s"], abs=0.03)
    assert theirs.track.cones.counts() == ours.track.cones.counts()
    assert theirs.views[5].cones == [[4, 1.5, 0]]
    for key, tolerance in ("vx", 0.2), ("yaw_rate", 0.1), ("steer_cmd", 1e-6):
        assert np.percentile(abs(theirs.telemetry[key] - ours.telemetry[key][::5]), 98) < tolerance


def test_with_no_cones_its_first_lap_is_its_track(simulated, tmp_path):
    (run,) = load_runs([write_bag(tmp_path / "car", simulated, extras=False)])
    assert run.outcome["lap_times_s"] == pytest.approx(
        load_run(simulated).outcome["lap_times_s"], abs=0.2
    )
    assert (len(run.track.cones), len(laps_of(run).apexes) > 2) == (0, True)


def test_a_real_run_in_its_own_frame_is_compared_with_a_simulated_one(simulated, tmp_path):
    bag = write_bag(tmp_path / "car", simulated, Pose(300, -40, 2.0), extras=False, slower=1.1)
    ours, theirs = load_runs([simulated, bag])
    assert theirs.telemetry["x"] == pytest.approx(ours.telemetry["x"][::5], abs=0.01)
    assert time_lost(theirs, ours)[1][-1] == pytest.approx(
        0.1 * sum(ours.outcome["lap_times_s"]), abs=0.1
    )
    assert laps_of(theirs).sectors_s == pytest.approx(1.1 * laps_of(ours).sectors_s, abs=0.06)
    done = fsai("report", simulated, bag, cwd=tmp_path)
    assert (done.returncode, "moved and turned" in done.stderr) == (0, True)
    assert "no track" not in done.stderr


def test_where_several_topics_fit_a_flag_chooses(simulated, tmp_path):
    bag = write_bag(tmp_path / "eufs", simulated, odometries=("/ground_truth/odom", "/slam/odom"))
    with pytest.raises(InputError, match="choose --odom-topic from /ground_truth/odom, /slam/odom"):
        load_run(bag)
    with pytest.raises(InputError, match="--odom-topic cmd does not fit"):
        load_run(bag, topics=ChosenTopics(odom=["/cmd"]))
    assert "odom from /slam/odom" in load_run(bag, topics=ChosenTopics(odom=["slam/odom"])).notes[0]


@pytest.mark.parametrize("role", ChosenTopics._fields)
def test_a_flag_that_names_an_unknown_type_or_topic_is_refused(simulated, tmp_path, role):
    bag = write_bag(tmp_path / "car", simulated, extras=False)
    with sqlite3.connect(next(bag.glob("*.db3"))) as database:
        database.execute("INSERT INTO topics VALUES (9, '/ours', 'team/msg/Cones', 'cdr', '', '')")
    with pytest.raises(InputError, match=f"--{role}-topic ours .* its type is team/msg/Cones"):
        load_runs([bag], topics=ChosenTopics(**{role: ["/ours"]}))
    for runs in [bag], [simulated]:
        with pytest.raises(InputError, match=f"--{role}-topic /?absent"):
            load_runs(runs, topics=ChosenTopics(**{role: ["/absent"]}))


def test_a_step_and_a_zero_in_the_stamps_are_in_no_lap_time(simulated, tmp_path):
    def stamp(t):
        return -EPOCH_S if round(t, 2) == 20 else t + 30 * (t > 10)

    ours, theirs = load_runs([simulated, write_bag(tmp_path / "car", simulated, stamp=stamp)])
    assert theirs.outcome["lap_times_s"] == pytest.approx(ours.outcome["lap_times_s"], abs=0.03)
    assert theirs.telemetry["t"][-1] == pytest.approx(ours.telemetry["t"][-1], abs=0.06)
    assert all(
        said in " ".join(theirs.notes) for said in ("by +30.0 s", "1 message(s) with a stamp")
    )


def test_export_drops_no_topic(simulated, tmp_path):
    bag = Bag(write_bag(tmp_path / "bag", simulated))
    files = export_bag(bag, tmp_path)
    assert ({file.stem for file in files}, bag.warnings) == (
        {"odom", "cmd", "cones", "fsds.testing_only.track"},
        [],
    )
    with (tmp_path / "cmd.csv").open() as file:
        assert {row["drive.speed"] for row in csv.DictReader(file)} == {"3.0"}
