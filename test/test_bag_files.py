"""Valid bags of every shape are read whole and by time, and a damaged one gives no wrong value."""

import csv
import random
import shutil
import signal
import sqlite3
import struct
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml
from mcap.writer import CompressionType, IndexType, Writer
from rosbags.rosbag2 import Writer as SqliteWriter

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.columns import load_bag
from fsai_sim.analysis.export.bag_export import export_bag
from fsai_sim.nodes.replay.bag_storage import McapStorage, SqliteStorage, TopicMetadata
from fsai_sim.nodes.replay.timeline import Timeline
from fsai_sim.report.run import load_run
from fsai_sim.sim.results.result import read_result
from fsai_sim.support.errors import InputError
from helpers import ROOT, child_environment

RECORDED = ROOT / "test/released_38205f7/recorded"
CDR, RULE = b"\0\1\0\0", "=" * 80
NUMBER = TopicMetadata("/x", "team/msg/Number", "cdr", "", "")
LAYOUTS = {
    "indexed": {},
    "no message index": {"index_types": IndexType.CHUNK},
    "no index": {"index_types": IndexType.NONE},
    "no channels in the summary": {"repeat_channels": False, "repeat_schemas": False},
    "no chunks": {"use_chunking": False, "enable_data_crcs": True},
}
IDL = f"""{RULE}
IDL: team/msg/Cones
// made from a .msg file
#include "team/msg/Cone.idl"

module team {{
  module msg {{
    module Cones_Constants {{
      const uint8 BLUE = 1;
    }};
    @verbatim (language="comment", text=
      "Nearest first")
    struct Cones {{
      sequence<team::msg::Cone> cones;
    }};
  }};
}};
{RULE}
IDL: team/msg/Cone
module team {{
  module msg {{
    typedef double double__2[2];
    struct Cone {{
      double__2 place;
    }};
  }};
}};
"""


def number(value):
    return CDR + struct.pack("<d", value)


def write_mcap(path, channels, messages, **layout):
    """A channel is a topic, an encoding, and a schema's name, encoding and text, or None."""
    writer = Writer(str(path), chunk_size=200, compression=CompressionType.NONE, **layout)
    writer.start("ros2")
    ids = {}
    for topic, encoding, schema in channels:
        known = writer.register_schema(*schema[:2], schema[2].encode()) if schema else 0
        ids[topic] = writer.register_channel(topic, encoding, known)
    for topic, at, data in messages:
        writer.add_message(ids[topic], at, data, at)
    writer.finish()
    return path


def write_numbers(path, times, **layout):
    channel = "/x", "cdr", (NUMBER.type, "ros2msg", "float64 x")
    return write_mcap(path, [channel], [("/x", at, number(at)) for at in times], **layout)


def record(folder, kind, times, is_closed=True):
    """As our recorder does."""
    folder.mkdir()
    storage = kind(folder)
    topic = storage.add_topic(NUMBER, storage.add_type(NUMBER, "float64 x"))
    for count, at in enumerate(times, 1):
        storage.write(topic, at, number(at))
        if count % 10 == 0:
            storage.flush()
    if is_closed:
        storage.close("")
    return storage.path


def numbers_in(bag):
    return [(at, message.x) for _, at, message in bag.messages()]


@pytest.mark.parametrize("kind", [McapStorage, SqliteStorage])
def test_a_replay_seeks_without_reading_the_start_and_keeps_what_still_holds(tmp_path, kind):
    storage, second = kind(tmp_path), 10**9
    type_id = storage.add_type(NUMBER, "float64 x")
    seconds = {"map": [2, 4, 25], "once": [1], "state": range(1, 31)}
    ids = {name: storage.add_topic(NUMBER._replace(name=f"/{name}"), type_id) for name in seconds}
    for at, name in sorted((t, each) for each, times in seconds.items() for t in times):
        storage.write(ids[name], at * second, number(at))
        storage.flush()
    storage.close("")
    bag = Bag(tmp_path)
    timeline = Timeline(bag, dict.fromkeys(seconds, NUMBER.type), "state")
    assert (timeline.length, len(list(timeline.since(0)))) == (2900, 34)
    assert list(timeline.since(1950))[:4] == [
        (1950, "state", number(20)),
        (1950, "map", number(4)),
        (1950, "once", number(1)),
        (2000, "state", number(21)),
    ]
    assert [at for _, (_, at, _) in bag.records(from_ns=29 * second)] == [29 * second, 30 * second]
    assert bag.warnings == []


