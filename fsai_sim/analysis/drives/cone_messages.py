"""The cones in a message of any team's or simulator's."""

import colorsys
from functools import cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.analysis.drives.cloud_messages import points_of
from fsai_sim.analysis.drives.fields import field_names, frame_of, innermost, stamp_of, values_at
from fsai_sim.analysis.drives.transforms import Transform
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.formats.vocabulary import colour_of

_LISTS = "poses", "points", "track", "detections", "landmarks", "left_lane", "right_lane", "unknown"
_COLOUR_FIELDS = "color", "colour", "cone_type", "type", "label", "class_name"
_B, _Y, _O, _BIG, _UNKNOWN = Colour
_FSDS_COLOURS = _B, _Y, _BIG, _O, _UNKNOWN
_PACSIM_CLASSES = _UNKNOWN, None, _B, _Y, _O, _BIG, None  # None: invisible, or a timing gate
_HUES_DEG = (42, _O), (75, _Y), (185, _UNKNOWN), (265, _B), (360, _UNKNOWN)  # the end of each
_RED_DEG = 8
_ADD, _SOLID_MARKERS, _LIST_MARKERS = 0, (1, 2, 3, 10), (6, 7, 8)  # visualization_msgs/Marker's
_Row = tuple[float, ...]  # x, y, z, colour, and the covariance's xx, xy, yy


class SeenCones(NamedTuple):
    """In the message's own frame. All are finite."""

    stamp_s: float
    frame: str
    points: Floats  # (n, 3)
    colours: NDArray[np.uint8]
    covariances: Floats  # (n, 2, 2); zero where unknown

    @property
    def from_above(self) -> Cones:
        return Cones(self.points[:, :2].copy(), self.colours)


def cones_in(message: Any, field: str = "") -> SeenCones | None:
    """None for markers that only delete others. `field` may be several, between commas."""
    stamped = message
    if field:
        rows: Any = [row for path in field.split(",") for row in _listed(message, path.strip())]
    elif hasattr(message, "markers") or hasattr(message, "mesh_resource"):
        markers = getattr(message, "markers", [message])
        if not (added := [marker for marker in markers if marker.action == _ADD]):
            return None
        shapes = [marker for marker in added if marker.type in _SOLID_MARKERS + _LIST_MARKERS]
        stamped = (shapes or added)[0]
        rows = [row for m in shapes if frame_of(m) == frame_of(stamped) for row in _marked(m)]
    elif hasattr(message, "point_step"):
        rows = [(*point, _UNKNOWN, 0, 0, 0) for point in points_of(message)]
    elif hasattr(message, "colour") and hasattr(message, "x"):
        rows = _parallel_arrays(message)
    else:
        names = [n for n in field_names(message) if n in _LISTS or n.endswith("cones")]
        if not names:
            raise InputError("name the field that holds its cones, as in TOPIC:cones[].position")
        rows = [row for name in names for row in _listed(message, f"{name}[]")]
    table = np.array(rows, float).reshape(-1, 7)
    table = table[np.isfinite(table[:, :3]).all(axis=1)]
    spread = table[:, 4:]
    spread[~(np.isfinite(spread).all(axis=1) & (spread[:, ::2] > 0).all(axis=1))] = 0
    covariances = spread[:, [0, 1, 1, 2]].reshape(-1, 2, 2)
    colours = table[:, 3].astype(np.uint8)
    return SeenCones(stamp_of(stamped), frame_of(stamped), table[:, :3], colours, covariances)


def _parallel_arrays(message: Any) -> Floats:
    table = np.zeros((len(message.x), 7))
    try:
        table[:, 0], table[:, 1] = message.x, message.y
        table[:, 3] = np.minimum(message.colour, _UNKNOWN) if len(message.colour) else _UNKNOWN
        if len(covariance := getattr(message, "covariance", ())):
            table[:, 4:] = np.reshape(covariance, (-1, 3))
    except ValueError:
        raise InputError("its arrays are not of one length") from None
    return table


