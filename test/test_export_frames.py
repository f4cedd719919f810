"""Images and clouds in `fsai export`."""

import csv
import io
import struct

import numpy as np
import pytest
from PIL import Image
from pypcd4 import PointCloud
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scenes import EXACT_LIDAR, track_named

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.export.bag_export import export_bag
from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.sim.sensors.lidar3d import Lidar3d
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.stack.detection.cloud_cones import find_cones
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.state import CarState

STORE = get_typestore(Stores.ROS2_JAZZY)
MAKE = {name.rpartition("/")[2]: kind for name, kind in STORE.types.items()}
HEADER = MAKE["Header"](MAKE["Time"](7, 5), "sensor")
RGB = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
METRES, MILLIMETRES = [[1.2344, np.inf, np.nan], [0, 70, 20]], [[1234, 0, 0], [0, 0, 20000]]


def image(pixels, encoding):
    """With padded rows."""
    rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(2, -1), ((0, 0), (0, 3)))
    is_big = pixels.dtype.byteorder == ">"
    return MAKE["Image"](HEADER, 2, 3, encoding, is_big, rows.shape[1], rows.ravel())


def compressed(pixels, name, opening=b""):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return MAKE["CompressedImage"](HEADER, name, np.frombuffer(opening + file.getvalue(), np.uint8))


def exported(tmp_path, messages, topic="/car/sensor", topics=None):
    """The bag, and the rows of the topic's table."""
    path = tmp_path / f"bag{len(list(tmp_path.iterdir()))}"
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        kind = messages[0].__msgtype__
        connection = writer.add_connection(topic, kind, typestore=STORE)
        for time, message in enumerate(messages):
            writer.write(connection, time, STORE.serialize_cdr(message, kind))
    (tmp_path / "out").mkdir(exist_ok=True)
    files = export_bag(bag := Bag(path), tmp_path / "out", topics)
    with files[-1].open() as table:
        return bag, list(csv.DictReader(table))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (image(RGB, "rgb8"), RGB),
        (image(RGB[..., ::-1], "bgr8"), RGB),
        (image(RGB[..., [2, 1, 0, 0]], "bgra8"), RGB[..., [0, 1, 2, 0]]),
        (image(RGB[..., 0], "bayer_rggb8"), RGB[..., 0]),
        (image(np.array(MILLIMETRES, ">u2"), "16UC1"), MILLIMETRES),
        (image(np.array(METRES, "<f4"), "32FC1"), MILLIMETRES),
        (compressed(RGB, "rgb8; png compressed bgr8"), RGB),
        (
            compressed(
                np.uint16([[0, 60]]), "32FC1; compressedDepth", struct.pack("<iff", 0, 99, 10)
            ),
            [[0, 1980]],
        ),
    ],
)
def test_an_image_is_a_png_that_its_table_names(tmp_path, message, expected):
    _, (_, row) = exported(tmp_path, [message] * 2)
    assert (row["file"], row["header.stamp.sec"]) == ("car.sensor/images/000001.png", "7")
    assert "data" not in row
    assert np.array_equal(Image.open(tmp_path / "out" / row["file"]), expected)


def test_a_cloud_is_a_pcd_with_all_its_fields_and_rows(tmp_path):
    kind = np.dtype([("ring", ">u2"), *((a, ">f4") for a in "xyz"), ("n", ">f8", 2)], align=True)
    rows = np.array([(i, i, np.nan, -i, (i / 3, 9)) for i in range(6)], kind)
    types = {"ring": (4, 1), "x": (7, 1), "y": (7, 1), "z": (7, 1), "n": (8, 2)}
    fields = [MAKE["PointField"](name, kind.fields[name][1], *types[name]) for name in types]
    full, empty = (
        MAKE["PointCloud2"](
            HEADER, 2, n, fields, True, kind.itemsize, 0, rows.view(np.uint8), False
        )
        for n in (3, 0)
    )
    _, table = exported(tmp_path, [full, empty])
    cloud, nothing = (PointCloud.from_path(tmp_path / "out" / row["file"]) for row in table)
    assert (cloud.metadata.height, cloud.metadata.width, nothing.points) == (2, 3, 0)
    assert cloud.fields == ("x", "y", "z", "ring", "n_0", "n_1")
    expected = [(i, np.nan, -i, i, i / 3, 9) for i in range(6)]
    assert np.array_equal(cloud.pc_data.tolist(), expected, equal_nan=True)


def test_an_image_that_does_not_read_is_kept_as_its_bytes_with_a_warning(tmp_path):
    messages = [image(RGB, "nv21"), image(RGB[..., 0], "rgb8")]
    bag, rows = exported(tmp_path, messages)
    for row, message in zip(rows, messages, strict=True):
        assert (tmp_path / "out" / row["file"]).read_bytes() == message.data.tobytes()
    assert "'nv21' is not known" in bag.warnings[0]
    assert "fewer pixels" in bag.warnings[1]


def test_an_export_replaces_the_last_ones_frames_only_if_it_succeeds(tmp_path):
    def left():
        return {str(each.relative_to(out)) for each in out.rglob("[!.]*")}

    out, frames = tmp_path / "out", [image(RGB, "rgb8")] * 2
    exported(tmp_path, frames, "/a")
    before = left()
    with pytest.raises(InputError, match="no message on z"):
        exported(tmp_path, frames, "/b", ["b", "z"])
    assert left() == before
    exported(tmp_path, frames, "/b")
    (out / "b/images/000001.png").write_text("edited")
    exported(tmp_path, frames[:1], "/c")
    own, users = {"c.csv", "c", "c/images", "c/images/000000.png"}, "b/images/000001.png"
    assert left() == own | {"b", "b/images", users}


def test_a_cones_label_lies_on_its_points_at_speed_with_a_mount_that_is_not_as_stated():
    track, mount = track_named("acceleration"), {"z_m": 0.6, "pitch_deg": 4, "yaw_deg": 30}
    settings = load_sensors(lidar3d=EXACT_LIDAR | {"preset": "pandar40p", "mount": mount})
    errors = SensorErrors(mount_yaw_deg=2, time_offset_s=0.02)
    lidar = Lidar3d(settings, track, LiveCones(track.cones), 0, errors)
    car = CarState(50, 22.0, 0.2, 0.1, vx=15.0, yaw_rate=0.8, ax=8.0)
    feet, _ = lidar.as_swept(car, track.cones.positions)
    found = find_cones(lidar.sweep(car).points, 15).feet
    assert len(found) > 8
    assert np.linalg.norm(found[:, None] - feet, axis=2).min(axis=1).max() < 0.07
