"""Keeps the whole body off the points where the rays have lately met an edge."""

import math
from typing import Any

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats

SCANS_KEPT = 24
_SCAN_EVERY_M, _SCAN_EVERY_S = 0.25, 0.2  # whichever comes first
NOWHERE_M = -1e3  # behind the car, where no point counts
_SHIFTS, WAYS_ON = 10, 32  # the arcs that are tried on each side, and those that may follow each
_CROSSED_M = 0.25  # any deeper counts the same, so that no arc aims between two points
_BESIDE = 0.3  # of the way to the nose: no steering moves the body from a point behind that
_FADE_M = 2.0  # at the far end, points count less and less
_SLOWED = 1.5  # the way on may be so much tighter than the grip allows at this speed
_WALLED_SHARE = 0.85  # of half the car's width; a hairpin may take the nose less far over
_Pose = tuple[float, float, float]


@inline
def note_returns(
    given: Any, memory: Any, points: Any, rays: Any, ranges: Floats, speed: float, yaw_rate: float
) -> None:
    """`points` is (scan, ray, x and y), in the car's frame."""
    driven, turned = speed * given.period_s, yaw_rate * given.period_s
    cos, sin = math.cos(turned), math.sin(turned)
    for scan in range(SCANS_KEPT):
        for i in range(len(rays)):
            x, y = points[scan, i, 0] - driven, points[scan, i, 1]
            points[scan, i, 0], points[scan, i, 1] = cos * x + sin * y, cos * y - sin * x
    memory.scans += min(max(driven / _SCAN_EVERY_M, given.period_s / _SCAN_EVERY_S), 1.0)
    scan = int(memory.scans) % SCANS_KEPT
    for i in range(len(rays)):
        x, y = NOWHERE_M, 0.0
        if ranges[i] < math.inf:
            x = given.mount_x_m - speed * given.ray_delay_s + ranges[i] * rays[i].cos
            y = ranges[i] * rays[i].sin - yaw_rate * given.ray_delay_s * x
        points[scan, i, 0], points[scan, i, 1] = x, y


@inline
def guarded(
    given: Any, points: Any, worst: Floats, steer: float, most: float, speed: float, yaw_rate: float
) -> tuple[float, float]:
    """The steering near `steer` that is clear and leaves a way on, and the clearance it lacks.

    `worst` is scratch, with a place for each of `WAYS_ON`.
    """
    bend, limit = math.tan(steer) / given.wheelbase, math.tan(most) / given.wheelbase
    held_m = given.guard_held_m + given.guard_held_s * speed / given.speed_scale
    start = _after((0.0, 0.0, 0.0), speed * given.guard_lead_s, yaw_rate * given.guard_lead_s)
    best, least, left_over = bend, math.inf, 0.0
    for number in range(1, 2 * _SHIFTS + 2):  # outwards from the rules' own, at first closely
        side = 1 - 2 * (number % 2)
        tried = bend + (number // 2 / _SHIFTS) ** 2 * (side * limit - bend)
        cost = ((tried - bend) * (held_m + given.nose_m) ** 2 / 2) ** 2
        if cost < least:
            lacking = _lacking(given, points, worst, start, tried, held_m, limit)
            cost += given.guard_strength * lacking**2
            if cost < least:
                best, least, left_over = tried, cost, lacking
    return math.atan(best * given.wheelbase), left_over


@inline
def is_walled_in(given: Any, points: Any) -> bool:
    """Whether every arc up to full lock takes the body well across an edge."""
    sharpest = math.tan(given.lock) / given.wheelbase
    for way in range(WAYS_ON):
        bend, least = _bend_of(way, sharpest), math.inf
        for scan in range(SCANS_KEPT):
            for i in range(points.shape[1]):
                x, y = points[scan, i, 0], points[scan, i, 1]
                if x > given.mount_x_m:
                    least = min(least, _clearance(given, bend, x, y))
        if least > -_WALLED_SHARE * given.half_width_m:
            return False
    return True


@inline
def _lacking(
    given: Any, points: Any, worst: Floats, start: _Pose, bend: float, held_m: float, limit: float
) -> float:
    """Of clearance, if the car holds that curvature so far and then takes the best way on."""
    end, reach = _after(start, held_m, bend * held_m), given.nose_m + given.guard_ahead_m
    first = start[0], start[1], math.cos(start[2]), math.sin(start[2])
    second = end[0], end[1], math.cos(end[2]), math.sin(end[2])
    limit = min(_SLOWED * limit, given.guard_lock_share * math.tan(given.lock) / given.wheelbase)
    wanted, near = given.guard_clearance_m, 0.0
    for way in range(WAYS_ON):
        worst[way] = 0.0
    for scan in range(SCANS_KEPT):
        for i in range(points.shape[1]):
            x, y = _local(first, points[scan, i, 0], points[scan, i, 1])
            on_x, on_y = _local(second, points[scan, i, 0], points[scan, i, 1])
            if x < _BESIDE * given.nose_m or on_x**2 + on_y**2 > reach**2:
                continue
            if on_x < (0.0 if bend * on_y > 0 else given.nose_m):
                near = max(near, wanted - max(_clearance(given, bend, x, y), -_CROSSED_M))
            if on_x > 0:
                weight = min((reach - math.sqrt(on_x**2 + on_y**2)) / _FADE_M, 1.0)
                for way in range(WAYS_ON):
                    clear = _clearance(given, _bend_of(way, limit), on_x, on_y)
                    worst[way] = max(worst[way], weight * (wanted - max(clear, -_CROSSED_M)))
    far = math.inf
    for way in range(WAYS_ON):
        far = min(far, worst[way])
    return math.hypot(near, far)


@inline
def _bend_of(way: int, sharpest: float) -> float:
    return sharpest * (2 * way / (WAYS_ON - 1) - 1)


@inline
def _after(pose: _Pose, driven: float, turned: float) -> _Pose:
    x, y, yaw = pose
    return (
        x + driven * math.cos(yaw + turned / 2),
        y + driven * math.sin(yaw + turned / 2),
        yaw + turned,
    )


@inline
def _local(frame: tuple[float, float, float, float], x: float, y: float) -> tuple[float, float]:
    at_x, at_y, cos, sin = frame
    return cos * (x - at_x) + sin * (y - at_y), cos * (y - at_y) - sin * (x - at_x)


@inline
def _clearance(given: Any, bend: float, x: float, y: float) -> float:
    """Of a point from what the body sweeps on an arc: its rear axle inside, its nose outside."""
    half, turn = given.half_width_m, abs(bend) / 2
    inwards = math.copysign(1.0, bend) * y - turn * (x * x + y * y - half * half)
    return float(max(inwards - half, -inwards - half - turn * min(x, given.nose_m) ** 2))
