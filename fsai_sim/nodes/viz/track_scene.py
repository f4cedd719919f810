"""The track as markers: cones, the lane and the timing lines."""

import math
from collections.abc import Collection

import numpy as np
from geometry_msgs.msg import Pose, Quaternion
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from fsai_sim.nodes.interfaces.messages import MAP, pose_message
from fsai_sim.nodes.viz.markers import BLACK, WHITE, Rgb, marker, points
from fsai_sim.sim.events.objects import TrackObjects
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.track.cones import BIG_CONE_RADIUS_M, Colour
from fsai_sim.track.model import Track

PAINT: dict[int, Rgb] = {
    Colour.BLUE: (0.1, 0.35, 1.0),
    Colour.YELLOW: (1.0, 0.85, 0.05),
    Colour.ORANGE: (1.0, 0.45, 0.05),
    Colour.BIG_ORANGE: (1.0, 0.35, 0.0),
    Colour.UNKNOWN: (0.65, 0.65, 0.65),
}
_HEIGHT_M, _BIG_HEIGHT_M = 0.325, 0.505
_UNDERGROUND_M = -1000.0
_TOPPLED_RAD = math.radians(105)
_ASPHALT: Rgb = (0.56, 0.58, 0.62)


class ConeMarkers:
    """Each cone is a marker named after its colour, with a second one for its stripe."""

    def __init__(self, objects: TrackObjects) -> None:
        self._pairs = [
            _cone(number, Colour(kind), x, y, radius)
            for number, (kind, (x, y), radius) in enumerate(
                zip(objects.cones.colours, objects.cones.positions, objects.radii, strict=True)
            )
        ]
        self._toppled: set[int] = set()

    def update(self, hit: Collection[int], push_yaw: float) -> list[Marker]:
        """Newly hit cones fall the way that the car is heading; after a reset they stand again."""
        for number in self._toppled.symmetric_difference(hit):
            for part in self._pairs[number]:
                at = part.pose.position
                part.pose = _pose(at.x, at.y, part.scale.x / 2, number in hit, push_yaw)
        self._toppled = set(hit)
        return [part for pair in self._pairs for part in pair]

    def place(self, poses: list[Pose]) -> list[Marker]:
        """For cones that can move: a pose for each."""
        for (cone, stripe), pose in zip(self._pairs, poses, strict=False):
            cone.pose = stripe.pose = pose
        return [part for pair in self._pairs for part in pair]


def cone_poses(cones: LiveCones) -> list[Pose]:
    """Each at the middle of its base, with z towards its tip. One that is absent is underground."""
    poses = list(map(_pose, *cones.positions.T, cones.radii, cones.fallen, cones.headings))
    for absent in np.flatnonzero(~cones.present):
        poses[absent].position.z = _UNDERGROUND_M
    return poses


def _pose(x: float, y: float, radius: float, has_fallen: bool, heading: float) -> Pose:
    pose = pose_message(x, y, radius if has_fallen else 0.0)
    if has_fallen:
        lean, upright = math.sin(_TOPPLED_RAD / 2), math.cos(_TOPPLED_RAD / 2)
        pose.orientation = Quaternion(
            x=-math.sin(heading) * lean, y=math.cos(heading) * lean, w=upright
        )
    return pose


def _cone(number: int, kind: Colour, x: float, y: float, radius: float) -> list[Marker]:
    size = 2 * radius, 2 * radius, _BIG_HEIGHT_M if kind is Colour.BIG_ORANGE else _HEIGHT_M
    size = size if radius <= BIG_CONE_RADIUS_M else (2 * radius,) * 3  # an obstacle
    stripe = BLACK if kind is Colour.YELLOW else WHITE
    parts = []
    for name, mesh, paint in ((kind.label, "cone", PAINT[kind]), ("stripe", "cone_stripe", stripe)):
        part = marker(
            Marker.MESH_RESOURCE,
            name,
            number,
            size,
            paint,
            at=(x, y, 0),
            header=Header(frame_id=MAP),
        )
        part.mesh_resource = f"package://fsai_sim/rviz/{mesh}.obj"
        parts.append(part)
    return parts


def lane_markers(track: Track) -> list[Marker]:
    left, right = track.lane.left, track.lane.right
    if track.lane.closed:
        left, right = np.vstack([left, left[:1]]), np.vstack([right, right[:1]])
    surface = marker(
        Marker.TRIANGLE_LIST, "surface", 0, (1, 1, 1), _ASPHALT, header=Header(frame_id=MAP)
    )
    corners = np.stack([left[:-1], right[:-1], right[1:], left[:-1], right[1:], left[1:]], axis=1)
    triangles = corners.reshape(-1, 3, 2)
    distinct = np.all(np.any(triangles != np.roll(triangles, 1, axis=1), axis=2), axis=1)
    surface.points = points(triangles[distinct].reshape(-1, 2), -0.02)
    lines = marker(Marker.LINE_LIST, "timing", 0, (0.15, 0, 0), WHITE, header=Header(frame_id=MAP))
    lines.points = points(np.vstack(track.timing_lines()), 0.0)
    return [surface, lines]
