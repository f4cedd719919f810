"""How this package compiles its functions."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit, typeof

_Function = TypeVar("_Function", bound=Callable[..., Any])

# NumPy's error model drops the zero-division branches that would stop a loop from vectorising.
# Of the fast-math flags only fused multiply-add is on: the others break inf and NaN.
# Every call is inlined. Otherwise a caller runs one copy of its callee when freshly compiled and
# another when cached, which fuse different sums, and a first race differs from its repeats.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "forceinline": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls."""
    return cast(_Function, njit(nogil=True, **_OPTIONS)(function))


def inline(function: _Function) -> _Function:
    """Compile a small part of a kernel.

    It cannot make arrays, and in return does not count references to those that it is given,
    which in a loop over cars costs as much as the work.
    """
    return cast(_Function, njit(_nrt=False, **_OPTIONS)(function))


def compiled_for(function: _Function, *example: object) -> _Function:
    """Compile a kernel now, for arguments of exactly the example's types.

    The result skips numba's check of the types, which for named tuples costs several times what
    one car's tick does. So call it only with arrays that the caller itself made.
    """
    return cast(_Function, cast(Any, function).compile(tuple(map(typeof, example))))
