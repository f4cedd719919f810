"""A fault is an event with ranges in place of numbers, each from its mild end to its harsh one."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fsai_sim.experiments.tune.parameters import Parameter, ascending, read_parameters
from fsai_sim.support.errors import InputError, prefix_errors, unknown_name
from fsai_sim.support.settings import Tree, merge

ANYWHERE = "anywhere"  # as an `along_m`: the search chooses the place
_Keys = tuple[str, ...]


class Size(NamedTuple):
    """One range, or list of choices, in a fault."""

    keys: _Keys
    parameter: Parameter
    is_descending: bool

    @property
    def label(self) -> str:
        return ".".join(self.keys).removeprefix("set.")

    def value(self, share: float) -> Any:
        """From 0, the mildest, to 1."""
        if choices := self.parameter.choices:
            return choices[min(int(share * len(choices)), len(choices) - 1)]
        return self.parameter.value(self.parameter.at(1 - share if self.is_descending else share))


class Fault:
    def __init__(self, name: str, template: Tree) -> None:
        self.name, self.template = name, template
        leaves = dict(_leaves(template))
        self.places = [keys for keys, value in leaves.items() if value == ANYWHERE]
        self.sizes = [
            _size(keys, value)
            for keys, value in leaves.items()
            if isinstance(value, list) or (isinstance(value, str) and ".." in value)
        ]

    def event(self, shares: Sequence[float], lap: int, along_m: float) -> Tree:
        event = copy.deepcopy(self.template)
        for size, share in zip(self.sizes, shares, strict=False):
            _put(event, size.keys, size.value(share))
        for keys in self.places:
            _put(event, keys, along_m)
            if keys[0] == "at" and lap > 1:
                event["at"].setdefault("lap", lap)
        return event


def read_faults(given: Tree, bundled: Tree) -> list[Fault]:
    """One with the name of a bundled fault need give only what differs."""
    faults = []
    for name, template in given.items():
        if template is None and name not in bundled:
            raise unknown_name("fault", name, [*bundled, "or give an event"])
        with prefix_errors(name):
            if not isinstance(template, dict | None):
                raise InputError("expected an event, such as {for_s: 0.1..1, drop: cones}")
            faults.append(Fault(name, merge(bundled.get(name, {}), template or {})))
    return faults


def _size(keys: _Keys, given: object) -> Size:
    (parameter,) = read_parameters({keys[-1]: ascending(given)}, {})
    return Size(keys, parameter, ascending(given) != given)


def _leaves(tree: Tree, above: _Keys = ()) -> Iterator[tuple[_Keys, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _put(tree: Tree, keys: _Keys, value: object) -> None:
    for key in keys[:-1]:
        tree = tree[key]
    tree[keys[-1]] = value
