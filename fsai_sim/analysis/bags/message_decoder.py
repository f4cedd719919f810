"""The messages of one of a bag's streams, from their bytes."""

import dataclasses
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_typestore
from rosbags.typesys.store import Typestore

from fsai_sim.analysis.bags.message_definitions import learn_type
from fsai_sim.analysis.bags.records import Stream
from fsai_sim.support.errors import InputError

_UNREADABLE = SerdeError, ValueError, struct.error, AssertionError, IndexError
_BIG_ENDIAN, _LITTLE_ENDIAN, _HEADER_BYTES = b"\0\0", b"\0\1", 4
_PADDING_BYTES, _ALIGNMENT_BYTES = 3, 8


class Decoder:
    def __init__(self, stream: Stream, types: Typestore) -> None:
        """`types` are those of the bag's other streams, which are slow to compile again."""
        self._kind, self._types = stream.type, types
        self._is_ros1 = stream.encoding == "ros1"
        if not stream.type:
            raise InputError("its channel has no schema")
        if stream.encoding not in ("cdr", "ros1", ""):
            raise InputError(f"its messages are in {stream.encoding}, and not ROS 2's cdr")
        try:
            defined = stream.type, stream.definition, stream.definition_encoding
            try:
                learn_type(types, *defined)
            except TypesysError:  # another stream may define a name differently
                self._types = get_typestore(Stores.EMPTY)
                learn_type(self._types, *defined)
            self._definition = self._types.get_msgdef(stream.type)
        except KeyError:
            raise InputError(
                f"the bag does not define {stream.type}; source the workspace that has it"
            ) from None
        except (TypesysError, SyntaxError, *_UNREADABLE):
            raise InputError(f"its definition of {stream.type} cannot be read") from None

    def decode(self, data: bytes) -> Any:
        """None, if the bytes are not of this type.

        Fast DDS makes room to align each empty array, and leaves that room unused at the end.
        rosbags' `deserialize_cdr` refuses such a message. More than that is another type's.
        """
        if self._is_ros1:
            with suppress(*_UNREADABLE):
                return self._types.deserialize_ros1(data, self._kind)
            return None
        own = self._definition
        read = {_LITTLE_ENDIAN: own.deserialize_cdr_le, _BIG_ENDIAN: own.deserialize_cdr_be}
        with suppress(*_UNREADABLE, KeyError):
            message, used = read[data[:2]](data[_HEADER_BYTES:], 0, own.cls, self._types)
            spare = len(data) - _HEADER_BYTES - used - _PADDING_BYTES
            if spare <= 0 or spare <= _ALIGNMENT_BYTES * _empty_arrays(message):
                return message
        return None

    def columns(self, kind: str = "", prefix: str = "") -> Iterator[str]:
        """The dotted names of the plain fields."""
        for name, (node, detail) in self._types.fielddefs[kind or self._kind][1]:
            inner: Any = (
                detail[0] if node in (Nodetype.ARRAY, Nodetype.SEQUENCE) else (node, detail)
            )
            if inner[0] == Nodetype.NAME:
                yield from self.columns(inner[1], f"{prefix}{name}.")
            else:
                yield prefix + name


def _empty_arrays(value: Any) -> int:
    """Of numbers, at any depth."""
    if isinstance(value, np.ndarray):
        return not value.size
    if dataclasses.is_dataclass(value):
        value = list(vars(value).values())
    return sum(map(_empty_arrays, value)) if isinstance(value, list) else 0
