"""How far each stage's output was from the truth, at a moment. Each error is in metres."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.race.entry import Race
from fsai_sim.scoring.in_view import is_in_view, mount_of, view_limits
from fsai_sim.stack.resampled import ResampledTrajectory
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.geometry import Floats, distances_to_segments, lengths
from fsai_sim.track.cones import CONE_RADIUS_M, Colour, Cones
from fsai_sim.vehicle.state import CarState

SAMPLE_S = 0.1
_NEAR_M, _UNMATCHED_M = 12.0, 1.0
_PATH_AHEAD_M, _SHORT_PATH_M = 8.0, 3.0
_HELD_S = 0.25  # an error of speed counts as the distance that it comes to in this time
_WORST_SAMPLES = 3


class Sample(NamedTuple):
    time_s: float
    car: CarState
    captured_from: CarState  # where the car was when the detections were taken
    detections: DetectedCones | None
    odometry: Odometry | None
    map: Cones | None
    trajectory: ResampledTrajectory | None


def car_at(cars: Mapping[int, CarState], tick: int) -> CarState:
    """At a tick between two control steps too."""
    known = next(each for each in range(tick, -1, -1) if each in cars)
    car, since_s = cars[known], (tick - known) / TICKS_PER_SECOND
    x, y, yaw = car.pose.ahead(car.vx * since_s)
    return car._replace(x=x, y=y, yaw=yaw + car.yaw_rate * since_s)


def sample_of(time_s: float, cars: Mapping[int, CarState], tick: int, driver: Driver) -> Sample:
    stack, frame = driver.stack, driver.detections
    seen = time_s, cars[tick], car_at(cars, frame.tick if frame else tick), frame
    if not (stack and stack.estimate):
        return Sample(*seen, None, None, None)
    odometry, cones, *_ = stack.estimate
    own = Cones(cones.positions.copy(), cones.colours.copy())
    return Sample(*seen, odometry, own, stack.trajectory)


def in_view(race: Race, cones: Cones, reach_m: float) -> Cones:
    """Of cones in `base_link`."""
    settings = race.config.sensors.cones
    local, (range_m, cosine) = mount_of(settings).to_local(cones.positions), view_limits(settings)
    seen = is_in_view(local[:, 0], lengths(local) ** 2, min(range_m, reach_m), cosine)
    return Cones(cones.positions[seen], cones.colours[seen])


def seen_from(car: CarState, cones: Cones) -> Cones:
    return Cones(car.pose.to_local(cones.positions), cones.colours)


def _mismatch(race: Race, found: Cones, car: CarState) -> float:
    """The mean distance from each nearby cone to its like in the other set, both ways."""
    truth, means = race.true_cones, []
    true, owed = seen_from(car, truth.cones), seen_from(car, truth.only(truth.is_owed))
    for near, others in ((found, true), (owed, found)):
        near = in_view(race, near, _NEAR_M)
        ours, theirs = near.colours[:, None], others.colours
        clash = (ours != theirs) & (ours != Colour.UNKNOWN) & (theirs != Colour.UNKNOWN)
        gaps = np.where(clash, np.inf, cdist(near.positions, others.positions))
        means.append(gaps.min(axis=1, initial=_UNMATCHED_M).sum() / max(len(near), 1))
    return float(max(means))


def _detector_error(race: Race, sample: Sample) -> float:
    if (frame := sample.detections) is None:
        return _UNMATCHED_M
    return _mismatch(race, Cones(frame.positions, frame.colours), sample.captured_from)


def _slam_error(race: Race, sample: Sample) -> float:
    """As seen from the car, since a drift of the pose and the map together does no harm."""
    car, odometry = sample.car, sample.odometry
    if odometry is None or sample.map is None:
        return _UNMATCHED_M
    seen = Cones(odometry.pose.to_local(sample.map.positions), sample.map.colours)
    turning = race.config.vehicle.wheelbase_m * abs(odometry.yaw_rate - car.yaw_rate)
    return _mismatch(race, seen, car) + _HELD_S * (abs(odometry.vx - car.vx) + turning)


def _planner_error(race: Race, sample: Sample) -> float:
    """A path too near the lane's edge, one that ends too soon, or too fast for its bends."""
    if sample.trajectory is None or sample.odometry is None:
        return _UNMATCHED_M
    path, station, car = sample.trajectory.path, sample.trajectory.station, race.actual_vehicle
    ahead = np.arange(station, min(station + _PATH_AHEAD_M, path.end_m), path.route.spacing)
    if len(ahead) * path.route.spacing < _SHORT_PATH_M:
        return _UNMATCHED_M
    rows = np.round(ahead / path.route.spacing).astype(int) % len(path.route.points)
    points = sample.car.pose.to_parent(sample.odometry.pose.to_local(path.route.points[rows]))
    edges = race.track.edges
    room_m = distances_to_segments(points[:, None], edges[:, :2], edges[:, 2:]).min()
    error = max(car.body.width_m / 2 + CONE_RADIUS_M - room_m, 0.0)
    if path.is_timed:
        limits = np.sqrt(car.grip_mps2 / np.maximum(np.abs(path.line.curvatures[rows]), 1e-3))
        error += _HELD_S * max((path.line.speeds[rows] - limits).max(), 0.0)
    return float(error)


def _tracker_error(race: Race, sample: Sample) -> float:
    """From the path that it was given, at the pose that it was given."""
    if sample.trajectory is None or sample.odometry is None:
        return 0.0
    points, place = sample.trajectory.path.route.points, np.array(sample.odometry.pose[:2])
    return float(distances_to_segments(place, points[:-1], points[1:]).min())


_ERRORS: dict[str, Callable[[Race, Sample], float]] = {
    "detector": _detector_error,
    "slam": _slam_error,
    "planner": _planner_error,
    "tracker": _tracker_error,
}


def errors_of(
    kind: str, race: Race, samples: Iterable[Sample], from_s: float, to_s: float
) -> Floats:
    return np.array([_ERRORS[kind](race, s) for s in samples if from_s <= s.time_s <= to_s])


def where_most_apart(own: Floats, sound: Floats) -> tuple[float, float]:
    """The two errors, over the few samples at which the first is furthest above the second."""
    if not (count := min(len(own), len(sound))):
        return 0.0, 0.0
    worst = np.argsort(own[:count] - sound[:count])[-_WORST_SAMPLES:]
    return float(own[worst].mean()), float(sound[worst].mean())
