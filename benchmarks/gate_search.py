"""The corridor by itself, carried along the true centre line: `gate_search.py [fit SECONDS]`.

A frame is wrong if the middle of a gate ahead is further from the true centre line, near its own
place along it, than `WRONG_M`. `fit` searches for `Weights` on other circuits, and prints them.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from fsai_sim.stack.planning.corridor import Corridor, Landmarks
from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.track.cones import Colour

sys.path.insert(0, str(Path(__file__).parent.parent / "test"))
from hardships import DEAD_ENDS, HARDSHIPS, hard_race

WRONG_M, NEAR_M, STEP_M = 1.5, 8.0, 2.0
NAMES = [name for name in HARDSHIPS if name not in DEAD_ENDS and "each frame" not in name]


def frames_of(race: Any, driven_m: float) -> list[Any]:
    """What a SLAM would hold: the cones seen so far, a little misplaced, and a few false ones."""
    track, sensor, rng = race.track, race.config.sensors.cones, np.random.default_rng(0)
    cones, frames = track.cones, []
    seen, inspected = np.zeros((2, len(cones)), bool)
    for driven in np.arange(0, driven_m, STEP_M):
        station = track.start_station + driven
        aside = Pose(0.0, 0.5 * np.sin(driven / 7), 0.0)
        pose = track.lane.pose_at(station).compose(aside) if driven else track.start
        local = pose.to_local(cones.positions)
        ranges, visible = lengths(local), (local[:, 0] > 0) & (rng.random(len(cones)) > 0.1)
        seen |= visible & (ranges < sensor.range_m - 1)
        inspected |= visible & (ranges < sensor.colour_range_m)
        kept = seen & (ranges < sensor.range_m + 5)
        noise = rng.normal(0, 0.03 + 0.003 * ranges[kept, None], (kept.sum(), 2))
        false = pose.to_parent(rng.uniform((0, -15), (15, 15), (rng.poisson(0.3), 2)))
        colours = np.where(inspected, cones.colours, Colour.UNKNOWN)[kept]
        held = Landmarks(
            np.vstack([cones.positions[kept] + noise, false]),
            np.append(colours, rng.integers(0, 5, len(false))).astype(np.uint8),
            np.append(inspected[kept], np.ones(len(false), bool)),
        )
        frames.append((pose, held, track.lane.points_at(station + np.arange(-12, 50, 0.5))))
    return frames


@njit
def judged(gates: Any, truth: Any) -> tuple[float, float]:
    """How far past the car the lane is right, and how far it then goes on."""
    at, right_m, wrong_m, last = 0, 0.0, 0.0, (gates[0, 0, :2] + gates[0, 1, :2]) / 2
    for gate in gates:
        middle, nearest, least = (gate[0, :2] + gate[1, :2]) / 2, 0, np.inf
        for i in range(max(at - 8, 0), min(at + 36, len(truth))):
            gap = np.hypot(truth[i, 0] - middle[0], truth[i, 1] - middle[1])
            nearest, least = (i, gap) if gap < least else (nearest, least)
        if wrong_m or (least > WRONG_M and at > 20):
            wrong_m += np.hypot(middle[0] - last[0], middle[1] - last[1])
        elif least <= WRONG_M:
            at, right_m = nearest, nearest / 2 - 12
        last = middle
    return max(right_m, 0.0), wrong_m


def followed(runs: list[Any]) -> Any:
    rows = []
    for frames in runs:
        corridor = Corridor(20.0, False)
        for pose, cones, truth in frames:
            corridor.update(pose, cones)
            rows.append(judged(corridor.gates, truth))
    return np.array(rows).T


def runs_of(name: str, seeds: range, driven_m: float) -> list[Any]:
    return [
        frames_of(hard_race(name, seed, competition__roughness=seed % 2), driven_m)
        for seed in seeds
    ]


def report(name: str, runs: list[Any]) -> None:
    right, wrong = followed(runs)
    print(
        f"{name:36}right for {right.mean():4.1f} m, wrong in {100 * np.mean(wrong > 0):4.1f} %, "
        f"wrong or over within {NEAR_M:g} m in {100 * np.mean(right < NEAR_M):4.1f} %"
    )


def loss(runs: list[Any]) -> float:
    right, wrong = followed(runs)
    harm = (wrong > 0) * (15 + 2 * np.maximum(14 - right, 0)) + 3 * np.maximum(5 - right, 0)
    return float(np.mean(harm - 0.5 * np.minimum(right, 20)))


def fit(seconds: float) -> None:
    """An evolution strategy on the weights' logarithms; each generation has its own sample."""
    runs = [
        run
        for index, name in enumerate([*NAMES, *(each for each in NAMES if "lanes" in each)])
        for run in runs_of(name, range(4 * index, 4 * index + 4), 200)
    ]
    rng, kind, began = np.random.default_rng(0), type(Corridor.weights), time.process_time()
    first = mean = np.log(Corridor.weights)
    while (spent := (time.process_time() - began) / seconds) < 1:
        sample = [runs[i] for i in rng.choice(len(runs), 20, replace=False)]
        steps = 0.25 * rng.standard_normal((6, len(mean)))
        steps, losses = np.vstack([steps, -steps]), []
        for step in steps:
            Corridor.weights = kind(*np.exp(mean + step).tolist())
            losses.append(loss(sample))
        best = steps[np.argsort(losses)[:4]].mean(axis=0)
        mean = mean + (1 - 0.7 * spent) * (best + 0.02 * (first - mean))
    Corridor.weights = kind(*np.exp(mean).round(3).tolist())
    print(Corridor.weights)


if __name__ == "__main__":
    if sys.argv[1:2] == ["fit"]:
        fit(float(sys.argv[2]))
    for name in NAMES:
        report(name, runs_of(name, range(100, 106), 300))
