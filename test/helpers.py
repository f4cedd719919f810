"""What the tests share: paths, and short ways to make tracks and races."""

import csv
import os
import pty
import re
import select
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.support.geometry import Pose
from fsai_sim.support.settings import nest
from fsai_sim.track.formats.csv_writers import fsds_frame
from fsai_sim.track.formats.pacsim_writer import pacsim_frame

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "tracks"
REFERENCE_LAPS = SHARED / "reference_laps.tsv"
FAST_CAR = SHARED.parent / "cars" / "fsg_electric.yaml"
FAST_CAR_LAPS = SHARED.parent / "cars" / "fsg_electric_reference_laps.tsv"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/tracks is absent")
# For tests of the bundled drivers that were written before race_day had a real drive's errors.
EXACT_RACE_DAY = {"preset": "race_day", "sensor_errors": None}
HUNDRED_SEEDS = range(10), pytest.param(range(10, 100), marks=pytest.mark.slow)


def shared_files():
    files = (path for path in SHARED.glob("*/*") if path.suffix in (".csv", ".yaml"))
    return sorted(str(path.relative_to(SHARED)) for path in files)


def reference_laps(table=REFERENCE_LAPS):
    with table.open() as file:
        return {
            row["file"]: row
            for row in csv.DictReader(file, delimiter="\t")
            if not float(row["overlap_m"])
        }


def released_track(seed):
    """`competition:SEED` as the last release laid it out, on a processor without AVX-512."""
    return str(ROOT / f"test/released_38205f7/competition_{seed}.csv")


def race_of(**settings):
    """Double underscores stand for dots: `vehicle__mass_kg=310`. Ideal, unless it says."""
    layers = [nest(key.replace("__", "."), value) for key, value in settings.items()]
    usual = {"vcu": {"ready_s": 0.2}, "conditions": "ideal"}
    return prepare_race(load_config(None, [usual, *layers]))


def result_of(**settings):
    return run_race(race_of(**settings))


def raced(folder, **settings):
    race = race_of(**settings)
    run_race(race, RunFolder.create(race, folder))
    return folder


def is_clean(result):
    return result.is_clean


def reference_results(**settings):
    """By circuit: the result, and its best lap over the reference."""
    references = reference_laps()
    results = {name: result_of(track=str(SHARED / name), **settings) for name in references}
    assert len(results) == 15
    return results, {
        name: min(result.lap_times_s, default=np.inf) / float(references[name]["reference_lap_s"])
        for name, result in results.items()
    }


def reference_races(table=REFERENCE_LAPS, seeds=3, **settings):
    """On each circuit, each with a seed and so a car of its own: the result and its pace."""
    references = reference_laps(table)
    for number, name in enumerate(reference_laps()):
        reference = references[name]
        for seed in range(3 * number, 3 * number + seeds):
            result = result_of(track=str(SHARED / name), seed=seed, vcu__ready_s=5, **settings)
            if not is_clean(result):
                print(f"  {name} {seed}: {result.status} {result.reason}, {result.cones_hit} cones")
            best = min(result.lap_times_s, default=np.inf)
            yield result, best / float(reference["reference_lap_s"])


def child_environment(**extra):
    """One in which a child finds the checkout and the tests' controllers, but no display."""
    paths = [str(ROOT), str(ROOT / "test"), os.environ.get("PYTHONPATH", "")]
    no_display = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    return {**os.environ, **no_display, "PYTHONPATH": os.pathsep.join(paths), **extra}


def fsai(*arguments, cwd):
    command = [sys.executable, "-m", "fsai_sim", *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=child_environment(), capture_output=True, text=True, timeout=300
    )


def at_terminal(*arguments, cwd, **environment):
    """The process, and the other end of its terminal."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "fsai_sim", *map(str, arguments)],
        cwd=cwd,
        env=child_environment(TERM="xterm", **environment),
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,  # a shell gives what is typed a process group of its own
    )
    os.close(theirs)
    return process, ours


def read_terminal(terminal, until=None):
    """Up to the end, or to a pattern."""
    shown = ""
    with suppress(OSError):  # its end
        while not (until and re.search(until, shown)):
            assert select.select([terminal], [], [], 300)[0], shown
            shown += os.read(terminal, 4096).decode()
    return shown


def read_telemetry(folder):
    return np.genfromtxt(Path(folder, "telemetry.csv"), delimiter=",", names=True)


def stadium(straight=30.0, radius=8.0, gap=3.0):
    """Blue and yellow cones of an anticlockwise oval, 3.5 m wide, that starts at the origin."""
    along = np.arange(-straight / 2, straight / 2, gap)
    turn = np.linspace(-np.pi / 2, np.pi / 2, 9, endpoint=False)
    rows = []
    for r in (radius - 1.75, radius + 1.75):
        bend = np.column_stack([straight / 2 + r * np.cos(turn), r * np.sin(turn)])
        half = np.vstack([np.column_stack([along, np.full_like(along, -r)]), bend])
        rows.append(np.vstack([half, -half]) + np.array([0, radius]))
    return rows


def eufs_file(path, blue, yellow, extra=("car_start,0.0,0.0,0.0",)):
    rows = [
        f"{tag},{x:.4f},{y:.4f},0"
        for tag, cones in (("blue", blue), ("yellow", yellow))
        for x, y in cones
    ]
    path.write_text("\n".join(["tag,x,y,direction", *rows, *extra, ""]))
    return str(path)


def sorted_cones(cones):
    table = np.column_stack([cones.positions.round(5), cones.colours])
    return table[np.lexsort(table.T)]


def written_origin(track, file_format):
    """The pose that becomes the origin of a track's file."""
    choose = {"fsds": fsds_frame, "pacsim": pacsim_frame}.get(file_format)
    return (choose and choose(track)) or Pose(0.0, 0.0, 0.0)