@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "killed"])
@pytest.mark.parametrize("kind", [McapStorage, SqliteStorage])
def test_no_flipped_bit_in_our_bag_changes_a_value_or_loses_one_in_silence(
    tmp_path, kind, is_closed
):
    file = record(tmp_path / "bag", kind, range(1, 31), is_closed)
    whole, rng = file.read_bytes(), random.Random(0)
    written = [("x", t, t) for t in range(1, 31)]
    assert [(topic, t, message.x) for topic, t, message in Bag(file).messages()] == written
    used = [at for at in range(8, len(whole)) if any(whole[at - 2 : at + 3])]
    for at in used[::17]:
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :])
        bag = Bag(file)
        read = [(topic, t, message.x) for topic, t, message in bag.messages()]
        assert set(read) <= set(written), at
        assert sorted(read) == written or bag.warnings, at


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE messages SET topic_id = 3 WHERE id = 5",
        "DELETE FROM messages WHERE id = 30",
        "DELETE FROM topics",
        "UPDATE topics SET name = '/y'",
        "UPDATE message_definitions SET encoded_message_definition = 'float64 y'",
    ],
)
def test_damage_beside_the_values_of_our_sqlite_is_told(tmp_path, damage):
    file = record(tmp_path / "bag", SqliteStorage, range(1, 31))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(damage)
    assert len(numbers_in(bag := Bag(file))) in (0, 29)
    assert "is damaged" in bag.warnings[0]


@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "killed"])
@pytest.mark.parametrize(("kind", "lost"), [(McapStorage, range(41, 51)), (SqliteStorage, [48])])
def test_only_what_is_damaged_is_left_out(tmp_path, kind, lost, is_closed):
    file = record(tmp_path / "bag", kind, range(1, 101), is_closed)
    file.write_bytes(file.read_bytes().replace(number(48), number(96)))
    bag = Bag(file)
    assert numbers_in(bag) == [(t, t) for t in range(1, 101) if t not in lost]
    assert "is damaged: left out" in bag.warnings[-1]


def test_a_file_with_only_one_checksum_is_refused_if_that_is_wrong(tmp_path):
    file = write_numbers(tmp_path / "a.mcap", range(100), **LAYOUTS["no chunks"])
    file.write_bytes(file.read_bytes().replace(number(48), number(96)))
    with pytest.raises(InputError, match="its checksum is wrong"):
        load_bag(file)


@pytest.mark.parametrize("layout", [*LAYOUTS, "sqlite"])
def test_messages_come_by_time_across_chunks_and_files(tmp_path, layout):
    times = random.Random(0).sample(range(200), 200)
    for part, own in enumerate([times[:100], times[100:]]):
        if layout == "sqlite":
            record(tmp_path / "new", SqliteStorage, own).rename(tmp_path / f"a_{part}.db3")
            (tmp_path / "new").rmdir()
        else:
            write_numbers(tmp_path / f"a_{part}.mcap", own, **LAYOUTS[layout])
    bag = Bag(tmp_path)
    assert (numbers_in(bag), bag.warnings) == ([(t, t) for t in range(200)], [])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_channel_that_is_not_ros_costs_only_itself(tmp_path, layout):
    channels = [
        ("/notes", "json", None),
        ("/proto", "protobuf", ("team.Pose", "protobuf", "\n\x7f")),
        ("/x", "cdr", (NUMBER.type, "ros2msg", "float64 x")),
    ]
    messages = [("/notes", 1, b"{}"), ("/proto", 2, b"\x08\x01"), ("/x", 3, number(3))]
    bag = Bag(write_mcap(tmp_path / "a.mcap", channels, messages, **LAYOUTS[layout]))
    assert numbers_in(bag) == [(3, 3)]
    assert bag.warnings == [
        "left out /notes: its channel has no schema",
        "left out /proto: its messages are in protobuf, and not ROS 2's cdr",
    ]


@pytest.mark.parametrize("storage", ["mcap", "sqlite"])
def test_a_type_that_is_defined_in_idl_is_read(tmp_path, storage):
    data, kind = CDR + struct.pack("<I4x4d", 2, 1, 2, 3, 4), "team/msg/Cones"
    if storage == "mcap":
        channel = "/cones", "cdr", (kind, "ros2idl", IDL)
        bag = write_mcap(tmp_path / "a.mcap", [channel], [("/cones", 1, data)])
    else:
        with SqliteWriter(bag := tmp_path / "bag", version=8) as out:
            out.write(out.add_connection("/cones", kind, msgdef=IDL, rihs01="RIHS01_0"), 1, data)
    assert load_bag(bag)["cones"]["cones.place"].tolist() == [[[1, 2], [3, 4]]]


