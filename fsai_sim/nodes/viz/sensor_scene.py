"""The readings that RViz has no display for: the GNSS fix, and the ground speed."""

import math
from typing import Any

import pymap3d
from geometry_msgs.msg import Point
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from fsai_sim.inputs.optional_settings import GnssSettings
from fsai_sim.nodes.interfaces.messages import MAP
from fsai_sim.nodes.viz.markers import Rgb, marker

_CYAN: Rgb = (0.2, 0.9, 1.0)
_ARROW_S = 0.3  # the arrow is as long as the car goes in this time
_LEAST_M = 0.2


def fix_markers(fix: Any, gnss: GnssSettings) -> list[Marker]:
    """A disc whose radius is one standard deviation."""
    origin = gnss.latitude_deg, gnss.longitude_deg, gnss.altitude_m
    x, y, _ = pymap3d.geodetic2enu(fix.latitude, fix.longitude, fix.altitude, *origin)
    across = max(2 * math.sqrt(fix.position_covariance[0]), _LEAST_M)
    head, size = Header(frame_id=MAP), (across, across, 0.02)
    return [marker(Marker.CYLINDER, "gnss", 0, size, _CYAN, at=(x, y, 0), alpha=0.4, header=head)]


def ground_speed_markers(twist: Any) -> list[Marker]:
    velocity = twist.twist.twist.linear
    arrow = marker(Marker.ARROW, "ground_speed", 0, (0.06, 0.15, 0), _CYAN)
    arrow.header.frame_id = twist.header.frame_id
    arrow.points = [Point(), Point(x=_ARROW_S * velocity.x, y=_ARROW_S * velocity.y)]
    return [arrow]
