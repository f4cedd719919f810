"""The detected and the true cones, in eufs_sim's type and in eufs_sim2's."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from eufs_msgs import msg

from fsai_sim.nodes.bridges.eufs_messages import cone_array, probability_array
from fsai_sim.nodes.bridges.simulator import SimulatorBridge
from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.scoring.in_view import is_in_view, mount_of, view_limits
from fsai_sim.support.geometry import Pose

_Build = Callable[..., Any]  # cone_array or probability_array
# eufs_sim's two cameras for cones, in `base_footprint`. Each sees 13 m and 120 degrees.
_CAMERAS = {"camera_0": Pose(0.204, 0.074, 0.79), "camera_1": Pose(0.204, -0.074, -0.79)}
_CAMERA_VIEW = 13.0, math.cos(math.radians(60))


class EufsCones:
    def __init__(self, bridge: SimulatorBridge) -> None:
        self._bridge, self._frames = bridge, bridge.frames
        self._tracks: dict[_Build, tuple[bytes, Any]] = {}  # each with the positions that it shows
        # The truth is the newest, and only takes its rate from the detections.
        relay, by_colour = partial(bridge.stack.relay, topics.CONES), msg.ConeArrayWithCovariance
        relay("ground_truth/cones", by_colour, partial(self._in_view, cone_array))
        relay("ground_truth/track", by_colour, partial(self._track, cone_array))
        relay("fusion/cones", by_colour, partial(self._detected, cone_array), yields=True)
        for name, camera in _CAMERAS.items():
            relay(f"{name}/cones", by_colour, partial(self._seen_by, camera), yields=True)
        # A team's eufs_msgs may be older than this type.
        kind = getattr(msg, "ConeWithColorProbabilityArray", None)
        if not kind or bridge.config.bridge.eufs.variant != "eufs_sim2":
            relay("cones", by_colour, partial(self._detected, cone_array), yields=True)
            return
        for name in "cones", "camera/cones", "lidar_grid/cones":
            relay(name, kind, partial(self._detected, probability_array), yields=True)
        relay("cones/lenient", kind, partial(self._in_view, probability_array))
        track = partial(self._track, probability_array)
        for name in "map", "ground_truth/map":
            relay(name, kind, track, yields=True, qos=topics.LATCHED)

    def _detected(self, build: _Build, cones: Any) -> Any:
        seen = self._frames.detections(cones)
        return build(messages.header(seen.tick, self._frames.body), *seen[1:])

    def _seen_by(self, camera: Pose, cones: Any) -> Any:
        seen = self._frames.detections(cones)
        local = camera.to_local(seen.positions)
        shows = is_in_view(local[:, 0], (local**2).sum(axis=1), *_CAMERA_VIEW)
        head = messages.header(seen.tick, self._frames.body)
        return cone_array(head, seen.positions[shows], seen.colours[shows], seen.covariances[shows])

    def _in_view(self, build: _Build, _: Any) -> Any:
        bridge, sensor = self._bridge, self._bridge.config.sensors.cones
        local = bridge.car.pose.ahead(self._frames.ahead_m).to_local(bridge.cones.positions)
        sighted = bridge.car.pose.compose(mount_of(sensor)).to_local(bridge.cones.positions)
        seen = is_in_view(sighted[:, 0], (sighted**2).sum(axis=1), *view_limits(sensor))
        seen &= bridge.cones.is_cone_there
        head = messages.header(bridge.now, self._frames.body)
        return build(head, local[seen], bridge.cones.colours[seen])

    def _track(self, build: _Build, _: Any) -> Any:
        """Slow to build, so it is kept until a cone moves."""
        cones = self._bridge.cones
        places, colours = cones.positions[cones.is_cone_there], cones.colours[cones.is_cone_there]
        if build not in self._tracks or self._tracks[build][0] != places.tobytes():
            head = messages.header(self._bridge.now, self._frames.map)
            track = build(head, self._frames.on_map(places), colours)
            self._tracks[build] = places.tobytes(), track
        _, track = self._tracks[build]
        track.header.stamp = messages.stamp(self._bridge.now)
        return track