def test_an_empty_array_hides_nothing_that_follows_it(tmp_path):
    text = f"Line[] lines\nstring[] names\n{RULE}\nMSG: team/Line\nPoint[] points\n"
    text += f"{RULE}\nMSG: team/Point\nint32 x"
    data = CDR + struct.pack("<6i", 2, 0, 2, 7, 8, 0)
    channel = "/a", "cdr", ("team/msg/Lines", "ros2msg", text)
    file = write_mcap(tmp_path / "a.mcap", [channel], [("/a", 1, data)])
    columns = load_bag(file)["a"]
    assert [each.tolist() for each in columns["lines.points.x"][0]] == [[], [7, 8]]
    assert columns["names"].shape == (1, 0)
    with export_bag(Bag(file), tmp_path)[0].open() as table:
        assert next(csv.DictReader(table))["lines.points.x"].split() == ["7", "8"]


def test_two_topics_may_define_one_name_differently(tmp_path):
    channels = [(f"/{name}", "cdr", (NUMBER.type, "ros2msg", f"float64 {name}")) for name in "xy"]
    messages = [("/x", 1, number(1)), ("/y", 2, number(2))]
    read = load_bag(write_mcap(tmp_path / "a.mcap", channels, messages))
    assert (read["x"]["x"].tolist(), read["y"]["y"].tolist()) == ([1], [2])


def test_a_message_that_is_longer_than_its_type_is_not_guessed_at(tmp_path):
    channel = "/x", "cdr", (NUMBER.type, "ros2msg", "float64 x")
    bag = Bag(write_mcap(tmp_path / "a.mcap", [channel], [("/x", 1, number(1) + bytes(8))]))
    assert (numbers_in(bag), "do not read as team/msg/Number" in bag.warnings[0]) == ([], True)


def test_a_bag_of_38205f7_opens_whole(tmp_path):
    bag = Bag(RECORDED)
    files = export_bag(bag, tmp_path)
    stated = yaml.safe_load((RECORDED / "bag/metadata.yaml").read_text())
    topics = stated["rosbag2_bagfile_information"]["topics_with_message_count"]
    count = sum(t["message_count"] for t in topics if "viz/" not in t["topic_metadata"]["name"])
    rows = sum(file.read_text().count("\n") - 1 for file in files)
    assert (rows, bag.warnings) == (count, [])
    assert len(load_bag(RECORDED, ["stack/status"])["stack/status"]["step_ms"][0]) == 0
    run = load_run(shutil.copytree(RECORDED / "bag", tmp_path / "alone"))
    assert run.notes == []
    assert np.ptp(run.telemetry["t"]) >= read_result(RECORDED / "result.json").sim_s


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_export_that_is_stopped_leaves_nothing_that_looks_like_its_result(tmp_path, stop):
    file, out = write_numbers(tmp_path / "a.mcap", range(40_000)), tmp_path / "csv"
    out.mkdir()
    earlier = export_bag(Bag(write_numbers(tmp_path / "b.mcap", [1])), out)[0].read_text()
    (out / "mine.csv").write_text(earlier)
    command = [sys.executable, "-m", "fsai_sim", "export", file, "--out", out, "--force"]
    heeds_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # also in a background job
    with subprocess.Popen(command, env=child_environment(), preexec_fn=heeds_ctrl_c) as export:
        while (out / "x.csv").exists() or not is_writing(export.pid, out):
            assert export.poll() is None
            time.sleep(0.002)
        export.send_signal(stop)
    assert export.returncode == -stop
    left = {each.name: each.read_text() for each in out.glob("[!.]*")}
    assert left == {"mine.csv": earlier, "x.csv.previous": earlier}
    export_bag(Bag(tmp_path / "b.mcap"), out)
    assert {each.name for each in out.glob("[!.]*")} == {"mine.csv", "x.csv"}


def test_an_export_replaces_the_last_one_but_no_file_of_the_users(tmp_path):
    def bag_of(topics):
        channels = [(f"/{name}", "cdr", (NUMBER.type, "ros2msg", "float64 x")) for name in topics]
        messages = [(f"/{name}", 1, number(1)) for name in topics]
        return Bag(write_mcap(tmp_path / f"{topics}.mcap", channels, messages))

    export_bag(bag_of("ab"), tmp_path)
    shutil.copy(tmp_path / "a.csv", tmp_path / "copy.csv")
    (tmp_path / "b.csv").write_text("edited")
    with pytest.raises(InputError, match="no message on z"):
        export_bag(bag_of("c"), tmp_path, ["z"])
    assert {each.stem for each in tmp_path.glob("*.csv")} == {"a", "b", "copy"}
    export_bag(bag_of("c"), tmp_path)
    assert {each.name for each in tmp_path.glob("*.csv*")} == {"b.csv", "c.csv", "copy.csv"}


def is_writing(pid, folder):
    """Also to a file that has no name."""
    with suppress(OSError):
        return any(link.readlink().parent == folder for link in Path(f"/proc/{pid}/fd").iterdir())
    return False
