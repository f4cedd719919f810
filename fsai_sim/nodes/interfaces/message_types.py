"""The definitions of messages, for rosbags. They are read as installed: distributions differ."""

from typing import Any

from ament_index_python import PackageNotFoundError, get_package_share_path
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore

from fsai_sim.support.errors import InputError

TYPES = get_typestore(Stores.EMPTY)
_LISTS = Nodetype.ARRAY, Nodetype.SEQUENCE


def type_name(rclpy_class: type) -> str:
    return f"{rclpy_class.__module__.partition('.')[0]}/msg/{rclpy_class.__name__}"


def learn_type(kind: str) -> None:
    """Adds a type, and those within it, to `TYPES`."""
    if kind in TYPES.fielddefs:
        return
    package, _, name = kind.partition("/")
    try:
        text = (get_package_share_path(package) / f"{name}.msg").read_text("utf-8")
        definition = get_types_from_msg(text, kind)
        for _, field in definition[kind][1]:
            inner: Any = field[1][0] if field[0] in _LISTS else field
            if inner[0] == Nodetype.NAME:
                learn_type(inner[1])
        TYPES.register(definition)
    except (OSError, UnicodeError, PackageNotFoundError, TypesysError):
        raise InputError(f"{kind} has no .msg file that can be read") from None
