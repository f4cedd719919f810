"""Draws the city for RViz, with the grid that its first car sees, and serves its live view."""

import math
from functools import partial
from typing import Any

import numpy as np
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.interfaces.messages import MAP
from fsai_sim.nodes.live.city_feed import CityFeed
from fsai_sim.nodes.runtime.shared_process import Turns
from fsai_sim.nodes.viz.display_node import DisplayNode
from fsai_sim.nodes.viz.markers import WHITE, Rgb, deleted_if_empty, marker, points, text
from fsai_sim.race.city.config import described_city
from fsai_sim.sim.city.layout import Layout
from fsai_sim.sim.city.roads import kerbs_of, lines_of
from fsai_sim.sim.city.settings import CHANNELS
from fsai_sim.sim.city.tally import COUNTED_AS
from fsai_sim.vehicle.parameters import Body

_HEIGHT_M = 1.3
_OWN: Rgb = (1.0, 0.15, 0.12)
_MOVING, _WAITING = (0.25, 0.7, 1.0), (1.0, 0.75, 0.1)
_CHANNEL_PAINTS = (1.0, 0.3, 0.3), (0.3, 1.0, 0.45), (0.45, 0.55, 0.65)


class CityVisualizer(DisplayNode):
    def turns(self) -> Turns:
        with self.serving():
            city = described_city(self.await_message(topics.CITY_CONFIG).data)
            config, layout, vehicle = city
            self.check_parameters(config)
            roads, cars, grid = map(self.advertise, topics.CITY_VIEWS)
            roads.publish(MarkerArray(markers=_road_markers(layout)))
            self._views = [
                (topics.CITY_CARS, cars, _Fleet(vehicle.body, config.cars).markers),
                (topics.CITY_GRID, grid, _grid_markers),
            ]
            feed = partial(CityFeed, city, self.run_folder, self.given_parameters().get("pace"))
            yield from self.show_frames(self._draw, feed)

    def _draw(self) -> bool:
        watched = [view for view in self._views if view[1].get_subscription_count()]
        # The world waits for a listener to its cars, and does not repeat them in a pause.
        self.reader.follow([topics.CITY_CARS, *(source for source, _, _ in watched)])
        for source, out, draw in watched:
            if message := self.reader.take(source):
                out.publish(MarkerArray(markers=draw(message)))
        return bool(watched)


def _road_markers(layout: Layout) -> list[Marker]:
    markers = []
    for name, segments, width in (
        ("kerbs", kerbs_of(layout), 0.3),
        ("lines", lines_of(layout), 0.12),
    ):
        lines = marker(Marker.LINE_LIST, name, 0, (width, 0, 0), WHITE, header=Header(frame_id=MAP))
        lines.points = points(segments.reshape(-1, 2), 0.0)
        markers.append(deleted_if_empty(lines))
    return markers


class _Fleet:
    """The markers are kept and moved: making them anew would take most of a frame."""

    def __init__(self, body: Body, count: int) -> None:
        size, self._centre = (
            (body.length_m, body.width_m, _HEIGHT_M),
            body.length_m / 2 - body.tail_m,
        )
        self._own = marker(Marker.CUBE, "cars", 0, size, _OWN, at=(self._centre, 0, _HEIGHT_M / 2))
        place = {"at": (0, 0, _HEIGHT_M / 2), "header": Header(frame_id=MAP)}
        self._others = [
            marker(Marker.CUBE, "cars", number, size, _MOVING, **place)
            for number in range(1, count)
        ]

    def markers(self, cars: Any) -> list[Marker]:
        states = zip(
            self._others, cars.x[1:], cars.y[1:], cars.yaw[1:], cars.speed[1:], strict=False
        )
        for cube, x, y, yaw, speed in states:
            position, turn, paint = cube.pose.position, cube.pose.orientation, cube.color
            position.x, position.y = (
                x + self._centre * math.cos(yaw),
                y + self._centre * math.sin(yaw),
            )
            turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
            paint.r, paint.g, paint.b = _MOVING if speed > 1 else _WAITING
        counts = (
            f"{k.replace('_', ' ')} {getattr(cars, k)}" for k in dict.fromkeys(COUNTED_AS.values())
        )
        return [
            self._own,
            *self._others,
            text("score", 0, "\n".join(counts), 0.9, WHITE, (0, 11, 3)),
        ]


def _grid_markers(grid: Any) -> list[Marker]:
    directions, markers = np.column_stack([np.cos(grid.bearings), np.sin(grid.bearings)]), []
    for channel, paint in zip(CHANNELS, _CHANNEL_PAINTS, strict=True):
        ranges = np.array(getattr(grid, channel))
        ends = (directions * np.nan_to_num(ranges, posinf=0)[:, None])[np.isfinite(ranges)]
        rays = marker(Marker.LINE_LIST, channel, 0, (0.06, 0, 0), paint, header=grid.header)
        pairs = np.stack([0 * ends, ends], axis=1).reshape(-1, 2)
        rays.points = points(pairs + np.array([grid.mount_x, 0]), 0.1 if channel == "kerb" else 0.5)
        markers.append(deleted_if_empty(rays))
    return markers
