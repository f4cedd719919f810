"""How this package compiles its functions."""

import hashlib
import pkgutil
import re
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, typeof, types
from numba.extending import overload_method, register_jitable

from fsai_sim.support.compile_locks import may_pass_over, one_process_at_a_time
from fsai_sim.support.resources import PACKAGE

_Function = TypeVar("_Function", bound=Callable[..., Any])
_IMPORT = re.compile(rb"^from fsai_sim\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

# NumPy's error model drops the zero-division branches that would stop a loop from vectorising.
# Of the fast-math flags only fused multiply-add is on: the others break inf and NaN.
# Every call is inlined. Otherwise a caller runs one copy of its callee when freshly compiled and
# another when cached, which fuse different sums, and a first race differs from its repeats.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
}
# `_nrt` below turns reference counting on or off. numba has no public name for that option.
_UNCACHED = _OPTIONS | {"cache": False}  # for parts that are stored only within their callers
_MAKE_NO_ARRAYS: set[Any] = set()
_KERNELS: dict[str, Any] = {}  # by `module:name`


def kernel(function: _Function, makes_arrays: bool = True) -> _Function:
    """Compile a function that Python calls. One that makes no arrays is cheaper to call."""
    options = _OPTIONS | {"nogil": True, "_nrt": makes_arrays}
    name = f"{function.__module__}:{function.__qualname__}"
    dispatcher = _KERNELS[name] = njit(**options)(_keyed_by_source(function))
    dispatcher.compile = one_process_at_a_time(function, dispatcher.compile)
    return cast(_Function, dispatcher)


def inline(function: _Function) -> _Function:
    """A small part of a kernel. Python runs it as it stands, or else `kernel` of it.

    So it needs no code to convert Python's arguments, which is half the cost of compiling. It
    cannot make arrays, and in return does not count references to those that it is given, which
    in a loop over cars costs as much as the work.
    """
    _MAKE_NO_ARRAYS.add(function)
    return cast(_Function, register_jitable(_nrt=False, **_UNCACHED)(function))


def subkernel(function: _Function) -> _Function:
    """As `inline`, for a part that makes arrays."""
    return cast(_Function, register_jitable(_nrt=True, **_UNCACHED)(function))


def callable_in_kernels(method: _Function) -> _Function:
    """Let kernels call the method of this name on any named tuple whose class has it `inline`.

    The class is known when the kernel compiles, so the choice costs nothing when it runs.
    """

    @wraps(method)  # numba reads the signature
    def choose(record: Any, *arguments: Any) -> Any:
        return getattr(record.instance_class, method.__name__)

    options = _UNCACHED | {"_nrt": False}
    overload_method(types.BaseNamedTuple, method.__name__, jit_options=options, strict=False)(
        choose
    )
    return method


def compiled_for(function: _Function, *example: object) -> _Function:
    """Compile a kernel or a part now, for arguments of exactly the example's types.

    The result skips numba's check of the types, which for named tuples costs several times what
    one car's tick does. So call it only with arrays that the caller itself made.
    """
    compiled: Any = function if hasattr(function, "compile") else _kernel_of(function)
    signature = tuple(map(typeof, example))
    if may_pass_over(compiled.py_func):
        return cast(_Function, lambda *arguments: compiled.compile(signature)(*arguments))
    name = next(name for name, each in _KERNELS.items() if each is compiled)
    return cast(_Function, _entry_point(name, signature))


class _EntryPoint(partial[Any]):
    """A kernel's machine code for one signature. It pickles by name, so its owner can be saved."""

    key: tuple[str, Any]

    def __reduce__(self) -> Any:
        return _entry_point, self.key

    def __deepcopy__(self, _: Any) -> "_EntryPoint":
        return self


def _entry_point(name: str, signature: Any) -> _EntryPoint:
    entry = _EntryPoint(kernel_named(name).compile(signature))
    entry.key = name, signature
    return entry


@cache
def _kernel_of(part: Any) -> Any:
    return kernel(part, part not in _MAKE_NO_ARRAYS)


def loaded_kernels() -> list[tuple[str, Any]]:
    """The name and signature of each of the package's kernels that this process has ready."""
    own = {name: each for name, each in _KERNELS.items() if name.startswith("fsai_sim.")}
    return [(name, signature) for name, each in own.items() for signature in each.signatures]


def kernel_named(name: str) -> Any:
    """One that `loaded_kernels` named, in this process or another."""
    if name not in _KERNELS and not hasattr(found := pkgutil.resolve_name(name), "compile"):
        _kernel_of(found)
    return _KERNELS[name]


def _keyed_by_source(function: _Function) -> _Function:
    """numba names a cached kernel after the function, and sees an edit only in its own file.

    A kernel also holds the constants and functions of every file that its own imports.
    """
    function.__qualname__ += f"_{source_digest(Path(function.__code__.co_filename).resolve())}"
    return function


@cache
def source_digest(file: Path) -> str:
    """Of the file, and all those of the package that it imports."""
    found, waiting = set(), {file}
    while waiting:
        found |= waiting
        waiting = {imported for each in waiting for imported in _read_source(each)[1]} - found
    digests = sorted(_read_source(each)[0] for each in found)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:12]


@cache
def _read_source(file: Path) -> tuple[bytes, list[Path]]:
    """Its digest, and the package's files that it imports."""
    source, candidates = file.read_bytes(), []
    for module, names in _IMPORT.findall(source):
        path = PACKAGE.joinpath(*module.decode().split("."))
        candidates.append(path.with_suffix(".py"))
        if path.is_dir():
            modules = "__init__", *re.findall(r"\w+", names.decode())
            candidates += [path / f"{name}.py" for name in modules]
    return hashlib.sha256(source).digest(), [each for each in candidates if each.is_file()]
