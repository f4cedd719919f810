"""A new user's wait, against an earlier release's.

python3 benchmarks/first_run.py CHECKOUT

Clones the last commit of each, and gives each empty download caches. Start it without ./run, whose
environment the clones would inherit. It takes about seven minutes.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

LAUNCH = "launch", "track:=acceleration", "speed:=max"
MPC = "race", "--controller", "mpc"


class Wait(NamedTuple):
    wall_s: float
    cpu_s: float

    def less(self, other: "Wait") -> "Wait":
        return Wait(self.wall_s - other.wall_s, self.cpu_s - other.cpu_s)

    def __str__(self) -> str:
        return f"{self.wall_s:.1f} s ({self.cpu_s:.1f} s of CPU)"


def now() -> Wait:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Wait(time.monotonic(), used.ru_utime + used.ru_stime)


def first_waits(checkout: Path) -> tuple[Wait, Wait]:
    """For the first launch; then for the first `mpc` race, less its repeat."""
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "clone")
        subprocess.run(["git", "clone", "--quiet", checkout, clone], check=True)
        variables = os.environ | {f"{t}_CACHE_DIR": f"{folder}/{t}" for t in ("PIP", "UV")}
        variables["NUMBA_CACHE_DIR"] = f"{folder}/kernels"
        waits = []
        for arguments in (LAUNCH, MPC, MPC):
            began, quiet = now(), subprocess.DEVNULL
            subprocess.run(
                ["./run", *arguments], cwd=clone, env=variables, stdout=quiet, check=True
            )
            waits.append(now().less(began))
    return waits[0], waits[1].less(waits[2])


def main(release: Path) -> None:
    if "AMENT_PREFIX_PATH" in os.environ and "ROS_DISTRO" not in os.environ:
        sys.exit("start this with python3, not with ./run exec")
    ours, released = first_waits(Path(__file__).resolve().parents[1]), first_waits(release)
    for name, new, old in zip(("first launch", "first mpc race"), ours, released, strict=True):
        ratios = f"{new.wall_s / old.wall_s:.2f} ({new.cpu_s / old.cpu_s:.2f})"
        print(f"{name}: {new}, against {old}; ratio {ratios}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
