"""What a search may change: each setting's range or choices, and its starting value."""

import copy
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from fsai_sim.experiments.sweep.rows import label_of
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.settings import Tree, flatten

MAX_PARAMETERS = 200
_NUMBER = r"[-+]?(?:\d{1,15}(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,2})?"
_RANGE = re.compile(
    rf"(log\s+)?({_NUMBER})\s*\.\.(?!\.)\s*({_NUMBER})(?:\s+step\s+({_NUMBER}))?", re.IGNORECASE
)
_EXPECTED = "expected a range such as 0.2..1.5, log 0.01..10 or 0..1 step 0.1, or a list of choices"
_RESOLUTION = 1e-3  # of a range: finer values only make the winner harder to read
Point = dict[str, float]  # by each parameter's name: a number, or the index of a choice


@dataclass(frozen=True)
class Parameter:
    name: str  # dotted keys with commas between; one with a minus gets the opposite value
    distribution: BaseDistribution
    choices: list[Any]  # empty for a range
    start: Any  # None, if only the team's code knows it

    @property
    def keys(self) -> list[str]:
        return [key for key, _ in _signed_keys(self.name)]

    @property
    def span(self) -> FloatDistribution | IntDistribution | None:
        own = self.distribution
        return own if isinstance(own, FloatDistribution | IntDistribution) else None

    @property
    def samples(self) -> list[float]:
        """Every choice, or a range's ends and its middle."""
        if self.span is None:
            return list(range(len(self.choices)))
        return [self.at(share) for share in (0, 0.5, 1)]

    @property
    def start_position(self) -> float | None:
        """None, unless the search could have drawn the starting value."""
        if self.span is None:
            return self.choices.index(self.start) if self.start in self.choices else None
        if type(self.start) not in (int, float):
            return None
        on_step = self.span.step is None or math.isclose(self.nearest(self.start), self.start)
        return self.start if on_step and self.span.low <= self.start <= self.span.high else None

    def describe(self) -> str:
        if (span := self.span) is None:
            return f"one of {', '.join(map(label_of, self.choices))}"
        kind = "whole numbers" if isinstance(span, IntDistribution) else "numbers"
        spacing = (
            ", on a log scale"
            if span.log
            else f", in steps of {span.step:.15g}"
            if span.step
            else ""
        )
        return f"{kind} from {span.low:.15g} to {span.high:.15g}{spacing}"

    def value(self, position: float) -> Any:
        if self.span is None:
            return self.choices[int(position)]
        return int(position) if isinstance(self.span, IntDistribution) else float(position)

    def share(self, position: float) -> float:
        """From 0 to 1 along a range."""
        assert self.span is not None
        scale = math.log if self.span.log else float
        low, high = scale(self.span.low), scale(self.span.high)
        return (scale(position) - low) / (high - low)

    def at(self, share: float) -> float:
        assert self.span is not None
        low, high = self.span.low, self.span.high
        return self.nearest(
            low * (high / low) ** share if self.span.log else low + share * (high - low)
        )

    def nearest(self, position: float) -> float:
        if (span := self.span) is None:
            return position
        if span.step:
            position = round(span.low + span.step * round((position - span.low) / span.step), 12)
        else:
            size = position if span.log else span.high - span.low
            position = round(position, -math.floor(math.log10(size * _RESOLUTION)))
        return min(max(position, span.low), span.high)


def read_parameters(search: Tree, start: Tree) -> list[Parameter]:
    """`start` is the whole of the starting settings."""
    given = flatten(search)
    if not 0 < len(given) <= MAX_PARAMETERS:
        raise InputError(f"expected from 1 to {MAX_PARAMETERS} lines of `setting: range`")
    parameters = []
    for name, values in given.items():
        with prefix_errors(name):
            parameters.append(_parameter(name, values, start))
    keys = [key for each in parameters for key in each.keys]
    for index, key in enumerate(keys):
        if any(overlap(key, other) for other in keys[:index]):
            raise InputError(f"{key} is given twice")
    return parameters


