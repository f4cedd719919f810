"""The user's modules, files and environment variables that a race reads, beyond its configuration.

They are noted as the race runs, so it does not matter how or when the user's code asks for them.
"""

import hashlib
import inspect
import marshal
import os
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Sequence
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader, all_suffixes
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from fsai_sim.support.resources import PACKAGE

Inputs = dict[str, str]  # a digest for each FILE, FOLDER/ and $VARIABLE; empty if it is absent
# Nobody's own code, so a worker may import them for all its races.
LIBRARIES = frozenset(
    {"fsai_sim", "numpy", "scipy", "numba", "llvmlite", "onnxruntime", "torch"}
    | {"sklearn", "pandas", "matplotlib"}
)
PACKED_FILES = ".fsai_files"  # a worker's copies of the files that a configuration names
_SITES = *site.getsitepackages(), site.getusersitepackages()
_SYSTEM = "/proc/", "/sys/", "/dev/", f"{PACKAGE}/"
_STANDARD_LIBRARY = f"{sysconfig.get_path('stdlib')}/"
_CACHES = ".pyc", ".nbi", ".nbc", ".lock"


class Read(NamedTuple):
    path: str


class Written(NamedTuple):
    path: str


class Source(NamedTuple):
    path: str
    digest: str
    code: bytes  # marshalled


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def source_of_simulator() -> str:
    """A digest of this package's code and presets."""
    files = (each for each in PACKAGE.rglob("*") if each.suffix in (".py", ".yaml", ".onnx"))
    return digest_of(b"".join(map(Path.read_bytes, sorted(files))))


@cache
def simulator_digest() -> str:
    """Of this package, and the versions of the libraries that it computes with."""
    versions = [metadata.version(name) for name in ("numpy", "scipy", "numba")]
    return digest_of(repr([source_of_simulator(), *versions]).encode())


def current_digest(name: str) -> str:
    """Of one of `Inputs`, as it is now."""
    if name.startswith("$"):
        return digest_of(os.fsencode(os.environ[name[1:]])) if name[1:] in os.environ else ""
    try:
        if name.endswith("/"):
            return digest_of(repr(sorted({*os.listdir(name)} - {"__pycache__"})).encode())
        status = os.stat(path := _find(name))
        return _file_digest(path, status.st_ctime_ns, status.st_size)
    except OSError:
        return ""


def _roots() -> list[str]:
    return [os.getcwd(), *map(os.path.abspath, sys.path)]


def _find(name: str) -> str:
    """Where Python would look for a module."""
    paths = [os.path.join(root, name) for root in _roots()]
    return next(filter(os.path.isfile, paths), paths[0])


@cache
def _name_of(path: str) -> str:
    """The shortest that finds it, as a cluster's workers have folders of their own."""
    if path.startswith("$") or path.endswith("/"):
        return path.replace(f"{os.getcwd()}/", "./", 1)
    names = (path.removeprefix(f"{root}/") for root in _roots())
    return min((name for name in names if _find(name) == path), key=len, default=path)


@cache
def _file_digest(path: str, *_version: int) -> str:
    return digest_of(Path(path).read_bytes()) if os.path.isfile(path) else ""


class InputWatcher:
    """In a race's own process, it reports each input once.

    `sources` has modules as earlier races imported them, so an edit does not change a sweep midway.
    """

    def __init__(self, report: Callable[[Any], None], sources: dict[str, Source]) -> None:
        self._report, self._sources = report, sources
        self._process = os.getpid()
        self._reported: set[tuple[type, str]] = set()

    def start(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.addaudithook(self._audit)
        note = self._note

        class WatchedEnvironment(type(os.environ)):  # type: ignore[misc]
            def __getitem__(self, name: str) -> Any:
                if _user_is_asking():
                    note(Read(f"${name}"))
                return super().__getitem__(name)

        os.environ.__class__ = WatchedEnvironment  # reading it raises no audit event

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] in LIBRARIES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            if self._note_file(Read, spec.origin) and type(spec.loader) is SourceFileLoader:
                spec.loader = _KeptSourceLoader(name, spec.origin, self)
        elif name.partition(".")[0] not in sys.stdlib_module_names:  # it may be there next time
            for ending in (*all_suffixes(), "/__init__.py"):
                self._note(Read(name.replace(".", "/") + ending))
        return spec

    def code_of(self, path: str, load: Callable[[], CodeType | None]) -> CodeType | None:
        path = os.path.abspath(path)
        if path in self._sources:
            kept: CodeType = marshal.loads(self._sources[path].code)
            return kept
        digest, code = current_digest(path), load()
        self._note(Source(path, digest, marshal.dumps(code)))
        return code

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note_file(Written if arguments[2] & os.O_ACCMODE else Read, arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            if not isinstance(folder := arguments[0] or ".", int) and _user_is_asking():
                self._note(Read(f"{os.path.abspath(os.fsdecode(folder))}/"))
        elif event == "os.rename":
            self._note_file(Written, arguments[1])
        elif event in ("ctypes.dlopen", "subprocess.Popen"):
            self._note_file(Read, arguments[0])
        elif event == "exec" and (file := getattr(arguments[0], "co_filename", "")).endswith(".py"):
            self._note_file(Read, file)  # a module that another finder loads from its cache

    def _note_file(self, kind: type[Read | Written], path: object) -> bool:
        """False for a file that is not the user's."""
        if not isinstance(path, str | bytes | os.PathLike):
            return False
        full = os.path.abspath(os.fsdecode(path))
        if is_users := _is_users(full):
            self._note(kind(full))
        return is_users

    def _note(self, note: Read | Written | Source) -> None:
        if (type(note), note.path) not in self._reported and os.getpid() == self._process:
            self._reported.add((type(note), note.path))
            self._report(note)


class _KeptSourceLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, watcher: InputWatcher) -> None:
        super().__init__(name, path)
        self._watcher = watcher

    def get_code(self, fullname: str) -> CodeType | None:
        load = super().get_code
        return self._watcher.code_of(self.path, lambda: load(fullname))


def _user_is_asking() -> bool:
    """Through the standard library at most: an import, or a library's own look-up, is no input."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        file = frame.f_code.co_filename
        if "importlib" in file or file.startswith(_SITES):
            return False
        if file != __file__ and not file.startswith((_STANDARD_LIBRARY, "<")):
            return _is_users(file)
    return False


def _is_users(path: str) -> bool:
    if path.startswith(_SYSTEM) or path.endswith(_CACHES) or not path.isprintable():
        return False
    if f"/{PACKED_FILES}/" in path or "/__pycache__/" in path:
        return False
    for folder in _SITES:
        if path.startswith(f"{folder}/"):
            top = path[len(folder) + 1 :].partition("/")[0]
            return top not in LIBRARIES and not top.endswith((".dist-info", ".egg-info", ".libs"))
    return not path.startswith(_STANDARD_LIBRARY)


class InputLedger:
    """In the worker, it turns what each race reported into that race's `Inputs`."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}

    def inputs(self, notes: list[Any]) -> Inputs:
        self.sources |= {each.path: each for each in notes if isinstance(each, Source)}
        read, written = ({n.path for n in notes if isinstance(n, kind)} for kind in (Read, Written))
        return {_name_of(path): self._digest(path) for path in sorted(read - written)}

    def _digest(self, path: str) -> str:
        return self.sources[path].digest if path in self.sources else current_digest(path)
