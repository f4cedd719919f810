"""A run's map and estimated poses beside the true ones, for drawing. Empty where it has none."""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.scoring.in_view import ConesInView
from fsai_sim.scoring.maps import pair_cones, usable
from fsai_sim.scoring.poses import IDENTITY, SAMPLE_TICKS, frame_at
from fsai_sim.sim.events.objects import TrueCones
from fsai_sim.support.geometry import Floats, Pose, interpolate_rows, lengths


class Belief(Protocol):
    """A pose and a map, in the track's frame. Either may be empty."""

    t: float
    pose: list[float]
    mapped: list[list[float]]


def pose_errors(
    rows: Mapping[str, Floats], views: Sequence[Belief], most: int
) -> dict[str, Floats]:
    """`rows` is the telemetry. At no more than `most` times."""
    posed = [(view.t, *view.pose) for view in views if view.pose]
    if not (rows and posed):
        return {}
    table = np.array(posed[:: math.ceil(len(posed) / most)])
    times, estimated = table[:, 0], table[:, 1:3]
    true = interpolate_rows(times, rows["t"], np.column_stack([rows["x"], rows["y"]]))
    turn = table[:, 3] - np.interp(times, rows["t"], np.unwrap(rows["yaw"]))
    errors = {"error": lengths(estimated - true), "yaw_error": np.angle(np.exp(1j * turn))}
    return {"t": times, "true": true, "estimated": estimated, **errors}


def map_errors(
    rows: Mapping[str, Floats], views: Sequence[Belief], truth: TrueCones, sensor: ConeSettings
) -> dict[str, Floats]:
    """Of the last map, paired as for its score."""
    last = next((view for view in views[::-1] if view.mapped), None)
    if not (rows and last):
        return {}
    mapped, true = usable(np.array(last.mapped)), truth.cones.positions
    driven = np.column_stack([rows[key] for key in ("t", *Pose._fields)])
    driven = driven[: np.searchsorted(rows["t"], last.t) + 1]
    drifted = [frame_at((*driven[-1, 1:], *last.pose))] if last.pose else []
    pairs = pair_cones(mapped, true, [IDENTITY, *drifted])

    in_view = ConesInView(truth.cones, sensor, truth.is_owed)
    moved = lengths(driven[:, 1:3] - driven[0, 1:3]) > 0
    in_view.add(driven[moved][::-SAMPLE_TICKS])  # in step with the score's samples
    missing = np.isfinite(in_view.since)
    missing[pairs.true] = False
    return {
        "true": true[pairs.true],
        "mapped": mapped[pairs.mapped],
        "missing": true[missing],
        "false": np.delete(mapped, pairs.mapped, axis=0),
    }
