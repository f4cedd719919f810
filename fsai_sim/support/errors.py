"""The one exception that stands for a mistake in what the user gave."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message is one line that names the file or key, and the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.split()))


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> InputError:
    return InputError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")


@contextmanager
def prefix_errors(source: object) -> Iterator[None]:
    """Put `source`, usually a path, in front of input and file errors raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from None
