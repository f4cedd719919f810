"""The command that repeats one race of a sweep."""

import json
import math
from contextlib import suppress
from functools import partial

import yaml

from fsai_sim.stack.registry import STAGES
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import parse_yaml
from fsai_sim.support.settings import Tree, flatten
from fsai_sim.support.terminal_text import command_text

# Each `--set` is a layer, and naming one of these drops settings of the layers before it.
_FIRST = "interface", "controller", "policy", *STAGES, "map", "mission"


def race_command(settings: Tree, track: str, seed: int) -> str:
    words = ["race", f"--track={track}", f"--seed={seed}"]
    for key in dict.fromkeys([*(key for key in _FIRST if key in settings), *settings]):
        value = settings[key]
        while isinstance(value, dict) and len(value) == 1 and _is_name(inner := next(iter(value))):
            key, value = f"{key}.{inner}", value[inner]
        words += ["--set", f"{key}={_value_text(value)}"]
    return command_text(words)


def launch_command(settings: Tree, track: str, seed: int) -> str:
    """For a race of a `program`. A launch takes a name or a command as it is written."""
    flat = flatten(settings)
    words = ["launch", f"track:={track}", f"seed:={seed}"]
    for key in sorted(flat, key=lambda each: not each.endswith(".preset")):
        is_text = "." not in key and isinstance(flat[key], str)
        if "." in key or flat[key] is not None:
            words.append(f"{key}:={flat[key] if is_text else _value_text(flat[key])}")
    return command_text(words)


def _is_name(key: object) -> bool:
    return isinstance(key, str) and key.isidentifier()


def _value_text(value: object) -> str:
    """The plainest line that reads back as the value."""
    dump = partial(yaml.safe_dump, value, default_flow_style=True, width=math.inf, sort_keys=False)
    plain = str(dump()).strip() if isinstance(value, dict | list) else str(value)
    for text in plain, json.dumps(value, default=str):
        with suppress(InputError):
            if text.isprintable() and repr(parse_yaml(text)) == repr(value):
                return text
    return str(dump(default_style='"'))[:-1]
