"""How settings are put together: the defaults, then a file, then each override.

A `Settings` class declares its presets and its paths, and the same rules hold for all:
`section: NAME` is short for `section: {preset: NAME}`, a preset replaces its section, a path in
a file is relative to that file, and a mistake in a file is reported under the file's name.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fsai_sim.support.errors import prefix_errors, unknown_name
from fsai_sim.support.settings import (
    Presets,
    Settings,
    Tree,
    merge,
    preset_file,
    preset_names,
    read_tree,
    to_tree,
    validate,
)

_Model = TypeVar("_Model", bound=Settings)


def load_settings(
    model: type[_Model],
    file: Path | None = None,
    overrides: Iterable[Mapping[str, Any]] = (),
    *,
    defaults: Mapping[str, Any] | None = None,
    section: str = "",
    carry_over: Callable[[Tree, Tree], Tree] = lambda tree, layer: tree,
) -> _Model:
    """`section` goes before the keys in errors.

    `carry_over(tree, layer)` gives what is kept of the settings so far under the next layer.
    """

    def lay(tree: Tree, given: Mapping[str, Any]) -> Tree:
        layer = long_form(model, given)
        return _overlay(model, carry_over(tree, layer), layer)

    tree = long_form(model, defaults or {})
    if file is not None:
        layer = read_layer(model, file)
        with prefix_errors(file):
            tree = lay(tree, layer)
            validate(_completed(model, tree, section), model, section)
    for override in overrides:
        tree = lay(tree, override)
    return validate(_completed(model, tree, section), model, section)


def read_layer(model: type[Settings], file: Path) -> Tree:
    tree = read_tree(file, model)
    with prefix_errors(file):
        return long_form(model, tree, file.parent)


def long_form(model: type[Settings], layer: Mapping[str, Any], folder: Path | None = None) -> Tree:
    """`layer` without shorthand. Its paths start from `folder`, where that finds a file."""
    tree = model.expand_shorthand(dict(layer))
    for name, inner in _sections(model).items():
        if inner.presets and isinstance(tree.get(name), str):
            tree[name] = {"preset": tree[name]}
        if isinstance(tree.get(name), dict):
            tree[name] = long_form(inner, tree[name], folder)
        elif inner.presets and tree.get(name) is None:
            tree.pop(name, None)
    if folder is not None:
        for key in (*model.path_keys, *(["preset"] if model.presets else [])):
            tree = _relative_to(folder, tree, key.split("."))
    return tree


def _relative_to(folder: Path, value: Any, keys: list[str]) -> Any:
    if isinstance(value, list) and keys:
        return [_relative_to(folder, each, keys) for each in value]
    if isinstance(value, dict) and keys and keys[0] in value:
        return {**value, keys[0]: _relative_to(folder, value[keys[0]], keys[1:])}
    if isinstance(value, str) and not keys and os.path.isfile(folder / value):
        return str(folder.absolute() / value)
    return value


def _overlay(model: type[Settings], tree: Tree, layer: Tree) -> Tree:
    if model.presets and "preset" in layer:
        return layer
    merged = merge(tree, layer)
    for name, inner in _sections(model).items():
        if isinstance(tree.get(name), dict) and isinstance(layer.get(name), dict):
            merged[name] = _overlay(inner, tree[name], layer[name])
    return merged


def _completed(model: type[Settings], tree: Tree, section: str) -> Tree:
    """With each section laid over its preset, or over its default."""
    if model.presets:
        with prefix_errors(section or model.presets.folder):
            tree = _over_preset(model, model.presets, tree)
    tree = dict(tree)
    for field in _section_fields(model):
        if isinstance(given := tree.get(field.name, {}), dict):
            default = to_tree(field.default) if isinstance(field.default, Settings) else {}
            key = f"{section}.{field.name}".lstrip(".")
            tree[field.name] = _completed(field.type, merge(default, given), key)
    return tree


def _over_preset(model: type[Settings], presets: Presets, tree: Tree) -> Tree:
    """A user's file starts from the built-in preset that it names, or else from the default."""
    layer = dict(tree)
    name, names = str(layer.pop("preset", presets.default)), preset_names(presets.folder)
    path = preset_file(presets.folder, name) if name in names else Path(name).expanduser()
    if not path.suffix and not path.exists():
        raise unknown_name("preset", name, [*names, "or give a YAML file"])
    base = read_layer(model, path)
    if name != (whole := presets.whole or presets.default):
        with prefix_errors(path):
            if base.get("preset", presets.default) not in names:
                raise unknown_name("preset", base["preset"], names)
            base = _over_preset(model, presets, base)
            validate(_completed(model, base | {"preset": whole}, ""), model)
    return _overlay(model, base, layer)


@cache
def _section_fields(model: type[Settings]) -> list[msgspec.structs.FieldInfo]:
    fields = msgspec.structs.fields(model)
    return [each for each in fields if Settings in getattr(each.type, "__mro__", ())]


def _sections(model: type[Settings]) -> dict[str, type[Settings]]:
    return {field.name: field.type for field in _section_fields(model)} | model.tree_sections
