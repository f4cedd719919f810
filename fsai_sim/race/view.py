"""view.jsonl: what the car saw and planned, ten times a second, for the report's replay."""

import bisect
import math
from pathlib import Path
from typing import BinaryIO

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
_VIEWS_A_MAP = 20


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


def view_of(tick: int, cones: DetectedCones | None, rays: Rays | None, plan: Floats | None) -> View:
    view = View(to_seconds(tick))
    if cones:
        view.seen_at = to_seconds(cones.tick)
        view.cones = np.column_stack([cones.positions.round(2), cones.colours]).tolist()
    if rays:
        view.rays = np.where(np.isfinite(rays.ranges), rays.ranges.round(2), _NO_RETURN).tolist()
    if plan is not None:
        view.plan = plan[np.isfinite(plan).all(axis=1)].round(2).tolist()
    return view


def add_survey(view: View, cones: Cones | None, line: Floats | None) -> None:
    view.mapped = cones.positions.round(2).tolist() if cones else []
    view.line = [] if line is None else line.round(2).tolist()


class ViewWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._last, self._surveyed = file, View(0.0), View(0.0)
        file.write(VIEW_HEADER)

    def write(self, view: View) -> None:
        self._last, self._surveyed = view, view if view.mapped else self._surveyed
        self._file.write(msgspec.json.encode(view) + b"\n")

    def end_with(self, cones: Cones | None) -> None:
        """The last view again, with the map that is scored: its last survey may be older."""
        if cones and self._surveyed.mapped:
            mapped, line = cones.positions.round(2).tolist(), self._surveyed.line
            self.write(msgspec.structs.replace(self._last, mapped=mapped, line=line))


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
