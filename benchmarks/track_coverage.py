"""The shipped policy's training tracks against the reference circuits, by their worst places."""

import sys
from pathlib import Path

import numpy as np

from fsai_sim.learning.racing.kernels.courses import tracks_of
from fsai_sim.learning.racing.settings import race_env_settings
from fsai_sim.learning.training.settings import TrainingSettings
from fsai_sim.support.geometry import lengths
from fsai_sim.support.settings import preset_file, read_tree
from fsai_sim.track.model import Track
from fsai_sim.track.sources import load_track

sys.path.append(str(Path(__file__).parent.parent / "test"))
from helpers import SHARED, reference_laps

_CHANGE_POINTS = 4


def measures_of(track: Track) -> dict[str, float]:
    lane, gaps = track.lane, lengths(track.edges[:, 2:] - track.edges[:, :2])
    change = np.roll(lane.curvature, _CHANGE_POINTS) - lane.curvature
    return {
        "tightest radius, m": 1 / np.abs(lane.curvature).max(),
        "fastest change of curvature, 1/m²": np.abs(change).max()
        / (_CHANGE_POINTS * lane.route.spacing),
        "narrowest, m": lane.widths_m.min(),
        "widest, m": lane.widths_m.max(),
        "median cone gap, m": float(np.median(gaps)),
        "longest cone gap, m": gaps.max(),
    }


def main() -> None:
    settings = race_env_settings(
        read_tree(preset_file("training", "any_car"), TrainingSettings)["env"]
    )
    made = [measures_of(t) for each in settings.tracks for t in tracks_of(each, settings.vehicle)]
    real = [measures_of(load_track(str(SHARED / name))) for name in reference_laps()]
    for name in made[0]:
        ours, theirs = (np.array([each[name] for each in group]) for group in (made, real))
        beyond = np.sum(ours < theirs.min()), np.sum(ours > theirs.max())
        print(
            f"{name}: circuits {theirs.min():.2f} to {theirs.max():.2f}; generated "
            f"{ours.min():.2f} to {ours.max():.2f}, {beyond[0]} below and {beyond[1]} above"
        )


if __name__ == "__main__":
    main()
