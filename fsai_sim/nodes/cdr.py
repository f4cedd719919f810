"""Light copies of message classes, and their serialisation as little-endian CDR.

rclpy takes some 100 us to build and serialise an Odometry, which is half the time of a whole
control step. A light message has the same fields and defaults, and takes a tenth of that.
"""

import struct
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from rclpy.serialization import deserialize_message, serialize_message

_Writer = Callable[[Any, bytearray], None]
_ENCAPSULATION = b"\x00\x01\x00\x00"  # alignment counts from its end
_LENGTH = struct.Struct("<I")
_CODES = {"boolean": "?", "float": "f", "double": "d", "int32": "i"}
_CODES |= {"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"}


class Light(msgspec.Struct, gc=False):
    """Nothing checks a field before it is serialised, and a listener must not change one."""


@cache
def light(kind: Any) -> Any:
    example = kind()
    fields = [(name, Any, _default(getattr(example, name))) for name in _field_types(example)]
    own = {"rclpy_class": kind, "writers": tuple(_writers(example))}
    return msgspec.defstruct(kind.__name__, fields, bases=(Light,), namespace=own)


def serialise(message: Any) -> bytes:
    """A light message, or one of rclpy's."""
    if not isinstance(message, Light):
        return serialize_message(message)
    out = bytearray(_ENCAPSULATION)
    _write_message(message, out)
    return bytes(out)


def to_rclpy(message: Any) -> Any:
    return deserialize_message(serialise(message), message.rclpy_class)


def _field_types(value: Any) -> dict[str, str]:
    """Empty for what is not a message."""
    return getattr(value, "get_fields_and_field_types", dict)()


def _default(value: Any) -> Any:
    if _field_types(value):
        return msgspec.field(default_factory=light(type(value)))
    if isinstance(value, int | float | str):
        return value
    return msgspec.field(default_factory=getattr(value, "__copy__", list))


def _leaves(message: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """The dotted path and type of each field, with nested messages spread out."""
    for name, kind in _field_types(message).items():
        if _field_types(inner := getattr(message, name)):
            yield from _leaves(inner, f"{prefix}{name}.")
        else:
            yield prefix + name, kind


def _writers(example: Any) -> Iterator[tuple[Callable[[Any], Any], _Writer]]:
    """Each reads some fields, and writes them. Numbers in a row are packed in one call."""
    for are_numbers, leaves in groupby(_leaves(example), lambda leaf: leaf[1] in _CODES):
        paths, kinds = zip(*leaves, strict=True)
        if are_numbers:
            yield attrgetter(*paths), _numbers_writer([_CODES[kind] for kind in kinds])
        else:
            yield from zip(map(attrgetter, paths), map(_writer_of, kinds), strict=True)


def _numbers_writer(codes: list[str]) -> _Writer:
    def packer(start: int) -> Callable[..., bytes]:
        layout = "<"
        for code in codes:
            offset = start - len(_ENCAPSULATION) + struct.calcsize(layout)
            layout += "x" * (-offset % struct.calcsize(code)) + code
        return struct.Struct(layout).pack

    by_start = [packer(start) for start in range(8)]
    if len(codes) == 1:  # attrgetter gives no tuple
        return lambda value, out: out.extend(by_start[len(out) % 8](value))
    return lambda values, out: out.extend(by_start[len(out) % 8](*values))


def _writer_of(kind: str) -> _Writer:
    if kind == "string":
        return _write_string
    if kind.endswith("]"):
        return partial(_write_array, np.dtype("<" + _CODES[kind.partition("[")[0]]))
    item = kind.removeprefix("sequence<").removesuffix(">")
    if item in _CODES:
        return partial(_write_numbers, np.dtype("<" + _CODES[item]))
    return partial(_write_items, _write_string if item == "string" else _write_message)


def _write_message(message: Any, out: bytearray) -> None:
    for read, write in message.writers:
        write(read(message), out)


def _write_string(text: str, out: bytearray) -> None:
    out += _encoded(text, len(out) % 4)


@lru_cache(256)
def _encoded(text: str, start: int) -> bytes:
    data = text.encode() + b"\0"
    return bytes(-start % 4) + _LENGTH.pack(len(data)) + data


def _write_array(dtype: "np.dtype[Any]", values: Any, out: bytearray) -> None:
    out += bytes((len(_ENCAPSULATION) - len(out)) % dtype.itemsize)
    out += np.asarray(values, dtype).tobytes()


def _write_numbers(dtype: "np.dtype[Any]", values: Any, out: bytearray) -> None:
    out += bytes(-len(out) % 4) + _LENGTH.pack(len(values))
    if len(values):  # an empty sequence has no padding
        _write_array(dtype, values, out)


def _write_items(write: _Writer, items: Any, out: bytearray) -> None:
    out += bytes(-len(out) % 4) + _LENGTH.pack(len(items))
    for item in items:
        write(item, out)
