"""What finished, clean and error mean, for every command, table and page."""

from collections.abc import Sequence
from typing import Literal

UNSAFE_STOP = "unsafe_stop"


def is_error_reason(reason: str | None) -> bool:
    """In a sweep, a colon and the error's own words follow the referee's reason."""
    return (reason or "").partition(":")[0].endswith("_error")


def describe_reason(reason: str | None) -> str:
    """In words, and with an error's own left as they are."""
    name, colon, rest = (reason or "").partition(":")
    return (name.replace("_", " ") if name.isidentifier() else name) + colon + rest


class Judged:
    """A base for any record of a race that has these fields."""

    __slots__ = ()
    status: str
    reason: str | None
    cones_hit: int
    off_course: int
    unsafe_stop: bool

    @property
    def is_finished(self) -> bool:
        """It completed its mission, timed or not: a passed inspection is finished."""
        return self.status == "finished"

    @property
    def is_clean(self) -> bool:
        return self.is_finished and not (self.cones_hit or self.off_course or self.unsafe_stop)

    @property
    def is_error(self) -> bool:
        """It was the code that failed, not the driving."""
        return self.status == "error" or is_error_reason(self.reason)

    @property
    def verdict(self) -> Literal["clean", "finished", "dnf", "error"]:
        if self.is_finished:
            return "clean" if self.is_clean else "finished"
        return "error" if self.is_error else "dnf"


def describe_faults(races: Sequence[Judged]) -> str:
    """Why they were not all clean; empty if they were."""
    counts = {
        "cone(s)": sum(race.cones_hit for race in races),
        "off course": sum(race.off_course for race in races),
        "unsafe stop(s)": sum(race.unsafe_stop for race in races),
        "DNF": sum(race.verdict == "dnf" for race in races),
        "error(s)": sum(race.is_error for race in races),
    }
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)
