"""The lidar detector on real clouds and on spoiled copies: recall, precision and time.

python benchmarks/detector.py [FOLDER], where FOLDER holds PCD files and labels.csv.
"""

import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "test"))
import real_clouds

from fsai_sim.stack.detection.cloud_cones import find_cones

PERIOD_S = 0.1


def main():
    folder = Path(sys.argv[1]) if sys.argv[1:] else real_clouds.FOLDER
    clouds = real_clouds.labelled_clouds(folder)
    scored = sum(real_clouds.is_scored(labels).sum() for _, labels in clouds)
    print(f"{len(clouds)} clouds, {scored} scored cones\n{'':12} recall precision")
    for condition in real_clouds.CONDITIONS:
        recall, precision = real_clouds.score(condition, 5, folder)
        print(f"{condition.__name__:12} {recall:6.3f} {precision:9.3f}")
    seconds = []
    for points, _ in clouds:
        began = time.process_time()
        for _ in range(10):
            find_cones(points)
        seconds.append((time.process_time() - began) / 10)
    for name, figure in ("median", np.median(seconds)), ("slowest", max(seconds)):
        print(f"{name} cloud: {1000 * figure:.1f} ms, {figure / PERIOD_S:.3f} of a 10 Hz period")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
