"""Settings for the processes that this package owns. Importing it as a library changes none."""

import atexit
import gc
import os
import site
import sys
import sysconfig

# Names a command to the processes that it starts, of which one says that it compiles. Empty: none.
COMMAND_VARIABLE = "FSAI_COMMAND_ID"


def tune_process() -> None:
    """Call before importing numpy."""
    # The sums here are small: a pool of BLAS threads in each process only competes for cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # numba and scipy make very many long-lived objects, which the collector would scan again and
    # again during the imports, and once more on the way out.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    name_command()


def name_command() -> None:
    os.environ.setdefault(COMMAND_VARIABLE, os.urandom(8).hex())


def core_count() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def use_active_environment() -> None:
    """`ros2` runs on the system's Python, which does not see an active virtual environment."""
    if active := os.environ.get("VIRTUAL_ENV"):
        libraries = sysconfig.get_path("purelib", "posix_prefix", {"base": active})
        if libraries not in sys.path:
            sys.path.insert(0, libraries)
            site.addsitedir(libraries)
