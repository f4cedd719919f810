"""Reading clouds, and `fsai detect`."""

import json
import shutil

import numpy as np
import pytest
import real_clouds
from pypcd4 import Encoding, PointCloud
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from fsai_sim.analysis.bags.bag_clouds import read_clouds
from fsai_sim.cli.detect import detect
from fsai_sim.stack.detection.cloud_cones import find_cones
from fsai_sim.stack.detection.cloud_frame import frame_fault
from fsai_sim.support.errors import InputError
from fsai_sim.support.pcd import MAX_FILE_BYTES, read_pcd
from helpers import fsai

CONES = [(5.0, 1.5), (9.0, -2.0)]
POINTS = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, -6.5], [7.0, 8.25, 9.0]])
TEXT = """# .PCD v0.7 - Point Cloud Data file format
VERSION 0.7
FIELDS x y z
SIZE 4 4 4
TYPE F F F
COUNT 1 1 1
WIDTH 2
HEIGHT 2
VIEWPOINT 0 0 0 1 0 0 0
POINTS 4
DATA ascii
1 2 3
4 5 -6.5
nan nan nan
7 8.25 9
"""
HEADER = TEXT[: TEXT.index("1 2 3")]


def scene():
    x, y = np.mgrid[2:12:0.25, -4:4:0.25].reshape(2, -1)
    is_lit = np.all([(x < u - 0.2) | (np.abs(y / x - v / u) > 0.03) for u, v in CONES], axis=0)
    ground = [(*place, -1.0) for place in zip(x[is_lit], y[is_lit], strict=True)]
    sides = [(x - 0.04, y + dy, z) for x, y in CONES for dy in (-0.04, 0.04) for z in (-0.9, -0.75)]
    return np.array(ground + sides)


def save(path, points, encoding=Encoding.BINARY):
    x, y, z = points.T
    columns = [np.zeros(len(x), np.uint16), z, x.astype(np.float32), y.astype(np.float32)]
    types = [column.dtype for column in columns]
    PointCloud.from_points(columns, ("ring", "z", "x", "y"), types).save(path, encoding)
    return path


def write_bag(path, clouds, storage=StoragePlugin.MCAP, order="<", cut=0):
    """`clouds` has a list for each topic. Each cloud is a column, with padded points and rows."""
    store = get_typestore(Stores.ROS2_JAZZY)
    make = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    fields = [make["PointField"](axis, 4 + 4 * i, 7, 1) for i, axis in enumerate("xyz")]
    with Writer(path, version=9, storage_plugin=storage) as writer:
        for topic, series in clouds.items():
            kind = "sensor_msgs/msg/PointCloud2"
            connection = writer.add_connection(topic, kind, typestore=store)
            for second, points in enumerate(series):
                data = (
                    np.pad(points, ((0, 0), (1, 2)))
                    .astype(order + "f4", "C")
                    .view(np.uint8)
                    .ravel()
                )
                header = make["Header"](make["Time"](second, 500_000_000), "lidar")
                layout = len(points), 1, fields, order == ">", 20, 24
                cloud = make["PointCloud2"](header, *layout, data[: len(data) - cut], False)
                writer.write(connection, second, store.serialize_cdr(cloud, kind))
    return path


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_each_encoding_reads_whole_or_says_that_it_is_cut(tmp_path, encoding):
    points = np.tile(POINTS, (30, 1))
    path = save(tmp_path / "a.pcd", points, encoding)
    assert np.array_equal(read_pcd(path), points)
    whole = path.read_bytes()
    for length in range(20, len(whole) - 20, 7):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"cut short|damaged"):
            read_pcd(path)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", " \n") + "\n\n",
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", "  "),
        TEXT.replace("COUNT 1 1 1\n", "").replace("VIEWPOINT 0 0 0 1 0 0 0\n", ""),
        "\ufeff" + TEXT,
    ],
)
def test_an_organised_text_cloud_reads_however_it_is_spaced(tmp_path, text):
    (tmp_path / "a.pcd").write_bytes(text.encode())
    assert np.array_equal(read_pcd(tmp_path / "a.pcd"), POINTS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"),
        ("#ROSBAG V2.0\n", "a ROS 1 bag"),
        (TEXT.replace("\n", "\r"), "CR alone"),
        ("ply\nformat ascii 1.0\n", "not a PCD file"),
        (HEADER.replace("POINTS 4", "POINTS 0"), "the cloud is empty"),
        (HEADER + "nan nan nan\n" * 4, "no point is finite"),
        (HEADER, "holds 0 points, and declares 4"),
        (TEXT.replace("POINTS 4", "POINTS 3000000"), "limit of 2,000,000"),
        (TEXT.replace("x y z", "x y w"), "no field z"),
        (TEXT.replace("SIZE 4 4 4", "SIZE 4 4"), "do not fit together"),
        (TEXT.replace("TYPE F F F", "TYPE F F Q"), "not valid: TYPE"),
        (TEXT.replace("8.25", "8,25"), "8,25"),
    ],
)
def test_a_bad_cloud_names_its_cause(tmp_path, text, cause):
    (tmp_path / "a.pcd").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_pcd(tmp_path / "a.pcd")


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "a.pcd").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 100 MB"):
        read_pcd(tmp_path / "a.pcd")


