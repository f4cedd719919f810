"""Reading users' text, JSON and YAML files, and writing files whole."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from mmap import mmap
from pathlib import Path
from typing import Any

import yaml

from fsai_sim.support.errors import InputError, prefix_errors

MAX_FILE_BYTES = 10_000_000
_CELL_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")
_MAX_YAML_DEPTH = 20
_MAX_YAML_MAPPINGS = 25_000
_MAX_YAML_EVENTS = 300_000


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError("larger than the limit of 10 MB")
    refuse_lfs_pointer(data)
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("not UTF-8 text; save it as UTF-8")
    return text


def refuse_lfs_pointer(opening: bytes) -> None:
    if opening.startswith(b"version https://git-lfs"):
        raise InputError("a Git LFS pointer, not the file itself: run `git lfs pull`")


def is_comment(text: str) -> bool:
    """A spreadsheet's errors begin as a comment does, but stand where a value should."""
    return text.startswith("#") and not _CELL_ERROR.match(text)


def printable(name: object) -> str:
    """A file's name need not be UTF-8, but a page, a message and a table must."""
    return os.fsencode(str(name)).decode(errors="replace")


def write_whole(path: Path, content: str | bytes | mmap) -> None:
    """Readers see the old file or the new one, never a part. Links and devices stay as they are."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        if path.is_char_device() or path.is_fifo():
            path.write_bytes(data)
        else:
            partial.write_bytes(data)
            partial.replace(target)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def set_aside(*outputs: Path | None) -> Iterator[None]:
    """Around long work: after a kill, an earlier file must not pass for its result.

    Meanwhile that file is NAME.previous. It gets its name back when the work ends or fails.
    """
    aside = {
        each: each.with_name(f"{each.name}.previous") for each in outputs if each and each.is_file()
    }
    for output, previous in aside.items():
        with prefix_errors(output):
            output.replace(previous)
    try:
        yield
    finally:
        for output, previous in aside.items():
            previous.replace(output)


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise InputError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _whole_number(text: str) -> int | str:
    """Decimal only: YAML 1.1 would read 010 as 8, and 1:30 as 90."""
    return int(text) if text.lstrip("+-").isdecimal() else text


_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: _whole_number(node.value))


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError("not valid JSON: nested too deep, or a number is too long") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise InputError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]} is given twice")
    return mapping


def parse_yaml(text: str) -> Any:
    try:
        _refuse_oversized(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"line {line}: not valid YAML: {error.problem}") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"not valid YAML: {error}") from None


def _refuse_oversized(text: str) -> None:
    """Stop early on what would take the loader long, or overflow its stack."""
    depth = mappings = 0
    for count, event in enumerate(yaml.parse(text, _Loader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        mappings += isinstance(event, yaml.MappingStartEvent)
        if depth > _MAX_YAML_DEPTH:
            raise InputError(f"nested more than {_MAX_YAML_DEPTH} levels deep")
        if count > _MAX_YAML_EVENTS or mappings > _MAX_YAML_MAPPINGS:
            raise InputError("more entries than the limit of 20,000")
