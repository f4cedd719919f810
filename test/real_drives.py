"""The public drives, and one of them changed as another car might have recorded it."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from fsai_sim.analysis.drives.recorded_drive import RecordedDrive
from fsai_sim.experiments.replay.real_drive import configure
from fsai_sim.sim.setup import briefing_for
from fsai_sim.stack import Odometry, Pose
from helpers import SHARED

DRIVES = SHARED.parent / "drives"
needs_drives = pytest.mark.skipif(not DRIVES.is_dir(), reason="needs ../shared/drives")


@cache
def two_laps():
    """Its briefing and observations."""
    drive = RecordedDrive(DRIVES / "two_laps")
    briefing = replace(briefing_for(configure(drive, [{}]), None), absent=drive.absent)
    return briefing, list(drive.observations())


def changed(start_s=0, mirror=False, yaw_deg=0, scale=0, bias=0, noise_m=0, misses=0, gap_s=0):
    """With a gap every 12 s."""
    rng, side = np.random.default_rng(0), -1 if mirror else 1
    turned = Pose(1.0, 0.0, math.radians(yaw_deg)).compose(Pose(-1.0, 0.0, 0.0))
    pose, last, tick, cones = Pose(0.0, 0.0, 0.0), None, None, None
    for each in (each for each in two_laps()[1] if each.time_s >= start_s):
        now, vx, _, yaw_rate = each.odometry
        x, y, yaw = (last or now).inverse().compose(now)
        step = Pose((1 + scale) * x, side * (1 + scale) * y, side * yaw + 0.02 * bias)
        pose, last = pose.compose(step), now
        if each.cones.tick != tick and (cones is None or each.time_s % 12 < 12 - gap_s):
            kept = rng.random(len(each.cones.positions)) >= misses
            places = turned.to_parent(each.cones.positions[kept]) * (1, side)
            places += noise_m * rng.standard_normal(places.shape)
            cones = type(each.cones)(each.cones.tick, places, *(a[kept] for a in each.cones[2:]))
        tick = each.cones.tick
        odometry = Odometry(pose, (1 + scale) * vx, 0.0, side * yaw_rate + bias)
        yield replace(each, cones=cones, odometry=odometry)
