"""A user's own reward, termination or observation: a function of arrays of all cars."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.errors import InputError
from fsai_sim.support.plugins import as_bad_input, import_named

Info = Mapping[str, NDArray[Any]]
OwnCallable = Callable[[Info], Any]

# What an observation may use besides the built-in one. A race on a known map has these too.
TRUE_MOTION = "x_m", "y_m", "yaw_rad", "vx_mps", "vy_mps", "yaw_rate_rad_per_s"
LANE_POSITION = "offset_m", "heading_error_rad", "curvature_per_m", "lane_width_m", "station_m"
OBSERVABLE = *TRUE_MOTION, *LANE_POSITION, "lap_m", "progress_m"
MAX_FEATURES = 100_000


class _Given(dict[str, NDArray[Any]]):
    """A function that asks for what is not there is told what is."""

    def __missing__(self, key: str) -> NDArray[Any]:
        if key in OBSERVABLE:
            raise InputError(f"{key} is the truth, which a race gives only with --map known")
        raise InputError(f"its info has no {key!r}, but has {', '.join(self)}")


class OwnFunction:
    def __init__(self, role: str, given: str | OwnCallable) -> None:
        """`given` is the function, or `module:function`, which is imported."""
        self._is_named = isinstance(given, str)
        self.name = given if isinstance(given, str) else name_of(given)
        self._source = f"{role} {self.name}"
        if isinstance(given, str) and ":" not in given:
            raise InputError(f"{self._source}: expected module:function")
        self._function = import_named(role, given) if isinstance(given, str) else given
        if not callable(self._function):
            raise InputError(f"{self._source}: not a function")

    def values(self, info: Info, dtype: type = float) -> NDArray[Any]:
        """One for each car."""
        return self._checked(info, dtype, 1, None)

    def rows(self, info: Info, width: int | None) -> NDArray[np.float32]:
        """One for each car, of any width if none is given."""
        return self._checked(info, np.float32, 2, width)

    def _checked(self, info: Info, dtype: type, axes: int, width: int | None) -> NDArray[Any]:
        # A caller in Python keeps the traceback of their own mistake.
        with as_bad_input(self._source) if self._is_named else nullcontext():
            try:
                answer = np.asarray(self._function(_Given(info)))
            except InputError as error:
                raise InputError(f"{self._source}: {error}") from None
        cars, shape = len(info["observation"]), answer.shape
        fits = len(shape) == axes and shape[0] == cars and width in (None, shape[-1])
        if not (fits and answer.dtype.kind in "biuf" and 0 < answer.size <= cars * MAX_FEATURES):
            wanted = f"({cars}, {width or 'features'})" if axes == 2 else f"({cars},)"
            got = f"{answer.dtype} of shape {shape}"
            raise InputError(f"{self._source}: must return numbers of shape {wanted}, not {got}")
        if not np.abs(answer).max() <= np.finfo(np.float32).max:
            raise InputError(f"{self._source}: returned a number that is not finite")
        return answer.astype(dtype)


def name_of(function: OwnCallable) -> str:
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"
