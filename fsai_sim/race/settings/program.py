"""A team's `program`: its words, and the tuning that goes into them."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.settings import Tree

_PLACEHOLDER = re.compile(r"\{tuning\.([^{}]*)\}")
_SHELL_OPERATORS = frozenset({"&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1"})
_SHELL_COMMAND = re.compile(r"source|cd|export|\.|\w+=.*")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_NEEDS_SHELL = "needs a shell, and there is none: put it in a script"


def tuning_keys(program: str | None) -> list[str]:
    return _PLACEHOLDER.findall(program or "")


def split_words(program: str) -> list[str]:
    with prefix_errors("program"):
        try:
            words = shlex.split(program)
        except ValueError as error:
            raise InputError(str(error).lower()) from None
        if not words:
            raise InputError("has no command")
        for word in _QUOTED.sub("_", program).split():
            if word in _SHELL_OPERATORS:
                raise InputError(f"{word} {_NEEDS_SHELL}")
    return words


def program_words(program: str, tuning: Tree) -> list[str]:
    """Values go in after the split, so none can add a word."""

    def value_of(placeholder: re.Match[str]) -> str:
        value: object = tuning
        for name in placeholder[1].split("."):
            if not (isinstance(value, dict) and name in value):
                raise InputError(f"program: {placeholder[0]} has no value: set that key")
            value = value[name]
        return value if isinstance(value, str) else json.dumps(value, default=str)

    words = [_PLACEHOLDER.sub(value_of, _from_home(word)) for word in split_words(program)]
    if any("\0" in word for word in words):
        raise InputError("program: a word holds a NUL character")
    return words


def runnable_words(program: str, tuning: Tree) -> list[str]:
    words = program_words(program, tuning)
    if not shutil.which(words[0]):
        if _SHELL_COMMAND.fullmatch(words[0]):
            raise InputError(f"program: {words[0]} {_NEEDS_SHELL}")
        cause = "is not executable" if os.path.isfile(words[0]) else "was not found"
        raise InputError(f"program: the command {words[0]} {cause}")
    return words


def with_paths_from(folder: Path, program: str) -> str:
    """As any path in a file, a word starts from that file's folder, where that finds a file."""
    given = split_words(program)
    words = [
        str(folder.absolute() / word)
        if (index or "/" in word) and os.path.isfile(folder / word)
        else word
        for index, word in enumerate(given)
    ]
    return program if words == given else shlex.join(words)


def _from_home(word: str) -> str:
    return os.path.expanduser(word) if word.startswith("~/") else word
