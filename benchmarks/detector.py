"""The lidar detector: on real clouds and spoiled copies of them, and under `mpc`.

python benchmarks/detector.py [clouds | circuits] [KEY=VALUE...], where the settings are the races'.
"""

import statistics
import sys
import time
import timeit
from pathlib import Path

import yaml
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "test"))
import real_clouds

from fsai_sim.stack.detection.cloud_cones import find_cones
from fsai_sim.support.geometry import Floats
from helpers import is_clean, reference_results

PERIOD_S = 0.1


def seconds_for(points: Floats) -> float:
    timer = timeit.Timer(lambda: find_cones(points), timer=time.process_time)
    return statistics.median(timer.repeat(repeat=21, number=1))


def clouds() -> None:
    labelled = real_clouds.labelled_clouds()
    scored = sum(real_clouds.is_scored(labels).sum() for _, labels in labelled)
    print(f"{len(labelled)} clouds, {scored} scored cones\n{'':14} recall precision")
    for condition in real_clouds.CONDITIONS + real_clouds.CLUTTERED:
        recall, precision = real_clouds.score(condition, repeats=10)
        print(f"{condition.__name__:14} {recall:6.3f} {precision:9.3f}")
    seconds = [seconds_for(points) for points, _ in labelled]
    for name, figure in ("median", statistics.median(seconds)), ("slowest", max(seconds)):
        print(f"{name} cloud: {1000 * figure:.1f} ms, {figure / PERIOD_S:.3f} of a 10 Hz period")


def circuits(settings: dict) -> None:
    """One lap of each, with the simulator's own detections all missed."""
    blind = {"detector": "lidar", "sensors.cones.miss_rate": 1}
    for chosen in {"detector": "simulated"}, blind:
        by_name, paces = reference_results(
            controller="mpc", conditions="ideal", **chosen, **settings
        )
        results = by_name.values()
        failed = [name for name, result in by_name.items() if result.status != "finished"]
        print(f"{chosen['detector']}: {len(results) - len(failed)} finished", *failed, sep=", not ")
        print(f"  {sum(map(is_clean, results))} clean; the medians:")
        print(f"  {'pace':16}{statistics.median(paces.values()):.3f}")
        for name in "recall", "precision", "colour_accuracy", "position_rms_m":
            figures = [getattr(result.scores.detector, name) or 0 for result in results]
            print(f"  {name:16}{statistics.median(figures):.3f}")


if __name__ == "__main__":
    pairs = [argument.split("=", 1) for argument in sys.argv[1:] if "=" in argument]
    with threadpool_limits(1):
        if "circuits" not in sys.argv:
            clouds()
        if "clouds" not in sys.argv:
            circuits({key: yaml.safe_load(value) for key, value in pairs})
