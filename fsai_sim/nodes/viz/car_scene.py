"""The car as markers, with what it senses, aims at and leaves behind."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import Quaternion
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from fsai_sim.nodes.interfaces.messages import MAP
from fsai_sim.nodes.viz.markers import BLACK, WHITE, Rgb, colour, deleted_if_empty, marker, points
from fsai_sim.nodes.viz.track_scene import PAINT
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.state import CarState

_LIVERY: Rgb = (1.0, 0.15, 0.12)
_TYRE_WIDTH_M = 0.2
_TRAIL_STEP_M = 0.4
# The trail goes out in pieces, so that only the newest is sent again; old numbers are reused.
_TRAIL_PIECE, _TRAIL_PIECES = 40, 60
_TRAIL_SPEEDS_MPS = (3, 7, 11, 15)
_TRAIL_COLOURS = np.array([(0.2, 0.4, 1.0), (0.1, 0.9, 0.6), (1.0, 0.9, 0.1), (1.0, 0.2, 0.1)])


def body_markers(vehicle: Vehicle) -> list[Marker]:
    nose, tail, width = vehicle.body.nose_m, vehicle.body.tail_m, vehicle.body.width_m
    base = vehicle.wheelbase_m
    parts = [  # kind, size, centre, paint
        (
            Marker.CUBE,
            (base + tail * 0.7, 0.4 * width, 0.3),
            ((base - tail * 0.7) / 2, 0, 0.23),
            _LIVERY,
        ),
        (Marker.SPHERE, (2 * (nose - base), 0.4 * width, 0.32), (base, 0, 0.23), _LIVERY),
        (Marker.SPHERE, (0.8 * base, 0.72 * width, 0.3), (0.42 * base, 0, 0.2), _LIVERY),
        (Marker.SPHERE, (0.9, 0.32, 0.5), (0.3 * base, 0, 0.42), BLACK),
        (Marker.CUBE, (0.3, width, 0.03), (nose - 0.15, 0, 0.09), WHITE),
        (Marker.CUBE, (0.3, 0.65 * width, 0.03), (0.15 - tail, 0, 0.8), WHITE),
        (Marker.CUBE, (0.16, 0.05, 0.45), (0.22 - tail, 0, 0.57), BLACK),
    ]
    return [
        marker(kind, "body", n, size, paint, at=at)
        for n, (kind, size, at, paint) in enumerate(parts)
    ]


def wheel_markers(vehicle: Vehicle, steer: float) -> list[Marker]:
    radius, half_track = vehicle.wheel_radius_m, vehicle.wheel_track_m / 2
    wheels: list[Marker] = []
    for x, angle in ((vehicle.wheelbase_m, steer), (0.0, 0.0)):
        # A quarter turn about x lays the cylinder on its side; then it is steered about z.
        cos, sin = math.cos(angle / 2) / math.sqrt(2), math.sin(angle / 2) / math.sqrt(2)
        for y in (half_track, -half_track):
            size = 2 * radius, 2 * radius, _TYRE_WIDTH_M
            wheels.append(
                marker(Marker.CYLINDER, "wheels", len(wheels), size, BLACK, at=(x, y, radius))
            )
            wheels[-1].pose.orientation = Quaternion(x=cos, y=sin, z=sin, w=cos)
    return wheels


def detection_markers(cones: Any) -> list[Marker]:
    dots = marker(Marker.SPHERE_LIST, "detections", 0, (0.2, 0.2, 0.2), WHITE, header=cones.header)
    dots.points = points(zip(cones.x, cones.y, strict=False), 0.65)
    dots.colors = [colour(PAINT.get(kind, WHITE)) for kind in cones.colour]
    return [deleted_if_empty(dots)]


def map_markers(cones: Any) -> list[Marker]:
    tiles = marker(
        Marker.CUBE_LIST,
        "map",
        0,
        (0.45, 0.45, 0.02),
        WHITE,
        header=Header(frame_id=cones.header.frame_id),
    )
    tiles.points = points(zip(cones.x, cones.y, strict=False), 0.01)
    tiles.colors = [colour(PAINT.get(kind, WHITE), 0.6) for kind in cones.colour]
    return [deleted_if_empty(tiles)]


def ray_markers(rays: Any, reach: float) -> list[Marker]:
    lines = marker(Marker.LINE_LIST, "rays", 0, (0.025, 0, 0), (0.3, 0.9, 1.0), alpha=0.6)
    lines.header.frame_id = rays.header.frame_id
    for angle, distance in zip(rays.angles, np.minimum(rays.ranges, reach), strict=True):
        lines.points += points(
            [(0, 0), (distance * math.cos(angle), distance * math.sin(angle))], 0.0
        )
    return [lines]


def target_markers(targets: Any) -> list[Marker]:
    dots = marker(
        Marker.SPHERE_LIST, "targets", 0, (0.35, 0.35, 0.35), (1.0, 0.2, 0.9), header=targets.header
    )
    dots.points = points([(pose.position.x, pose.position.y) for pose in targets.poses], 0.15)
    return [deleted_if_empty(dots)]


class Trail:
    """The driven line, from blue when slow to red when fast."""

    def __init__(self) -> None:
        self._piece = self._new_piece(0)

    def extend(self, car: CarState) -> list[Marker]:
        """The markers that changed."""
        piece = self._piece
        if (
            piece.points
            and math.hypot(car.x - piece.points[-1].x, car.y - piece.points[-1].y) < _TRAIL_STEP_M
        ):
            return []
        if len(piece.points) == _TRAIL_PIECE:
            self._piece = self._new_piece((piece.id + 1) % _TRAIL_PIECES)
            self._piece.points, self._piece.colors = piece.points[-1:], piece.colors[-1:]
        red, green, blue = (
            float(np.interp(car.vx, _TRAIL_SPEEDS_MPS, channel)) for channel in _TRAIL_COLOURS.T
        )
        self._piece.points += points([(car.x, car.y)], 0.03)
        self._piece.colors.append(colour((red, green, blue)))
        return [self._piece] if len(self._piece.points) > 1 else []

    @staticmethod
    def _new_piece(number: int) -> Marker:
        return marker(
            Marker.LINE_STRIP, "trail", number, (0.15, 0, 0), WHITE, header=Header(frame_id=MAP)
        )
