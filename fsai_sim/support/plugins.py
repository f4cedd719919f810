"""Classes that are found by name: the package's own, other packages', and `module:Class`."""

import pkgutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NamedTuple

from fsai_sim.support.errors import InputError, unknown_name

# What a user's code can end with. `sys.exit` must not pass for a finished race.
USER_FAULTS = Exception, SystemExit


class Registry(NamedTuple):
    kind: str
    group: str  # of entry points
    # Also entry points, in setup.py. Listed so that a bare checkout finds them, and quickly.
    built_in: Mapping[str, str]

    def names(self) -> dict[str, str]:
        """Each name, and its `module:Class`."""
        return {p.name: p.value for p in entry_points(group=self.group)} | dict(self.built_in)

    def target(self, name: str) -> str:
        """Imports nothing."""
        target = name if ":" in name else self.built_in.get(name) or self.names().get(name)
        if target is None:
            raise unknown_name(self.kind, name, [*sorted(self.names()), "or give module:Class"])
        return target

    def find(self, name: str) -> type[Any]:
        found = import_named(self.kind, name) if ":" in name else self._registered(name)
        if not (isinstance(found, type) and hasattr(found, "reset") and hasattr(found, "step")):
            raise InputError(f"{self.kind} {name}: not a class with reset() and step()")
        return found

    def _registered(self, name: str) -> Any:
        target = self.target(name)
        with as_bad_input(f"{self.kind} {name}"):
            return pkgutil.resolve_name(target)


def import_named(kind: str, name: str) -> Any:
    """What `module:attribute` names. The module may be in the working folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    with as_bad_input(f"{kind} {name}"):
        return pkgutil.resolve_name(name)


@contextmanager
def as_bad_input(source: str) -> Iterator[None]:
    """Around a user's code that runs before the race."""
    try:
        yield
    except InputError:
        raise
    except USER_FAULTS as error:
        raise InputError(f"{source}: {describe(error)}") from None


def describe(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split()).rstrip(":")


def is_bundled(plugin: type[Any]) -> bool:
    return plugin.__module__.startswith("fsai_sim.")
