"""A log from a CSV file, a bag or a run folder."""

from collections.abc import Collection, Iterable
from pathlib import Path

from fsai_sim.analysis.drives.topics import ROLES, parse_topic_choices
from fsai_sim.analysis.fitting.log import REQUIRED, Log
from fsai_sim.analysis.logs.from_bag import read_bag
from fsai_sim.analysis.logs.from_csv import read_csv
from fsai_sim.analysis.logs.names import ALIASES, parse_choices
from fsai_sim.support.errors import InputError, prefix_errors

_BAG_FILES = ".mcap", ".db3", ".zstd", ".bag", "metadata.yaml"


def read_log(
    path: str | Path,
    columns: Iterable[str] = (),
    required: Collection[str] = REQUIRED,
    optional: Collection[str] = tuple(ALIASES)[1:],
) -> Log:
    """`columns` are as `--column` and `--topic` take them. A channel with no name is not read."""
    path, columns = Path(path).expanduser(), list(columns)
    by_role = [each for each in columns if each.partition("=")[0].strip() in ROLES]
    choices = parse_choices(each for each in columns if each not in by_role)
    roles = parse_topic_choices(by_role)
    refused = {channel for channel, label in choices.items() if not label.name}
    for channel in refused & {"t", *required}:
        raise InputError(f"--column {channel}= needs a name")
    wanted = [name for name in dict.fromkeys([*required, *optional]) if name not in refused]
    needed = [name for name in wanted if name in required or name in choices]
    if (path / "telemetry.csv").is_file():
        path /= "telemetry.csv"
    with prefix_errors(path):
        if path.is_dir() or path.name.endswith(_BAG_FILES):
            return read_bag(path, choices, wanted, needed, roles)
        if by_role:
            raise InputError(
                f"{by_role[0]} is for a bag; a table's channels are {', '.join(ALIASES)}"
            )
        return read_csv(path, choices, wanted, needed)
