"""The one exception that stands for a mistake in what the user gave."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message is one line that names the file or key, and the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.split()))


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> InputError:
    return InputError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")


def cause_of(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full: make room, or write elsewhere; what was written is kept"
    return error.strerror or str(error)


def in_words(error: Exception) -> str:
    """For the line that ends a command."""
    if isinstance(error, UnicodeEncodeError):
        name = os.fsencode(error.object).decode(errors="replace")
        shown = next((line.strip() for line in name.splitlines() if "\ufffd" in line), "")
        return f"{shown[-200:]}: the name is not UTF-8; rename the file or its folder"
    if isinstance(error, OSError):
        return f"{error.filename}: {cause_of(error)}" if error.filename else cause_of(error)
    return str(error)


@contextmanager
def writing_to(path: object) -> Iterator[None]:
    """An error from an open file does not say which."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


@contextmanager
def prefix_errors(source: object) -> Iterator[None]:
    """Put `source`, usually a path, in front of input and file errors raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source}: {cause_of(error)}") from None
