"""guard.json: each change of the guard's state, with its reason."""

import msgspec

from fsai_sim.race.drive.folder import DriveFolder
from fsai_sim.race.drive.reports import DriveState
from fsai_sim.support.run_folder import read_versioned


class Change(msgspec.Struct, frozen=True):
    time_s: float  # as in the bag
    state: DriveState
    reason: str


class _Outcome(msgspec.Struct, frozen=True):
    format: int
    changes: list[Change]


def write_changes(folder: DriveFolder, changes: list[Change]) -> None:
    text = msgspec.json.format(msgspec.json.encode(_Outcome(1, changes)))
    folder.write(folder.guard, text.decode() + "\n")


def read_changes(folder: DriveFolder) -> list[Change]:
    return read_versioned(folder.guard, _Outcome, 1).changes
