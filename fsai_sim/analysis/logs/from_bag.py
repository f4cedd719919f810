"""A log from a bag: the simulator's own, or any with odometry and steering commands."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.clock_repair import recording_times, steady_times
from fsai_sim.analysis.drives.bag_topics import candidates_in
from fsai_sim.analysis.drives.candidates import TopicChoice
from fsai_sim.analysis.drives.fields import stamp_of, values_at
from fsai_sim.analysis.fitting.log import INPUTS, Log, Series
from fsai_sim.analysis.logs.bag_fields import choose_labels
from fsai_sim.analysis.logs.channels import fill_log
from fsai_sim.analysis.logs.names import Label
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats, Indices

MAX_MESSAGES = 2_000_000
_COMMANDS = "DriveCommand", "AckermannDriveStamped", "AckermannDrive"
_SAME_CLOCK_S = 5.0


def read_bag(
    path: Path,
    choices: Mapping[str, Label],
    wanted: Collection[str],
    needed: Collection[str],
    roles: Mapping[str, TopicChoice],
) -> Log:
    if "t" in choices:
        raise InputError("a bag's time is that of its messages; --column t is for CSV files")
    bag = Bag(path, "/")
    found = candidates_in(bag)
    types = found.types
    labels, notes = choose_labels(found, choices, roles, wanted, needed)
    times, values = _read_fields(bag, labels, notes)
    spans = [times[_topic(labels[channel])] for channel in INPUTS]
    first, last = max(each.min() for each in spans), min(each.max() for each in spans)
    rows = spans[0][(spans[0] >= first) & (spans[0] <= last)]
    if len(rows) < 2:
        raise InputError(f"{labels['vx'].name} and {labels['steer'].name} do not overlap in time")
    origin = float(rows.min())

    def read(channel: str) -> Series:
        name, topic = labels[channel].name, _topic(labels[channel])
        t = times[topic] - origin
        for index in np.flatnonzero(~np.isfinite(values[channel]))[:1]:
            raise InputError(f"{name} is NaN or infinite, {t[index]:.2f} s into the log")
        return Series(t, values[channel], name, types[topic].endswith(_COMMANDS))

    return fill_log(Log(rows - origin, origin, {}, notes), labels, needed, read)


def _topic(label: Label) -> str:
    return label.name.partition(":")[0]


def _read_fields(
    bag: Bag, labels: Mapping[str, Label], notes: list[str]
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Times by topic, and values by channel."""
    fields = defaultdict(list)
    for channel, label in labels.items():
        fields[_topic(label)].append((channel, label.name.partition(":")[2]))
    written_s, stamped = array("d"), array("d")
    numbers = {topic: array("q") for topic in fields}  # among all messages, as written
    values = {channel: array("d") for channel in labels}
    messages = bag.messages([topic[1:] for topic in fields], by_time=False)
    for count, (name, time, message) in enumerate(messages):
        if count >= MAX_MESSAGES:
            raise InputError(f"more than the limit of {MAX_MESSAGES:,} messages on these topics")
        topic = f"/{name}"
        numbers[topic].append(count)
        written_s.append(time / 1e9)
        stamped.append(stamp_of(message))
        for channel, field in fields[topic]:
            try:
                (number,) = values_at(message, field)
                values[channel].append(number)
            except (ValueError, TypeError):
                raise InputError(f"{topic} has no number at {field}") from None
    for channel in INPUTS:
        if len(values[channel]) < 3:
            raise InputError(f"fewer than 3 messages on {_topic(labels[channel])}")
    reference, speeds = _topic(labels["vx"]), np.nan_to_num(values["vx"])[:, None]
    heard_s = recording_times(np.array(written_s), np.array(numbers[reference]), speeds)
    topics = {}
    for topic, own in numbers.items():
        table = np.column_stack([values[channel] for channel, _ in fields[topic]])
        topics[topic] = heard_s[own], np.take(stamped, own), np.nan_to_num(table)
    timed = _on_one_clock(topics, reference, notes)
    return {topic: times for topic, (_, times) in timed.items()}, {
        channel: np.take(values[channel], timed[_topic(label)][0])
        for channel, label in labels.items()
    }


def _on_one_clock(
    topics: Mapping[str, tuple[Floats, Floats, Floats]], reference: str, notes: list[str]
) -> dict[str, tuple[Indices, Floats]]:
    """From each topic's times of recording, stamps and values: its rows in order, and their times.

    Only the reference's clock is repaired, so that no repair shifts one topic against another.
    Another topic keeps its stamps if both are sound and agree, or else goes by its recording.
    """
    timed = {}
    for topic in dict.fromkeys([reference, *topics]):
        rows = np.argsort(topics[topic][0], kind="stable")
        heard, stamps, values = (each[rows] for each in topics[topic])
        own = None
        if topic == reference or len(set(stamps)) > 3:
            with prefix_errors(topic):
                own = steady_times(heard, stamps, values, are_places=False)
            notes += [f"{topic}: {note}" for note in own.notes]
        if own and topic == reference:
            clock, known, steady = own, heard[own.rows], own.stamps_s[0] + own.times_s
            timed[topic] = rows[own.rows], steady
            known, by_heard = np.sort(known), np.argsort(known, kind="stable")
            lateness, repair = known - steady[by_heard], (steady - own.stamps_s)[by_heard]
            continue
        times = np.maximum.accumulate(heard - np.interp(heard, known, lateness))
        if own:
            repaired = own.stamps_s + np.interp(heard[own.rows], known, repair)
            if abs(offset := np.median(repaired - times[own.rows])) < _SAME_CLOCK_S:
                is_sound = all(np.ptp(each.stamps_s - each.times_s) < 1e-3 for each in (own, clock))
                rows, times = (rows[own.rows], own.stamps_s) if is_sound else (rows, times + offset)
        timed[topic] = rows, times
    return timed
