"""Settings for the processes that this package owns. Importing it as a library changes none."""

import atexit
import gc
import os


def tune_process() -> None:
    """Call before importing numpy."""
    # The sums here are small: a pool of BLAS threads in each process only competes for cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # numba and scipy make very many long-lived objects, which the collector would scan again and
    # again during the imports, and once more on the way out.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
