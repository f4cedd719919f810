"""view.jsonl: what the car saw and planned, ten times a second, for the report's replay."""

import bisect
import math
from itertools import accumulate
from pathlib import Path
from typing import Any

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
        positions = np.concatenate([cones.positions for _, cones in seen])
        colours = [cones.colours for _, cones in seen]
        rows = _as_lists(np.column_stack([positions, np.concatenate(colours)]), colours)
        for (view, cones), own in zip(seen, rows, strict=True):
            view.seen_at, view.cones = to_seconds(cones.tick), own
    if scanned := [(view, rays.ranges) for view, _, rays, _ in pending if rays]:
        ranges = np.concatenate(scans := [scan for _, scan in scanned])
        rows = _as_lists(np.where(np.isfinite(ranges), ranges, _NO_RETURN), scans)
        for (view, _), own in zip(scanned, rows, strict=True):
            view.rays = own
    if planned := [(view, plan) for view, _, _, plan in pending if plan is not None]:
        plans = [plan for _, plan in planned]
        if not np.isfinite(points := np.concatenate(plans)).all():
            plans = [plan[np.isfinite(plan).all(axis=1)] for plan in plans]
            points = np.concatenate(plans)
        for (view, _), own in zip(planned, _as_lists(points, plans), strict=True):
            view.plan = own
    return [view for view, *_ in pending]


def _as_lists(joined: Floats, parts: list[Any]) -> list[Any]:
    """To the centimetre, and cut to the lengths of the parts."""
    rows, ends = joined.round(2).tolist(), [*accumulate(map(len, parts))]
    return [rows[first:end] for first, end in zip([0, *ends], ends, strict=False)]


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
