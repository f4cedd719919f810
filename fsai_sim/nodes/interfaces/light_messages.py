"""Light copies of message classes: the same fields and defaults, and none of rclpy's checks.

They are many times quicker to build, and rosbags serialises them as rclpy would.
"""

from array import array
from functools import cache
from typing import Any, ClassVar

import msgspec
import numpy as np
from rclpy.serialization import serialize_message

from fsai_sim.nodes.interfaces.message_types import TYPES, learn_type, type_name


class Light(msgspec.Struct, gc=False):
    """A list of numbers must be a flat numpy array of its field's type. Listeners only read."""

    rclpy_class: ClassVar[Any]
    ros_type: ClassVar[str]


@cache
def light(kind: Any) -> Any:
    example, name = kind(), type_name(kind)
    learn_type(name)
    fields = [(f, Any, _default(getattr(example, f))) for f in kind.get_fields_and_field_types()]
    own = {"rclpy_class": kind, "ros_type": name}
    return msgspec.defstruct(kind.__name__, fields, bases=(Light,), namespace=own)


def serialise(message: Any) -> bytes:
    """A light message, or one of rclpy's."""
    if isinstance(message, Light):
        return bytes(TYPES.serialize_cdr(message, message.ros_type, little_endian=True))
    return serialize_message(message)


def _default(value: Any) -> Any:
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, array | np.ndarray):
        return msgspec.field(default_factory=np.array(value).copy)
    kind: Any = type(value)
    return msgspec.field(default_factory=list if kind is list else light(kind))
