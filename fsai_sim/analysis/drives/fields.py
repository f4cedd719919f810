"""Parts of any message, rclpy's or a bag's."""

from typing import Any

from fsai_sim.support.errors import InputError


def values_at(message: Any, path: str) -> list[Any]:
    """`cones[].position` gives one for each cone, `data[2]` one of a list, and "" the message."""
    values = [message]
    for part in filter(None, path.split(".")):
        name, bracket, index = part.removesuffix("]").partition("[")
        try:
            values = [getattr(value, name) for value in values]
            if index:
                values = [value[int(index)] for value in values]
            elif bracket:
                values = [each for value in values for each in value]
        except AttributeError:
            known = ", ".join(field_names(values[0]))
            hint = f"there are {known}" if known else "put [] after the name of a list"
            raise InputError(f"it has no field {name}; {hint}") from None
        except (TypeError, ValueError, IndexError):
            raise InputError(f"it has no list that fits {part}") from None
    return values


def field_names(message: Any) -> list[str]:
    if hasattr(message, "get_fields_and_field_types"):
        return list(message.get_fields_and_field_types())
    return [name for name in getattr(message, "__dict__", ()) if name.islower() and name[0] != "_"]


def innermost(message: Any, *names: str) -> Any:
    """What wrappers such as `pose.pose.position` hold."""
    for name in names:
        if hasattr(message, name):
            return innermost(getattr(message, name), *names)
    return message


def stamp_of(message: Any) -> float:
    """In seconds. Zero where it has none."""
    stamp = getattr(getattr(message, "header", message), "stamp", None)
    return float(stamp.sec + stamp.nanosec / 1e9) if stamp and hasattr(stamp, "sec") else 0.0


def frame_of(message: Any) -> str:
    return str(getattr(getattr(message, "header", None), "frame_id", "")).strip("/")
