"""A node's parameters, as settings of the run that it takes part in."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fsai_sim.nodes.launching.race import prepare_graph_race
from fsai_sim.race.config import GraphSettings, RunConfig, load_config
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, Tree, flatten, nest, to_tree
from fsai_sim.support.settings_loader import read_layer


def as_parameter(value: object) -> bool | int | float | str:
    """A parameter cannot hold null or nested lists, so those are JSON."""
    return value if isinstance(value, bool | int | float | str) else json.dumps(value)


def race_layers(given: Mapping[str, Any]) -> list[Tree]:
    """A preset comes before its keys. `speed` is `graph.speed`, as in a launch, and so on."""
    return [
        {"graph": {name: value}} if name in GraphSettings.__struct_fields__ else nest(name, value)
        for name, value in sorted(given.items())
    ]


def check_against_run(given: Mapping[str, Any], config: Settings) -> list[str]:
    """Refuse a setting that differs from the run's. Returns the names that are not settings."""
    known, is_race = set(config.__struct_fields__), isinstance(config, RunConfig)
    known |= {"config", "policy", *GraphSettings.__struct_fields__} if is_race else set()
    running = flatten(to_tree(config))
    settings = {
        name: value
        for name, value in given.items()
        if name.partition(".")[0] in known
        and not (name in running and value == as_parameter(running[name]))
    }
    if settings:
        wanted = flatten(to_tree((_race_with if is_race else _city_with)(config, settings)))
        if changed := [key for key in (*settings, *wanted) if wanted.get(key) != running.get(key)]:
            key, where = changed[0], ", or on track_generator" if is_race else ""
            raise InputError(
                f"{key} is {as_parameter(running.get(key))} in this run, and this node cannot "
                f"change it: set it as a launch argument{where}"
            )
    return [name for name in given if name.partition(".")[0] not in known]


def _race_with(config: Settings, given: Tree) -> Settings:
    own = dict(given)
    files = [read_layer(RunConfig, Path(str(own.pop("config"))))] if "config" in own else []
    wanted = load_config(None, [to_tree(config), *files, *race_layers(own)])
    if wanted != config:  # it may yet settle to the same, as a relative path does
        with suppress(InputError):
            return prepare_graph_race(wanted).config
    return wanted


def _city_with(config: Settings, given: Tree) -> Settings:
    from fsai_sim.race.city.config import load_city  # slow to import

    layers = [nest(*item) for item in sorted(given.items())]
    return load_city(None, [to_tree(config), *layers]).config
