"""What a worker loads once, so that the races forked from it need not: never a user's code."""

import importlib
import io
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from numba.extending import typeof_impl
from threadpoolctl import threadpool_info

from fsai_sim.experiments.workers.race_inputs import LIBRARIES, digest_of
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.sim.car.world import World
from fsai_sim.support.compiling import kernel_named, loaded_kernels
from fsai_sim.track.model import Track
from fsai_sim.track.sources import is_generated, load_track

_MAX_TRACKS = 256
_STARTS_THREADS = "onnxruntime"  # on import, and a fork would lose them: each race imports it


class Loaded(NamedTuple):
    """What a race had to load for itself."""

    modules: list[str]
    kernels: list[tuple[str, bytes]]  # each one's name, and its pickled signature
    tracks: dict[str, Callable[[], Track]]


class Preloader:
    def __init__(self) -> None:
        World(prepare_race(load_config(None, [{"track": "acceleration"}])))  # starts numba
        self._modules, self._kernels = set(sys.modules), set(loaded_kernels())
        self._tracks: dict[str, Track] = {}
        self._new_tracks: dict[str, Callable[[], Track]] = {}
        self._raced_tracks: set[str] = set()

    def track(self, source: str, *arguments: Any, **settings: Any) -> Track:
        """As `load_track`, in a race's process: what the race changes is its own copy."""
        load = partial(load_track, source, *arguments, **settings)
        unseeded = {} if is_generated(source) else {"seed": 0}
        key = digest_of(repr((source, arguments, settings | unseeded)).encode())
        if key in self._tracks:
            return self._tracks[key]
        self._new_tracks[key] = load
        return load()

    def newly_loaded(self) -> Loaded:
        """In a race's process, when the race is over."""
        modules = [name for name in list(sys.modules) if name not in self._modules]
        kernels = []
        for name, signature in loaded_kernels():
            if (name, signature) not in self._kernels:
                with suppress(Exception):  # a user's own type need not pickle
                    kernels.append((name, pickle.dumps(signature)))
        libraries = [name for name in modules if name.partition(".")[0] in LIBRARIES]
        return Loaded(libraries, kernels, self._new_tracks)

    def load(self, loaded: Loaded) -> None:
        """It only saves time: a race loads for itself whatever fails here."""
        with _without_module(_STARTS_THREADS), warnings.catch_warnings(record=True):
            for name in loaded.modules:
                with suppress(Exception):
                    importlib.import_module(name)
            for name, signature in loaded.kernels:
                with suppress(Exception):
                    types = _ImportsNothing(io.BytesIO(signature)).load()
                    kernel_named(name).compile(types)
                    _look_up_records(types)
        for key, load in loaded.tracks.items():
            if key in self._raced_tracks and len(self._tracks) < _MAX_TRACKS:  # it may come again
                with suppress(Exception):
                    self._tracks[key] = load()
            self._raced_tracks.add(key)
        self._modules.update(loaded.modules)
        if loaded.kernels:
            self._kernels.update(loaded_kernels())
        if loaded.kernels or loaded.modules:
            threadpool_info()  # each race searches the libraries for BLAS, slowly at first


@contextmanager
def _without_module(name: str) -> Iterator[None]:
    """Meanwhile it cannot be imported, and so neither can what imports it."""
    if name in sys.modules:
        yield
        return
    sys.modules[name] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[name]


def _look_up_records(types: Any) -> None:
    """numba takes a millisecond to recognise each class of named tuple, and then remembers it."""
    for each in types:
        if record := getattr(each, "instance_class", None):
            typeof_impl.dispatch(record)
        _look_up_records(getattr(each, "types", ()))


class _ImportsNothing(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module not in sys.modules:
            raise pickle.UnpicklingError(f"{module} may be the user's")
        return super().find_class(module, name)
