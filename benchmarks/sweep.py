"""What a one-lap race of a sweep costs, against a checkout of an earlier release, by CPU time.

python benchmarks/sweep.py CHECKOUT [RACES]

Both sweeps run at once with one job each, so that they share the machine's load.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def cpu_seconds(checkouts: list[Path], races: int) -> list[float]:
    """Of each checkout's whole command, with its workers and their races."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "laps.yaml").write_text(f"grid: {{track: competition, seed: 1..{races}}}")
        command = [sys.executable, "-m", "fsai_sim", "sweep", "laps.yaml", "--jobs", "1", "--out"]
        sweeps = [
            subprocess.Popen(
                [*command, str(number)],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": f"{checkout}:{os.environ.get('PYTHONPATH', '')}"},
                stdout=subprocess.DEVNULL,
            )
            for number, checkout in enumerate(checkouts)
        ]
        ends = [os.wait4(sweep.pid, 0) for sweep in sweeps]
    if any(status for _, status, _ in ends):
        sys.exit("a sweep failed")
    return [usage.ru_utime + usage.ru_stime for *_, usage in ends]


def main(checkout: str, count: str = "40") -> None:
    checkouts, races = [ROOT, Path(checkout).resolve()], int(count)
    cpu_seconds(checkouts, 1)  # fills the cache of kernels
    ones, wholes = cpu_seconds(checkouts, 1), cpu_seconds(checkouts, races)
    for name, one, whole in zip(("this", "earlier"), ones, wholes, strict=True):
        further = (whole - one) / (races - 1)
        print(
            f"{name:8} {whole:6.1f} s: {one:.2f} s for one race, {further:.3f} s for each further"
        )
    print(f"this takes {wholes[0] / wholes[1]:.2f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
