"""How the cost of loading a track, and of a tick on it, grows with its size."""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.runner import run_race
from fsai_sim.track.sources import load_track

USUAL_PAIRS = 90


def write_ring(path: Path, pairs: int) -> None:
    """A lap with a pair of cones every 4 m, which winds in and out every 15 pairs."""
    angle = np.linspace(0, 2 * np.pi, pairs, endpoint=False)
    radius = pairs * 4 / (2 * np.pi) + 4 * np.cos(angle * (pairs // 15))
    rows = [
        f"{tag},{r * np.cos(a):.3f},{r * np.sin(a):.3f}"
        for tag, side in (("blue", -2), ("yellow", 2))
        for r, a in zip(radius + side, angle, strict=True)
    ]
    path.write_text("\n".join(["tag,x,y", *rows]))


def main(path: Path) -> None:
    usual = None
    for scale in (1, 10, 100):
        write_ring(path, scale * USUAL_PAIRS)
        load_s = min(timeit.repeat(partial(load_track, path), number=1, repeat=5))
        settings = {"track": str(path), "conditions": "ideal", "rules": {"timeout_s": 25}}
        race = prepare_race(load_config(None, [settings]))
        tick_s = min(result.wall_s / result.sim_s for result in map(run_race, [race] * 5))
        usual = usual or (load_s, tick_s)
        print(
            f"{2 * scale * USUAL_PAIRS:6} cones: load {load_s:.3f} s, {load_s / usual[0]:5.1f} x; "
            f"tick {tick_s / usual[1]:.2f} x"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "ring.csv"))
