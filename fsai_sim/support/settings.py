"""Validated settings, and the plain trees of keys that files and overrides give."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import msgspec
import yaml

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import parse_yaml, read_text
from fsai_sim.support.resources import SHARE

Tree = dict[str, Any]
_Model = TypeVar("_Model")


class Presets(NamedTuple):
    folder: str  # under config/
    default: str
    whole: str = ""  # the one that gives every key, where the default starts from another


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every section of the configuration. Its class variables guide the loader."""

    file_format: ClassVar[int] = 1  # the newest; a file that names none is read as this
    presets: ClassVar[Presets | None] = None
    path_keys: ClassVar[tuple[str, ...]] = ()  # dotted; they reach into lists too
    # Sections that stay plain trees, each layered as the class that is given for it.
    tree_sections: ClassVar[dict[str, type["Settings"]]] = {}

    @staticmethod
    def expand_shorthand(layer: Tree) -> Tree:
        return layer

    @staticmethod
    def migrate(tree: Tree, file_format: int) -> Tree:
        """A file of that format, as the next format says the same."""
        return tree


def within(low: float, high: float) -> msgspec.Meta:
    return msgspec.Meta(ge=low, le=high)


def validate(data: object, model: type[_Model], section: str = "") -> _Model:
    """Convert plain data to `model`, or name the key that is wrong."""
    try:
        return msgspec.convert(data, model, strict=False)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at `")
        key = (section + where.rpartition("$")[2].rstrip("`")).lstrip(".")
        cause = re.sub("^Object contains unknown field", "unknown key", cause)
        cause = re.sub("^Object missing required field", "missing key", cause)
        raise InputError(f"{key}: {cause}" if key else cause) from None


def to_tree(settings: Settings) -> Tree:
    return dict(msgspec.json.decode(msgspec.json.encode(settings)))


def to_stored(settings: Settings) -> Tree:
    return {"format": settings.file_format, **to_tree(settings)}


def from_stored(stored: Mapping[str, Any], model: type[Settings]) -> Tree:
    """In the model's newest format, less the `format` key."""
    tree, readable = dict(stored), [str(number + 1) for number in range(model.file_format)]
    given = tree.pop("format", model.file_format)
    if str(given) not in readable:
        known = " or ".join(readable)
        raise InputError(f"format {given!r} is not one that this release reads ({known})")
    for file_format in range(int(given), model.file_format):
        tree = model.migrate(tree, file_format)
    return tree


def settings_text(settings: Settings) -> str:
    """YAML that reads back to equal settings."""
    return yaml.safe_dump(to_stored(settings), sort_keys=False, default_flow_style=None)


def read_tree(path: Path, model: type[Settings] = Settings) -> Tree:
    """A YAML file of settings, as `from_stored` gives it."""
    with prefix_errors(path):
        tree = parse_yaml(read_text(path))
        if tree is None:
            raise InputError("is empty; expected lines of `key: value`")
        if not isinstance(tree, dict):
            raise InputError("expected lines of `key: value`")
        return from_stored(tree, model)


def merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> Tree:
    merged = dict(base)
    for key, value in overrides.items():
        both_sections = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if both_sections else value
    return merged


def without(tree: Mapping[str, Any], *dotted_keys: str) -> Tree:
    kept = dict(tree)
    for first, dot, rest in (key.partition(".") for key in dotted_keys):
        if not dot:
            kept.pop(first, None)
        elif isinstance(kept.get(first), dict):
            kept[first] = without(kept[first], rest)
    return kept


def nest(dotted_key: str, value: object) -> Tree:
    first, dot, rest = dotted_key.partition(".")
    return {first.strip(): nest(rest, value) if dot else value}


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Tree:
    flat: Tree = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def parse_assignments(assignments: Iterable[str]) -> list[Tree]:
    """One tree for each `section.key=value`; the value is YAML."""
    trees = []
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"expected section.key=value, not {assignment!r}")
        with prefix_errors(key):
            trees.append(nest(key, parse_yaml(text)))
    return trees


def preset_names(folder: str) -> list[str]:
    return sorted(path.stem for path in (SHARE / "config" / folder).glob("*.yaml"))


def preset_file(folder: str, name: str) -> Path:
    return SHARE / "config" / folder / f"{name}.yaml"
