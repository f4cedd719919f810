"""view.jsonl: what the car saw and planned, ten times a second, for the report's replay."""

import bisect
import math
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from fsai_sim.inputs.readings import DetectedCones, Rays
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import Cones

VIEW_TICKS, SURVEY_TICKS = 10, 100
VIEW_HEADER = b'{"format":1}\n'
_NO_RETURN = -1.0
_VIEWS_A_MAP = _VIEWS_A_BATCH = 20


class View(msgspec.Struct, omit_defaults=True):
    """Positions are in `base_link`: the cones' as it was at `seen_at`."""

    t: float
    seen_at: float = 0.0
    cones: list[list[float]] = []  # x, y, colour
    rays: list[float] = []
    plan: list[list[float]] = []
    mapped: list[list[float]] = []  # these two are in the track's frame, once a second
    line: list[list[float]] = []
    pose: list[float] = []  # the SLAM's x, y and yaw, in the track's frame


# A view, and the cones, rays and plan that are still to go into it.
PendingView = tuple[View, DetectedCones | None, Rays | None, Floats | None]


def fill_views(pending: list[PendingView]) -> list[View]:
    """Many at once, since numpy's calls cost more than a view's few numbers do."""
    if seen := [(view, cones) for view, cones, _, _ in pending if cones]:
        views, frames = zip(*seen, strict=True)
        _, positions, colours, _ = zip(*frames, strict=True)
        joined = np.column_stack([np.concatenate(positions), np.concatenate(colours)])
        _fill(views, "cones", colours, joined)
        for view, cones in seen:
            view.seen_at = to_seconds(cones.tick)
    if scanned := [(view, rays.ranges) for view, _, rays, _ in pending if rays]:
        views, scans = zip(*scanned, strict=True)
        ranges = np.concatenate(scans)
        _fill(views, "rays", scans, np.where(np.isfinite(ranges), ranges, _NO_RETURN))
    if planned := [(view, plan) for view, _, _, plan in pending if plan is not None]:
        views, plans = zip(*planned, strict=True)
        _fill(views, "plan", plans, np.concatenate(plans))
    return [each[0] for each in pending]


def _fill(views: Iterable[View], field: str, parts: Iterable[Floats], joined: Floats) -> None:
    """Each view gets its part's rows, to the centimetre, less any that is not finite."""
    rows, first, is_finite = joined.round(2).tolist(), 0, np.isfinite(joined).all()
    for view, part in zip(views, parts, strict=True):
        own = rows[first : (first := first + len(part))]
        setattr(view, field, own if is_finite else [row for row in own if math.isfinite(sum(row))])


def view_of(tick: int, cones: DetectedCones | None, rays: Rays | None, plan: Floats | None) -> View:
    return fill_views([(View(to_seconds(tick)), cones, rays, plan)])[0]


def add_survey(view: View, cones: Cones | None, line: Floats | None) -> None:
    view.mapped = cones.positions.round(2).tolist() if cones else []
    view.line = [] if line is None else line.round(2).tolist()


class ViewWriter:
    def __init__(self, path: Path) -> None:
        self._file, self._last, self._surveyed = path.open("wb"), View(0.0), View(0.0)
        self._pending: list[PendingView] = []
        self._file.write(VIEW_HEADER)

    def write(self, pending: PendingView) -> None:
        """Its arrays must not change afterwards."""
        view = self._last = pending[0]
        self._surveyed = view if view.mapped else self._surveyed
        self._pending.append(pending)
        if len(self._pending) == _VIEWS_A_BATCH:
            self._flush()

    def end_with(self, cones: Cones | None) -> None:
        """The last view again, with the map that is scored: its last survey may be older."""
        if cones and self._surveyed.mapped:
            self._flush()
            mapped, line = cones.positions.round(2).tolist(), self._surveyed.line
            view = msgspec.structs.replace(self._last, mapped=mapped, line=line)
            self.write((view, None, None, None))

    def close(self) -> None:
        with self._file:
            self._flush()

    def _flush(self) -> None:
        views, self._pending = fill_views(self._pending), []
        self._file.write(b"\n".join([*map(msgspec.json.encode, views), b""]))


def read_views(path: Path, most: int | None = None) -> list[View]:
    """Of a long race, about `most` that are evenly spaced, and fewer of their maps."""
    views, decoder, last_survey = [], msgspec.json.Decoder(View), b""
    with prefix_errors(path), path.open("rb") as file:
        count = sum(1 for _ in file) - 1
        stride = math.ceil(count / most) if most and count > 0 else 1
        file.seek(0)
        if file.readline().strip() not in (b"", VIEW_HEADER.strip()):
            raise InputError("its format is not one that this release reads")
        try:  # a kill may have left a part of the last line
            for number, line in enumerate(line for line in file if line.endswith(b"\n")):
                last_survey = line if b'"mapped"' in line else last_survey
                if number % stride == 0:
                    views.append(view := decoder.decode(line))
                    if stride > 1 and number // stride % _VIEWS_A_MAP:
                        view.mapped = view.line = []
            if stride > 1 and last_survey:
                bisect.insort(views, decoder.decode(last_survey), key=lambda view: view.t)
        except msgspec.DecodeError as error:
            raise InputError(str(error)) from None
    return views
