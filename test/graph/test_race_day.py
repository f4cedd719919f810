"""The graph under race_day, with every optional sensor: its topics, its bag and its replay."""

import csv

import numpy as np
import pymap3d
import pytest
import yaml
from PIL import Image
from scipy.spatial import KDTree
from sensor_views import SMALL_SENSORS, depth_points_of, points_of, through
from test_lockstep import assert_same_as_in_process

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.decoding import FIRST_ORIGIN, time_of
from fsai_sim.analysis.bags.recorded_race import read_recorded_race
from fsai_sim.analysis.columns import load_bag
from fsai_sim.experiments.replay import race_bag as replaying
from fsai_sim.experiments.replay.replayer import Replayer
from fsai_sim.nodes.interfaces import topics
from fsai_sim.race.config import config_from, load_config
from fsai_sim.sim.setup import schedule_of
from fsai_sim.support.errors import InputError
from fsai_sim.support.pcd import read_pcd
from harness import Domain
from helpers import ROOT, eufs_file, fsai, stadium

VIEW = yaml.safe_load((ROOT / "rviz/race.rviz").read_text())["Visualization Manager"]
SHOWN = topics.CLOUD, topics.IMAGE, topics.DEPTH, topics.VIZ_GNSS, topics.VIZ_GROUND_SPEED
SENSED = [topic.name for own in topics.OF_SENSOR.values() for topic in own]
IN_THE_WAY = 9.0, 0.0


@pytest.fixture(scope="module")
def race(tmp_path_factory):
    folder = tmp_path_factory.mktemp("race_day")
    extra = "car_start,0,0,0", "orange,{},{},0".format(*IN_THE_WAY)
    with Domain(folder) as ros:
        for topic in SHOWN:
            ros.watch(topic)
        graph = ros.launch(
            track=eufs_file(folder / "oval.csv", *stadium(straight=24), extra),
            conditions="race_day",
            controller="sensor_users:UsesOptionalSensors",
            detector="lidar",
            speed="max",
            record=True,
            tuning__avoid_obstacles=False,  # it is to hit that cone
            control__rate_hz=25,
            sensors__lidar3d__delay_s=0.05,
            sensors__gnss__mount__x_m=1.0,
            sensors__gnss__drift_m=0,
            **SMALL_SENSORS,
        )
        assert graph.wait() == 0
    return graph


@pytest.fixture(scope="module")
def recorded(race):
    """By topic, then by stamp."""
    found = {name: {} for name in (*SENSED, "vehicle/state", "ground_truth/cone_poses")}
    for name, _, message in Bag(race.folder).messages(found):
        found[name][time_of(message)] = message
    return found


@pytest.fixture(scope="module")
def mounts(race):
    _, _, message = next(Bag(race.folder).messages(["tf_static"]))
    return message.transforms


def test_the_graph_equals_the_loop(race):
    assert race.result.cones_hit > 0
    assert "Traceback" not in race.output
    assert_same_as_in_process(race)


@pytest.mark.slow
@pytest.mark.parametrize(
    "driver",
    [{"controller": "mpc"}, {"controller": "mpc", "detector": "lidar"}, {"controller": "fuzzy"}],
    ids=str,
)
def test_so_it_does_for_the_bundled_drivers(ros, oval, driver):
    graph = ros.launch(track=oval, conditions="race_day", speed="max", **driver)
    graph.wait()
    assert graph.result.sim_s > 5
    assert_same_as_in_process(graph)


def test_the_bag_has_every_reading_from_the_first_tick(race, recorded):
    rates = dict.fromkeys(SENSED, 10) | {"ground_speed": 50}
    rates |= {topic.name: 15 for topic in topics.OF_SENSOR["camera"]}
    del rates[topics.CLOUD.name]
    for name, rate_hz in rates.items():
        ticks = np.array(sorted(recorded[name])) - FIRST_ORIGIN
        assert ticks == pytest.approx(np.arange(len(ticks)) * 100 / rate_hz, abs=0.5)
        assert ticks[-1] / 100 > race.result.sim_s - 0.3
    sweeps = schedule_of(load_config(race.folder / "config.yaml"), "lidar3d")
    ticks = [stamp - FIRST_ORIGIN for stamp in sorted(recorded[topics.CLOUD.name])]
    assert ticks == list(filter(sweeps.is_due, range(ticks[-1] + 1)))
    assert sweeps.next_capture(ticks[-1]) / 100 > race.result.sim_s - 0.2