def ascending(given: object) -> object:
    """A range with its lower number first. Anything else stays as it is."""
    found = _RANGE.fullmatch(text := " ".join(str(given).split()))
    if not found or float(found[2]) <= float(found[3]):
        return given
    return f"{found[1] or ''}{found[3]}..{found[2]}{text[found.end(3) :]}"


def overlap(key: str, other: str) -> bool:
    return f"{key}.".startswith(f"{other}.") or f"{other}.".startswith(f"{key}.")


def settings_at(point: Point, parameters: list[Parameter], start: Tree) -> Tree:
    """By dotted key. A list is given whole, with its other items as they start."""
    settings: Tree = {}
    for parameter in parameters:
        if parameter.name not in point:
            continue
        for key, negated in _signed_keys(parameter.name):
            value = parameter.value(point[parameter.name])
            value = 0 - value if negated else value
            outer, whole, inner = _split_at_list(key, start)
            if inner:
                holder: Any = settings.setdefault(outer, copy.deepcopy(whole))
                for step in inner[:-1]:
                    holder = holder[step]
                holder[inner[-1]] = value
            else:
                settings[key] = value
    return settings


def _parameter(name: str, given: object, start: Tree) -> Parameter:
    starts = []
    for key, negated in _signed_keys(name):
        _, value, inner = _split_at_list(key, start)
        for step in inner:
            value = value[step]
        if negated and (isinstance(given, list) or not isinstance(value, int | float | None)):
            raise InputError("a minus needs a range of numbers")
        starts.append(0 - value if negated and value else value)
    if isinstance(given, list):
        if any(isinstance(each, str) and _RANGE.fullmatch(each) for each in given):
            raise InputError("a range goes without brackets")
        if len({label_of(each) for each in given}) < max(len(given), 2):
            raise InputError("expected two or more choices, each given once")
        return Parameter(name, CategoricalDistribution(range(len(given))), given, starts[0])
    return Parameter(name, _span(given, starts[0]), [], starts[0])


def _span(given: object, start: object) -> BaseDistribution:
    if not (found := _RANGE.fullmatch(" ".join(str(given).split()))):
        raise InputError(f"{_EXPECTED}, not {given!r}")
    log, low, high = bool(found[1]), float(found[2]), float(found[3])
    step = float(found[4]) if found[4] else None
    if low >= high:
        raise InputError("a range goes from the lower number to the higher")
    if log and (low <= 0 or step is not None):
        raise InputError("a log range lies above 0, and has no step")
    if step is not None and not (step > 0 and _is_whole((high - low) / step)):
        raise InputError("the step must divide the range")
    written_whole = all(each.lstrip("+-").isdecimal() for each in found.groups()[1:] if each)
    if written_whole and (step or type(start) is int):
        return IntDistribution(int(low), int(high), log, int(step or 1))
    return FloatDistribution(low, high, log, step)


def _is_whole(count: float) -> bool:
    return math.isclose(count, round(count))


def _signed_keys(name: str) -> Iterator[tuple[str, bool]]:
    for key in map(str.strip, name.split(",")):
        yield ".".join(map(str.strip, key.removeprefix("-").split("."))), key.startswith("-")


def _split_at_list(key: str, start: Tree) -> tuple[str, Any, list[Any]]:
    """The key as far as its first list, the starting value there, and the steps within it."""
    parts = key.split(".")
    outer: Any = start
    depth = 0
    while depth < len(parts) and not isinstance(outer, list):
        outer = outer.get(parts[depth]) if isinstance(outer, dict) else None
        depth += 1
    inner: list[Any] = []
    value = outer
    for part in parts[depth:]:
        if isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            inner.append(int(part))
        elif isinstance(value, dict) and part in value:
            inner.append(part)
        else:
            raise InputError(f"the starting value has no item {part}; the first of a list is 0")
        value = value[inner[-1]]
    return ".".join(parts[:depth]), outer, inner
