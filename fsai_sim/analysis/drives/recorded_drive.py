"""Any team's bag, as the observations that a stack on that car would have been given."""

import math
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.drives.bag_topics import candidates_in, first_transforms, is_set_back
from fsai_sim.analysis.drives.clock import MOST_AHEAD_S
from fsai_sim.analysis.drives.observer import Observer
from fsai_sim.analysis.drives.speed_scale import speed_scale
from fsai_sim.analysis.drives.topics import TopicChoice, choose_among, parse_topic_choices
from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.inputs.sensor_settings import SensorSettings, load_sensors
from fsai_sim.support.clock import TICKS_PER_SECOND, to_seconds, to_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.parameters import Vehicle, load_vehicle

_SURVEYED_FRAMES, _SURVEYED_CLOUDS, _MOST_SURVEYED, _MOVING_MPS = 80, 5, 1500, 1.0
_FEWEST_DETECTIONS = 50


class RecordedDrive:
    def __init__(
        self,
        path: str | Path,
        asked: Iterable[str] | Mapping[str, TopicChoice] = (),
        vehicle: Vehicle | None = None,
        namespace: str | None = None,
    ) -> None:
        """`asked` is as `--topic` takes it. A `namespace` leaves out the topics beyond it."""
        choices = asked if isinstance(asked, Mapping) else parse_topic_choices(asked)
        self.bag, self._vehicle = Bag(path, "/"), vehicle or load_vehicle()
        found = candidates_in(self.bag, within=namespace)
        try:
            self.topics = choose_among(found, choices)
        except InputError as error:
            raise self._error("; ".join([*self.bag.warnings, str(error)])) from None
        self.has_clouds = "cloud" in self.topics.chosen
        self._frames = first_transforms(self.bag, found)
        self._observer = Observer(self.topics, self._vehicle, self._frames)
        self._by_time = not is_set_back(self.bag, self.topics.chosen[self._observer.pacer].topic)
        self._wheel_scale = 1.0
        poses, frames = self._first_frames()
        if self.topics.chosen.keys().isdisjoint(("odom", "twist")):
            seen = [(pose, frame.positions) for pose, frame in zip(poses, frames, strict=True)]
            self._wheel_scale = speed_scale(seen)
        self.origin_s, self.absent = self._observer.origin_s, self._observer.absent
        self.sensors = self._measured(self._observer.sensors(load_sensors()), frames)

    @property
    def notes(self) -> list[str]:
        """What was repaired or left out, as far as the bag has been read."""
        notes = [*(f"{warning}." for warning in self.bag.warnings), *self._observer.notes]
        if (scale := self._wheel_scale) != 1:
            notes.append(f"The wheels' speeds are multiplied by {scale:.2g}, to match the cones.")
        return notes

    def describe(self) -> list[str]:
        described = zip(self.topics.chosen, self.topics.describe(), strict=True)
        lines = [line + self._observer.mounts.describe(role) for role, line in described]
        if self.absent:
            lines.append(f"{', '.join(sorted(self.absent))}: none, so worked out from the motion")
        return lines

    def observations(self, period_s: float = 0.02) -> Iterator[Observation]:
        """Each is made once the motion has passed its time, from the frames that had arrived."""
        observer = self._observer = Observer(self.topics, self._vehicle, deepcopy(self._frames))
        observer.wheel_scale = self._wheel_scale
        clock, period, tick = observer.clock, max(to_ticks(period_s), 1), 0
        chosen = self.topics.chosen
        used = {chosen[role].topic for role in chosen if role not in ("command", "track")}
        names = {topic[1:] for topic in self.topics.types if topic in used or topic.endswith("/tf")}
        for name, heard_ns, message in self.bag.messages(names, by_time=self._by_time):
            try:
                observer.add(name, heard_ns / 1e9, message)
            except InputError as error:
                raise self._error(error) from None
            while tick + 0.01 < clock.newest_s * TICKS_PER_SECOND:
                if observation := observer.observe_tick(tick):
                    yield observation
                tick += period
        end_s = clock.newest_s + 1e-4
        while to_seconds(tick) <= end_s + MOST_AHEAD_S * bool(observer.queue.waiting):
            if observation := observer.observe_tick(tick):
                yield observation
            tick += period

    def _error(self, cause: object) -> InputError:
        return InputError(f"{self.bag.path}: {str(cause).removeprefix(f'{self.bag.path}: ')}")

    def _first_frames(self) -> tuple[list[Pose], list[DetectedCones]]:
        frames: dict[int, DetectedCones] = {}
        poses: dict[int, Pose] = {}
        driven = set()  # a car that waits sees too few cones to show its reach and view
        for observation in self.observations():
            frames[observation.cones.tick] = observation.cones
            if observation.cones.tick not in poses:
                poses[observation.cones.tick] = self._observer.pose_at(observation.cones.tick)
            if abs(observation.odometry.vx) > _MOVING_MPS:
                driven.add(observation.cones.tick)
            most = _SURVEYED_CLOUDS if self.has_clouds else _MOST_SURVEYED
            if len(frames) == most or len(driven) == _SURVEYED_FRAMES:
                break
        if not frames:
            read = ", ".join(f"{role} from {each}" for role, each in self.topics.chosen.items())
            cause = " ".join(self.notes) or f"It reads {read}."
            raise self._error(f"no frame comes while there is motion. {cause}")
        return list(poses.values()), list(frames.values())

    def _measured(self, sensors: SensorSettings, frames: list[DetectedCones]) -> SensorSettings:
        """Roughly, so that no stage expects a cone where this detector cannot see one."""
        cones = sensors.cones
        if len(frames) > 1:
            period = float(np.median(np.diff([frame.tick for frame in frames])))
            cones = replace(cones, rate_hz=max(round(TICKS_PER_SECOND / period, 2), 0.1))
        mount = Pose(cones.mount.x_m, cones.mount.y_m, math.radians(cones.mount.yaw_deg))
        places = mount.to_local(np.vstack([frame.positions for frame in frames]))
        if len(places) >= _FEWEST_DETECTIONS:
            ranges, bearings = lengths(places), np.abs(np.arctan2(places[:, 1], places[:, 0]))
            is_coloured = np.concatenate([frame.colours for frame in frames]) != Colour.UNKNOWN
            cones = replace(
                cones,
                range_m=_nearly_all(ranges, 1, 500),
                view_deg=_nearly_all(2 * np.degrees(bearings), 1, 360),
                colour_range_m=_nearly_all(ranges[is_coloured], 0, 500),
            )
        if self.has_clouds:
            sensors = replace(sensors, lidar3d=replace(sensors.lidar3d, rate_hz=cones.rate_hz))
        return replace(sensors, cones=cones)


def _nearly_all(values: Floats, least: float, most: float) -> float:
    reach = math.ceil(np.percentile(values, 99)) if len(values) else least
    return float(min(max(reach, least), most))
