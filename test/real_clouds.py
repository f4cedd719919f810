"""The labelled clouds of ../shared/lidar, spoiled copies of them, and their score."""

import csv
from functools import cache
from pathlib import Path

import low_clutter
import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from fsai_sim.stack.detection.cloud_cones import find_cones
from fsai_sim.support.pcd import read_pcd

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "lidar"
MATCH_M = 0.5


@cache
def labelled_clouds(folder=FOLDER):
    labels = {}
    with (folder / "labels.csv").open() as file:
        for row in csv.DictReader(file):
            labels.setdefault(row["cloud"], []).append((float(row["x"]), float(row["y"])))
    return [(read_pcd(folder / name), np.array(places)) for name, places in labels.items()]


def as_recorded(points, rng):
    return find_cones(points).feet


def thinned(points, rng):
    """Three points in ten are lost."""
    points = np.unique(points, axis=0)
    return find_cones(points[rng.random(len(points)) > 0.3]).feet


def tilted(points, rng):
    """Up to 10° of roll and of pitch."""
    turn = Rotation.from_euler("xy", rng.uniform(-10, 10, 2), degrees=True)
    return turn.inv().apply(find_cones(turn.apply(points)).feet)


def turned(points, rng):
    """To any heading, which also moves the cones across the detector's grids."""
    turn = Rotation.from_euler("z", rng.uniform(-180, 180), degrees=True)
    return turn.inv().apply(find_cones(turn.apply(points)).feet)


def raised(points, rng):
    """The origin is up to 0.5 m above the sensor, or as low as the ground."""
    shift = np.array([0, 0, rng.uniform(-0.5, 1.05)])
    return find_cones(points + shift).feet - shift


def noisy(points, rng):
    """3 cm more of range noise."""
    points = np.unique(points, axis=0)
    lengths = np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1)
    return find_cones(points * (1 + rng.normal(0, 0.03, lengths.shape) / lengths)).feet


def on_a_crest(points, rng):
    """The ground curves away along one heading, or up, by as much as 0.4 m at 15 m."""
    heading = rng.uniform(0, np.pi)
    along, sag = np.array([np.cos(heading), np.sin(heading), 0]), rng.uniform(-0.4, 0.4) / 15**2
    return find_cones(points + np.outer((points @ along) ** 2, [0, 0, sag])).feet


def in_rain(points, rng, count=300):
    """Of the ground's returns half are lost and 5 % mirrored; 300 beams end on a drop."""
    points = np.unique(points, axis=0)
    near = points[(np.hypot(*points[:, :2].T) < 15) & (points[:, 2] < -0.8)]
    a, b, c = np.linalg.lstsq(np.c_[near[:, :2], np.ones(len(near))], near[:, 2], rcond=None)[0]
    on_ground = np.abs(points @ [-a, -b, 1] - c) < 0.06
    luck = rng.random(len(points))
    mirrored = on_ground & (luck > 0.95)
    points[mirrored] *= rng.uniform(1.05, 1.6, (mirrored.sum(), 1))
    drops = rng.choice(len(points), count, replace=False)
    lengths = np.linalg.norm(points[drops], axis=1)
    points[drops] *= np.minimum((1 + rng.exponential(4, count)) / lengths, 1)[:, None]
    luck[drops] = 1
    return find_cones(points[~on_ground | (luck > 0.5)]).feet


def in_drizzle(points, rng):
    """The same, with 50 drops."""
    return in_rain(points, rng, 50)


def among_clutter(points, rng, labels):
    """Up to 20 tufts, stones, kerbs, tyres and fence feet: three times as many as the cones."""
    return find_cones(low_clutter.with_clutter(np.unique(points, axis=0), labels, rng)).feet


def beside_grass(points, rng, labels):
    """A verge begins half a metre outside the cones."""
    near = labels[np.hypot(*labels.T) < 18]
    return find_cones(low_clutter.with_verge(np.unique(points, axis=0), near, rng)).feet


CLUTTERED = among_clutter, beside_grass
CONDITIONS = as_recorded, tilted, turned, raised, noisy, on_a_crest, thinned, in_drizzle, in_rain


def is_scored(places):
    x, y = places[:, :2].T
    return (
        (np.hypot(x, y) >= 3)
        & (np.hypot(x, y) <= 15)
        & (np.abs(np.arctan2(y, x)) <= np.radians(50))
    )


def score(condition, repeats=1, folder=FOLDER):
    """Recall and precision from 3 to 15 m and within ±50°. A label matches one detection."""
    rng, found, right = np.random.default_rng(0), [], []
    for points, labels in labelled_clouds(folder) * repeats:
        feet = condition(points, rng, *[labels] * (condition in CLUTTERED))
        gaps = cdist(feet[:, :2], labels)
        matches = (gaps <= MATCH_M) & (gaps == gaps.min(axis=0, initial=np.inf))
        found.extend(matches.any(axis=0)[is_scored(labels)])
        right.extend(matches.any(axis=1)[is_scored(feet)])
    return np.mean(found), np.mean(right)
