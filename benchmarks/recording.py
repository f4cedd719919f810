"""The recorder's writer, with its checksums, against rosbags' writer, which has none."""

import tempfile
import time
from pathlib import Path

from rosbags.rosbag2 import StoragePlugin, Writer

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.interfaces.message_types import TYPES, type_name
from fsai_sim.nodes.replay.bag_writer import BagWriter

RECORDED = Path(__file__).resolve().parents[1] / "test/released_38205f7/recorded"
Messages = list[tuple[topics.Topic, int, bytes]]


def ours(path: Path, storage: str, messages: Messages) -> None:
    with BagWriter(path, "/", storage) as bag:
        for message in messages:
            bag.write(*message)


def theirs(path: Path, storage: str, messages: Messages) -> None:
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]) as bag:
        links = {}
        for topic, time_ns, data in messages:
            if topic.name not in links:
                kind = type_name(topic.type)
                links[topic.name] = bag.add_connection(f"/{topic.name}", kind, typestore=TYPES)
            bag.write(links[topic.name], time_ns, data)


def main() -> None:
    named = {topic.name: topic for topic in topics.ALL}
    race = [(named[name], at, data) for name, (_, at, data) in Bag(RECORDED).records(named)]
    images = [(topics.STATE, at, bytes(1_200_000)) for at in range(100)]
    for name, messages in ("a race", race * 10), ("1.2 MB messages", images):
        for storage in "mcap", "sqlite3":
            seconds = dict.fromkeys([ours, theirs], float("inf"))
            for write in [ours, theirs] * 3:
                with tempfile.TemporaryDirectory() as scratch:
                    began = time.process_time()
                    write(Path(scratch, "bag"), storage, messages)
                    seconds[write] = min(seconds[write], time.process_time() - began)
            print(f"{name}, {storage}: {seconds[ours] / seconds[theirs]:.2f} x rosbags' CPU time")


if __name__ == "__main__":
    main()