@pytest.mark.parametrize(
    ("storage", "order"), [(StoragePlugin.MCAP, "<"), (StoragePlugin.SQLITE3, ">")]
)
def test_a_bag_gives_the_clouds_of_one_topic(tmp_path, storage, order):
    clouds = {"/car/front": [POINTS, POINTS[:0], POINTS * [1, np.nan, 1]], "/rear": [POINTS[:0]]}
    bag = write_bag(tmp_path / "bag", clouds, storage, order)
    read = [(time_s, points.tolist()) for time_s, points in read_clouds(bag, "car/front")]
    assert read == [(0.5, POINTS.tolist()), (1.5, []), (2.5, [])]
    for topic, cause in (
        (None, "from /car/front, /rear"),
        ("/x", "no clouds"),
        ("/rear", "any points"),
    ):
        with pytest.raises(InputError, match=cause):
            list(read_clouds(bag, topic))


def test_a_cut_cloud_in_a_bag_is_named(tmp_path):
    with pytest.raises(InputError, match="cloud 1 of /points: cut short"):
        list(read_clouds(write_bag(tmp_path / "bag", {"/points": [POINTS]}, cut=12)))


def test_the_command_keys_its_answer_by_the_arguments_as_typed(tmp_path):
    shutil.copy(save(tmp_path / "a.pcd", scene()), tmp_path / "[b] é.PCD")
    write_bag(tmp_path / "run", {"/points": [scene()]})
    names = ["./a.pcd", "[b] é.PCD", "run/"]
    found = json.loads(fsai("detect", *names, "--json", cwd=tmp_path).stdout)
    assert list(found) == names
    for cones in found.values():
        places = [(cone["x"], cone["y"], cone["z"]) for cone in cones]
        assert np.allclose(places, [(x, y, -1) for x, y in CONES], atol=0.02)
    assert (found["run/"][0]["cloud"], found["run/"][0]["t"]) == (1, 0.5)


def test_a_cone_has_the_mean_intensity_of_its_points_where_the_cloud_has_any(tmp_path, capsys):
    points = scene()
    intensities = np.r_[np.full(len(points) - 8, np.nan), 0.1, 0.2, 0.3, 0.4, [200] * 4]
    PointCloud.from_xyzi_points(np.column_stack([points, intensities])).save(tmp_path / "a.pcd")
    detect([str(tmp_path / "a.pcd"), str(save(tmp_path / "b.pcd", points))], as_json=True)
    found = json.loads(capsys.readouterr().out).values()
    assert [[cone.get("intensity") for cone in each] for each in found] == [[0.25, 200], [None] * 2]


def test_the_command_prints_a_table_or_one_line_of_error(tmp_path):
    save(tmp_path / "a.pcd", scene())
    title, heads, first = fsai("detect", "a.pcd", "--range", 7, cwd=tmp_path).stdout.splitlines()
    assert (title, heads.split()[:2], first.split()[0]) == ("a.pcd: 1 cone", ["x", "y"], "5.00")
    done = fsai("detect", "a.pcd", "b.pcd", "--json", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "error: b.pcd: No such file or directory\n"


FRAMES = {
    "seems to be in millimetres": lambda points: points * 1000,
    "seems to be in centimetres": lambda points: points * 100,
    "far from the origin": lambda points: points + np.array([60, 40, 0]),
    "as on a map": lambda points: points + 500_000,
    "camera's optical frame": lambda points: points[:, [1, 2, 0]] * [-1, -1, 1],
    "y points up": lambda points: points[:, [0, 2, 1]] * [1, 1, -1],
    "z points down": lambda points: points * [1, -1, -1],
    "x points up": lambda points: points[:, [2, 1, 0]] * [1, 1, -1],
}


@pytest.mark.parametrize("cause", FRAMES)
def test_a_cloud_in_another_frame_or_unit_is_refused_with_the_cause(tmp_path, cause):
    points = np.vstack([FRAMES[cause](scene()), np.zeros(3)])
    for file in save(tmp_path / "a.pcd", points), write_bag(tmp_path / "a", {"/p": [points] * 2}):
        with pytest.raises(InputError, match=f"{file.name}: .*{cause}"):
            detect([str(file)])


@pytest.mark.skipif(not real_clouds.FOLDER.exists(), reason="needs ../shared/lidar")
def test_real_clouds_are_refused_only_in_another_frame():
    for points, _ in real_clouds.labelled_clouds()[::3]:
        assert frame_fault(points, 0) is None
        for cause, change in FRAMES.items():
            assert cause in frame_fault(change(points), len(find_cones(change(points)).feet))


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("degrees", [-50, -33, 30, 36, 60])
def test_a_tilted_cloud_is_refused_with_its_tilt(axis, degrees):
    points = Rotation.from_euler(axis, degrees, degrees=True).apply(scene())
    assert f"leans by {abs(degrees)}°" in frame_fault(points, 0)


def test_bare_ground_has_no_cones_and_a_blocked_scan_does_not_spoil_its_bag(tmp_path, capsys):
    ground, wall = scene()[:-8], scene()[:-8, [2, 1, 0]] * [-1, 1, 1]
    bag = write_bag(tmp_path / "bag", {"/points": [wall, scene()]})
    detect([str(save(tmp_path / "a.pcd", ground)), str(bag)], as_json=True)
    assert [len(cones) for cones in json.loads(capsys.readouterr().out).values()] == [0, 2]