def _listed(message: Any, path: str) -> list[_Row]:
    """A cone's colour is its own, or else that in the name of its list."""
    outer, brackets, inner = path.rpartition("[]") if "[]" in path else (path, "[]", "")
    of_list = _named_colour(outer.rpartition(".")[2])
    rows: list[_Row] = []
    for cone in values_at(message, outer + brackets):
        for place in values_at(cone, inner):
            point = innermost(place, "pose", "position", "point", "location")
            if not (hasattr(point, "x") and hasattr(point, "y")):
                known = ", ".join(field_names(point)) or "no fields"
                raise InputError(f"{path} is not a point with x and y; it has {known}")
            if (colour := _colour_of(cone, message)) is not None:
                colour = of_list if colour == _UNKNOWN else colour
                rows.append((point.x, point.y, getattr(point, "z", 0.0), colour, *_spread(cone)))
    return rows


def _spread(cone: Any) -> _Row:
    matrix: Any = getattr(getattr(cone, "pose", cone), "covariance", ())
    side = {4: 2, 9: 3, 36: 6}.get(len(matrix) if hasattr(matrix, "__len__") else 0)
    return (matrix[0], matrix[1], matrix[side + 1]) if side else (0.0, 0.0, 0.0)


def _colour_of(cone: Any, message: Any) -> Colour | None:
    """None for what is not a cone."""
    if hasattr(cone, "blue_prob"):
        return max(reversed(Colour), key=lambda colour: getattr(cone, f"{colour.label}_prob", 0))
    if len(getattr(cone, "class_probabilities", ())) == len(_PACSIM_CLASSES):
        return _PACSIM_CLASSES[np.argmax(cone.class_probabilities)]
    for name in _COLOUR_FIELDS:
        value = innermost(getattr(cone, name, None), "data")
        if isinstance(value, str):
            return _named_colour(value)
        if hasattr(value, "r"):
            return _painted(value)
        if isinstance(value, int):
            kinds: Any = type(cone), type(message)
            codes = _colour_codes(kinds[0]) or _colour_codes(kinds[1])
            if not codes and hasattr(message, "track"):
                codes = dict(enumerate(_FSDS_COLOURS))
            return codes.get(value, _UNKNOWN)
    return _UNKNOWN


@cache
def _colour_codes(kind: type) -> dict[int, Colour]:
    """Teams do not agree on numbers, so only a message's constants, such as BLUE=1, tell them."""
    constants = {name: getattr(kind, name) for name in dir(kind) if name.isupper()}
    return {code: _named_colour(name) for name, code in constants.items() if isinstance(code, int)}


def _named_colour(name: str) -> Colour:
    colour = colour_of(name.lower().removeprefix("class").removeprefix("type"))
    return _UNKNOWN if colour is None else colour


def _painted(paint: Any) -> Colour:
    hue, saturation, _ = colorsys.rgb_to_hsv(*np.nan_to_num([paint.r, paint.g, paint.b]).clip(0))
    if saturation < 0.4 or 360 * hue < _RED_DEG:
        return _UNKNOWN
    return next(colour for end, colour in _HUES_DEG if 360 * hue <= end)


def _marked(marker: Any) -> list[_Row]:
    at, colour = marker.pose.position, _named_colour(PurePosixPath(marker.mesh_resource).stem)
    colour = _painted(marker.color) if colour == _UNKNOWN else colour
    if marker.type in _SOLID_MARKERS:
        return [(at.x, at.y, at.z, colour, 0, 0, 0)]
    points = np.array([(p.x, p.y, p.z) for p in marker.points]).reshape(-1, 3)
    points = Transform.of(at, marker.pose.orientation).apply(points)
    is_each = len(marker.colors) == len(points)
    colours = map(_painted, marker.colors) if is_each else [colour] * len(points)
    return [(*point, each, 0, 0, 0) for point, each in zip(points, colours, strict=True)]
