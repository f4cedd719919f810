"""The kinds of RViz marker that the scenes are made of."""

from collections.abc import Iterable
from typing import Any

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from fsai_sim.nodes.interfaces.messages import BASE_LINK, pose_message

Rgb = tuple[float, float, float]
Xyz = tuple[float, float, float]

WHITE: Rgb = (0.95, 0.95, 0.95)
BLACK: Rgb = (0.06, 0.06, 0.07)
_SPACE_WIDTH = 0.45  # of the letters' height; RViz's own is far wider


def colour(rgb: Rgb, alpha: float = 1.0) -> ColorRGBA:
    red, green, blue = rgb
    return ColorRGBA(r=float(red), g=float(green), b=float(blue), a=alpha)


def points(rows: Iterable[Any], z: float) -> list[Point]:
    return [Point(x=float(x), y=float(y), z=z) for x, y in rows]


def marker(
    kind: int,
    name: str,
    number: int,
    size: Xyz,
    rgb: Rgb,
    *,
    at: Xyz = (0.0, 0.0, 0.0),
    yaw: float = 0.0,
    alpha: float = 1.0,
    header: Header | None = None,
) -> Marker:
    """Without a header it rides on the car, at RViz's own frame rate."""
    return Marker(
        header=header or Header(frame_id=BASE_LINK),
        frame_locked=header is None,
        ns=name,
        id=number,
        type=kind,
        pose=pose_message(*at, yaw),
        scale=Vector3(x=float(size[0]), y=float(size[1]), z=float(size[2])),
        color=colour(rgb, alpha),
    )


def text(name: str, number: int, words: str, height: float, rgb: Rgb, at: Xyz) -> Marker:
    label = marker(
        Marker.TEXT_VIEW_FACING, name, number, (_SPACE_WIDTH * height, 0, height), rgb, at=at
    )
    label.text = words
    return label


def deleted_if_empty(shape: Marker) -> Marker:
    """RViz reports a list with no points as an error."""
    if not shape.points:
        shape.action = Marker.DELETE
    return shape