def test_an_exports_labels_lie_on_the_cones_in_its_clouds_and_images(race, tmp_path):
    chosen = "--topic", "lidar/points", "--topic", "camera/image"
    done = fsai("export", race.folder, *chosen, "--out", ".", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")

    def frames(name):
        with (tmp_path / f"{name}.csv").open() as table:
            rows = list(csv.DictReader(table))[::10]
        return [(tmp_path / row["file"], tmp_path / row["labels"]) for row in rows]

    for file, labels in frames("lidar.points"):
        points, boxes = read_pcd(file), np.loadtxt(labels, usecols=range(8, 15), ndmin=2)
        raised = points[(points[:, 2] > -0.2) & (np.hypot(*points[:, :2].T) < 6)]
        assert KDTree(boxes[:, 3:5]).query(raised[:, :2])[0].max(initial=0) < 0.25
        assert KDTree(points).query(boxes[:, 3:6])[0].max() < 0.6
        assert np.all(boxes[:, :3].max(axis=1) == 0.325)

    classes, hues = (tmp_path / "camera.image/classes.txt").read_text().split(), []
    for file, labels in frames("camera.image"):
        pixels = np.array(Image.open(file), int)
        for kind, x, y, _, height in np.loadtxt(labels, ndmin=2):
            red, _, blue = pixels[int((y + height / 4) * 90), int(x * 160)]
            hues += [(blue > red) == (classes[int(kind)] == "blue")] * int(height > 0.07)
    assert len(hues) > 10
    assert np.mean(hues) > 0.9


def test_points_and_pixels_land_on_the_cones_through_tf(recorded, mounts):
    cloud, depth, info, boxes = (
        recorded[name][FIRST_ORIGIN]
        for name in ("lidar/points", "camera/depth", "camera/camera_info", "ground_truth/boxes")
    )
    cones = KDTree(np.vstack([*stadium(straight=24), IN_THE_WAY]))
    assert [field.name for field in cloud.fields] == ["x", "y", "z", "intensity", "ring", "time"]
    for head, points in (
        (cloud.header, points_of(cloud)),
        (depth.header, depth_points_of(depth, info)),
    ):
        placed = through(mounts, head.frame_id, "base_link", points)
        raised = placed[(placed[:, 2] > 0.1) & (np.hypot(*placed[:, :2].T) < 15)]
        assert np.median(placed[:, 2]) == pytest.approx(0, abs=0.01)
        assert len(raised) > 20
        assert cones.query(raised[:, :2])[0].max() < 0.4
    assert len(boxes.points) >= 8 * 6


def test_the_fix_and_the_ground_speed_follow_the_car(recorded, mounts):
    states, errors = recorded["vehicle/state"], []
    assert through(mounts, "gnss_link", "base_link", np.zeros(3)) == pytest.approx((1, 0, 0))
    for now in states.keys() & recorded["gnss/fix"].keys() & recorded["ground_speed"].keys():
        car, fix = states[now], recorded["gnss/fix"][now]
        speed = recorded["ground_speed"][now].twist.twist.linear
        x, y, _ = pymap3d.geodetic2enu(fix.latitude, fix.longitude, 150, 52.0786, -1.0169, 150)
        x, y = x - np.cos(car.yaw), y - np.sin(car.yaw)
        errors.append((x - car.x, y - car.y, speed.x - car.vx, speed.y - car.vy))
    assert np.sqrt(np.mean(np.square(errors), 0)) == pytest.approx((0.3, 0.3, 0.03, 0.03), rel=0.3)


def test_the_cone_that_was_hit_has_moved(recorded):
    first, *_, last = (
        KDTree([(pose.position.x, pose.position.y) for pose in message.poses])
        for message in recorded["ground_truth/cone_poses"].values()
    )
    assert first.query(IN_THE_WAY)[0] < 1e-6 < 0.5 < last.query(IN_THE_WAY)[0]


@pytest.mark.parametrize("topic", SHOWN, ids=lambda topic: topic.name)
def test_rviz_has_a_display_for_each_in_a_known_frame(race, mounts, topic):
    (display,) = (d for d in VIEW["Displays"] if d.get("Topic", {}).get("Value") == topic.name)
    assert display["Class"] == f"rviz_default_plugins/{topic.type.__name__}"
    message = race.domain.seen[topic.name][-1]
    frames = {part.header.frame_id for part in getattr(message, "markers", [message])}
    assert frames <= {"map", *(mount.child_frame_id for mount in mounts)}


def test_arrays_leave_out_clouds_and_images_unless_named(race):
    assert {"lidar/points", "camera/image", "gnss/fix"} & load_bag(race.folder).keys() == {
        "gnss/fix"
    }
    assert set(load_bag(race.folder, ["camera/image"])["camera/image"]["width"]) == {160}


def test_a_replay_from_points_and_pixels_differs_by_zero(race):
    recorded = read_recorded_race(Bag(race.folder), replaying.TOPICS, config_from)
    comparison = replaying.replay(recorded, replaying.configure(recorded, []), Replayer())
    assert comparison.recorded[:, 1].any()
    assert (comparison.differences.max(), comparison.caveats) == (0, ())
    with pytest.raises(InputError, match="needs other sensors than those recorded"):
        replaying.configure(recorded, [{"sensors": {"camera": {"width": 320}}}])
