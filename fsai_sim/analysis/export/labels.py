"""The true cones in a simulated run's images, for YOLO, and in its clouds, for KITTI."""

from bisect import bisect_right
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.recorded_race import read_recorded_race
from fsai_sim.analysis.drives.cloud_messages import points_of
from fsai_sim.sim.events.objects import objects_of
from fsai_sim.sim.sensors.lidar3d import Lidar3d
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.scene.cone_solids import BASE_THICKNESS_M, HEIGHTS_M
from fsai_sim.sim.setup import errors_of
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import Colour
from fsai_sim.track.model import Track

_IMAGE, _BOXES = "camera/image", "ground_truth/boxes"
_CLOUD, _STATE, _MOVED = "lidar/points", "vehicle/state", "ground_truth/cone_poses"
_CLASSES = "".join(f"{colour.label}\n" for colour in Colour)
_SLACK_M = 0.1  # around a cone, for the noise of its points
# The labels are in the cloud's own frame, so every transform is the identity.
_SAME = "1 0 0 0 0 1 0 0 0 0 1 0"
_CALIBRATION = "".join(f"P{camera}: {_SAME}\n" for camera in range(4)) + (
    f"R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: {_SAME}\nTr_imu_to_velo: {_SAME}\n"
)


class Labeller(NamedTuple):
    label: Callable[[Any], str | None]  # of a message; None where the bag lacks its truth
    shared_files: dict[str, str]


def labellers_for(
    bag: Bag, topics: Collection[str], config_from: Callable[[Any], Any]
) -> dict[str, Labeller]:
    """For those of the topics whose truth the bag holds."""
    held, found = bag.topics(), {}
    if _IMAGE in topics and {_IMAGE, _BOXES} <= held:
        boxes = {decoding.time_of(each): _boxes_in(each) for *_, each in bag.messages([_BOXES])}
        found[_IMAGE] = Labeller(lambda image: _yolo(image, boxes), {"classes.txt": _CLASSES})
    if _CLOUD in topics and {_CLOUD, _STATE, "race/config", "track"} <= held:
        try:
            race = read_recorded_race(bag, (), config_from)
        except InputError as error:
            bag.warn(f"{_CLOUD} gets no labels: {str(error).removeprefix(f'{bag.path}: ')}")
            return found
        if race.config and race.track:
            files = {"classes.txt": _CLASSES, "calib.txt": _CALIBRATION}
            found[_CLOUD] = Labeller(_CloudLabels(bag, race.config, race.track).kitti, files)
    return found


def _boxes_in(marker: Any) -> Floats:
    """(n, 5): left, top, right, bottom and colour."""
    corners = zip(marker.points[::8], marker.points[3::8], strict=True)
    return np.array([(a.x, a.y, c.x, c.y, a.z) for a, c in corners]).reshape(-1, 5)


def _yolo(image: Any, boxes: dict[int, Floats]) -> str | None:
    if (own := boxes.get(decoding.time_of(image))) is None:
        return None
    first, last = own[:, :2], own[:, 2:4]
    shares = np.hstack([(first + last) / 2, last - first]) / np.tile([image.width, image.height], 2)
    return "".join(
        "{:.0f} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(colour, *box)
        for colour, box in zip(own[:, 4], shares, strict=True)
    )


class _CloudLabels:
    """Of every attempt in the bag: stamps go on rising across a reset."""

    def __init__(self, bag: Bag, config: Any, track: Track) -> None:
        objects = objects_of(track, config.events, config.vehicle.body.nose_m)
        self._cones, self._is_cone, live = objects.cones, ~objects.is_obstacle, LiveCones(objects)
        self._lidar = Lidar3d(config.sensors, track, live, config.seed, errors_of(config))
        self._heights = np.take(HEIGHTS_M, self._cones.colours == Colour.BIG_ORANGE)
        self._states, self._poses = {}, {0: np.pad(self._cones.positions, ((0, 0), (0, 1)))}
        for topic, _, message in bag.messages([_STATE, _MOVED]):
            if topic == _STATE:
                self._states[decoding.time_of(message)] = decoding.state_from(message)
            else:
                places = [(p.position.x, p.position.y, p.position.z) for p in message.poses]
                self._poses[decoding.time_of(message)] = np.array(places)
        self._moves = sorted(self._poses)

    def kitti(self, cloud: Any) -> str | None:
        """The cones that have a point in it, each where the sweep met it."""
        stamp = decoding.time_of(cloud)
        if (car := self._states.get(stamp)) is None:
            return None
        poses = self._poses[self._moves[bisect_right(self._moves, stamp) - 1]]
        is_fallen, bases = poses[:, 2] > 0, 2 * self._cones.radii
        heights = np.where(is_fallen, bases, self._heights)
        widths = np.where(is_fallen, self._heights, bases)
        feet, up = self._lidar.as_swept(car, poses[:, :2])
        points = points_of(cloud)
        tree = KDTree(points, balanced_tree=False, compact_nodes=False)
        around = tree.query_ball_point(
            feet + heights[:, None] / 2 * up, self._heights / 2 + _SLACK_M
        )
        return "".join(
            f"{Colour(self._cones.colours[i]).label} 0 0 0 0 0 0 0 "
            "{:.3f} {:.3f} {:.3f} {:.3f} {:.3f} {:.3f} 0\n".format(
                heights[i], widths[i], widths[i], *feet[i]
            )
            for i, near in enumerate(around)
            if near
            and self._is_cone[i]
            and poses[i, 2] >= 0
            and ((points[near] - feet[i]) @ up).max() > BASE_THICKNESS_M / 2
        )
