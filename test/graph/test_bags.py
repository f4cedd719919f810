"""A recorded race: read, exported, reported on and replayed, also when the recording went wrong."""

import csv
import shutil

import numpy as np
import psutil
import pytest
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from std_srvs.srv import SetBool

from browser import needs_chromium, opened
from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.recorded_race import read_recorded_race
from fsai_sim.analysis.columns import load_bag
from fsai_sim.experiments.replay import race_bag as replaying
from fsai_sim.nodes.interfaces import topics
from fsai_sim.race.config import config_from
from fsai_sim.report.run import load_run
from fsai_sim.support.errors import InputError
from harness import Domain
from helpers import eufs_file, fsai, read_telemetry, stadium


@pytest.fixture(scope="module")
def race(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    with Domain(folder) as ros:
        track = eufs_file(folder / "oval.csv", *stadium())
        graph = ros.launch(track=track, speed="max", record=True, namespace="red")
        assert graph.wait() == 0
    return graph


def rewritten(race, path, storage, prefixes=("/team/car",), without=(), gap=range(0)):
    """As `ros2 bag record` leaves it: stamped by the wall clock."""
    with (
        AnyReader([race.folder / "bag"]) as bag,
        Writer(path, version=8, storage_plugin=storage) as out,
    ):
        connections = {
            (c.topic, prefix): out.add_connection(
                prefix + c.topic.removeprefix("/red"), c.msgtype, typestore=bag.typestore
            )
            for c in bag.connections
            for prefix in prefixes
            if c.topic.removeprefix("/red/") not in without
        }
        for connection, time, data in bag.messages():
            for prefix in prefixes:
                if (copy := connections.get((connection.topic, prefix))) and time not in gap:
                    out.write(copy, 1_800_000_000 * 10**9 + time // 3, data)
    return path


def test_the_bag_has_every_input_and_command_from_the_first_tick(race):
    recorded = read_recorded_race(Bag(race.folder), replaying.TOPICS, config_from).by_tick
    names = "vehicle/state", "odom", "imu", "perception/cones", "race/status", "command"
    assert {name: min(recorded[name]) for name in names} == dict.fromkeys(names, 0)


def test_arrays_and_csv_hold_the_telemetry(race, tmp_path):
    rows, state = read_telemetry(race.folder), load_bag(race.folder)["vehicle/state"]
    first = np.unique(state["tick"], return_index=True)[1][: len(rows)]
    assert state["x"][first] == pytest.approx(rows["x"], abs=1e-6)
    assert fsai("export", race.folder / "bag", cwd=tmp_path).returncode == 0
    with (tmp_path / "csv/vehicle.state.csv").open() as file:
        assert [float(row["x"]) for row in csv.DictReader(file)] == state["x"].tolist()


@pytest.mark.parametrize("storage", StoragePlugin)
def test_any_storage_and_namespace_without_metadata(race, tmp_path, storage):
    bag = rewritten(race, tmp_path / "bag", storage)
    (bag / "metadata.yaml").unlink()
    run, own = load_run(bag), load_run(race.folder)
    assert (run.notes, run.outcome["total_s"]) == ([], race.result.total_s)
    assert np.array_equal(run.telemetry["x"], own.telemetry["x"])
    assert run.views == own.views
    assert all(any(getattr(view, part) for view in run.views) for part in ("cones", "rays", "plan"))


def test_a_report_warns_of_states_that_the_recorder_dropped(race, tmp_path):
    gap = range(4 * 10**9, 5 * 10**9)
    run = load_run(rewritten(race, tmp_path / "bag", StoragePlugin.MCAP, gap=gap))
    whole = load_run(race.folder).telemetry["t"]
    lost = np.setdiff1d(whole, run.telemetry["t"])
    (note,) = run.notes
    assert f"lacks {len(lost)} vehicle/state message(s), the first at {lost[0]:.2f} s" in note


def test_a_bag_of_two_simulators_asks_which(race, tmp_path):
    bag = rewritten(race, tmp_path / "bag", StoragePlugin.MCAP, ("/a", "/b"))
    with pytest.raises(InputError, match="choose a namespace: /a/, /b/"):
        load_run(bag)
    assert load_run(bag, "b").outcome["status"] == "finished"


@pytest.mark.parametrize("share", [0.3, 0.77])
def test_a_bag_that_is_cut_short_is_read_with_a_warning(race, tmp_path, share):
    data = next((race.folder / "bag").glob("*.mcap")).read_bytes()
    (tmp_path / "cut.mcap").write_bytes(data[: int(share * len(data))])
    run = load_run(tmp_path / "cut.mcap")
    assert "cut short" in run.notes[0]
    assert run.telemetry["t"][-1] == pytest.approx(share * race.result.sim_s, rel=0.25)


@pytest.mark.parametrize("others", [(), ("race/config",), ("race/config", "track")], ids=str)
def test_without_state_and_status_it_is_still_read_as_ours(race, tmp_path, others):
    without = "vehicle/state", "race/status", *others
    run = load_run(rewritten(race, tmp_path / "bag", StoragePlugin.MCAP, without=without))
    assert not run.is_foreign
    assert run.telemetry["x"].max() == pytest.approx(read_telemetry(race.folder)["x"].max(), 1e-3)


@pytest.mark.slow
@needs_chromium
def test_a_missing_topic_drops_its_panel_and_says_so(race, tmp_path):
    rewritten(race, tmp_path / "bag", StoragePlugin.MCAP, without=("vehicle/state", "race/status"))
    assert fsai("report", "bag", cwd=tmp_path).returncode == 0
    with opened(tmp_path / "report.html") as page:
        assert "No vehicle/state in the bag" in page.inner_text("#notes")
        assert page.locator("#gg, #limits, #result").count() == 0
        assert "cross-track" in page.inner_text("#traces")
        assert "pose error" in page.inner_text("#traces")  # from mapping/odom and the true odometry


def test_the_controller_that_drove_differs_by_zero_and_another_says_where(race, tmp_path):
    same = fsai("replay", race.folder / "bag", "--controller", "lookahead", cwd=tmp_path)
    assert (same.returncode, ": 0 of " in same.stdout) == (0, True)
    other = fsai("replay", race.folder, "--controller", "fuzzy", "-o", "both.csv", cwd=tmp_path)
    assert (other.returncode, " m: steering 0." in other.stdout) == (1, True)
    assert (tmp_path / "both.csv").read_text().count("\n") > 500


@pytest.mark.parametrize("topic", ["race/status", "odom", "perception/cones", "perception/rays"])
def test_a_replay_warns_of_inputs_that_the_recorder_dropped(race, topic):
    recorded = read_recorded_race(Bag(race.folder), replaying.TOPICS, config_from)
    assert list(replaying.caveats(recorded, recorded.config)) == []
    del recorded.by_tick[topic][800], recorded.by_tick[topic][900]
    (caveat,) = replaying.caveats(recorded, recorded.config)
    assert "lacks 2 of the controller's inputs, the first at 8.00 s" in caveat


@pytest.mark.slow
def test_the_replay_launch_draws_the_bag(race, ros, tmp_path):
    shutil.copytree(race.folder / "bag", tmp_path / "bag")
    cars, cones, clock = map(ros.watch, (topics.VIZ_CAR, topics.VIZ_CONES, topics.CLOCK))
    replay = ros.start(
        "replay", "-m", "fsai_sim", "launch", "replay", "bag:=bag", "speed:=4", "rviz:=false"
    )
    assert replay.wait() == 0
    assert min(len(cars), len(clock)) > 5
    assert len(cones[0].markers) == 2 * sum(map(len, stadium()))


@pytest.mark.slow
def test_a_killed_recorder_loses_at_most_a_second(ros, oval):
    states = ros.watch(topics.STATE)
    graph = ros.launch(track=oval, record=True)
    ros.until_moving(states, 6)
    ros.call("sim/pause", SetBool, data=True)

    def lost_ticks():
        kept = Bag(graph.folder, "").messages(["vehicle/state"])
        return states[-1].tick - max((state.tick for _, _, state in kept), default=0)

    ros.until(lambda: lost_ticks() <= 100)  # a busy machine may hold the recorder back
    graph.children()["recorder"].kill()
    assert (graph.wait(), "the node recorder" in graph.output) == (1, True)
    assert lost_ticks() <= 100 < states[-1].tick


@pytest.mark.slow
def test_a_full_disk_ends_the_recording_with_an_error(ros, oval):
    states = ros.watch(topics.STATE)
    graph = ros.launch(track=oval, record=True, speed=3, laps=20)
    ros.until(lambda: states)
    graph.children()["recorder"].rlimit(psutil.RLIMIT_FSIZE, (900_000, 900_000))
    assert graph.wait() == 1
    assert "File too large; the recording ends here" in graph.output
    assert "Traceback" not in graph.output
    assert len(load_run(graph.folder / "bag").telemetry["t"]) > 50
