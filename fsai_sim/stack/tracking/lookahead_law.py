"""One step of the lookahead tracker: checkpoints, a target speed, the steering and the push."""

import math
from typing import Any, NamedTuple

from fsai_sim.stack.resampling import RUN_OUT_M
from fsai_sim.stack.tracking.checkpoints import lay_checkpoints, point_at
from fsai_sim.stack.tracking.slip_control import limit_slip
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane import Route
from fsai_sim.track.locate import locate

_MIN_SPEED_MPS = 1.0  # keeps the time to react finite at rest
_MIN_GRIP_LEFT = 0.25
_SLIDING_RAD, _SPINNING_RAD = 0.08, 0.14  # of the rear axle: between them the pedals are eased
_COUNTERSTEER = 1.5  # for each radian of slip beyond the first of those
_DAMPED_MPS = 10.0  # slower, the yaw follows the late steering at once, and damping would shake it
_CHORD_M = 1.5  # each way, for the path's own heading and curvature
_CREEP_MPS = 2.5  # past the last cones in sight
_UNSEEN_CORNER_M = 15.0  # the radius assumed for what lies beyond the horizon


class Course(NamedTuple):
    """What changes only with the path, and the arrays that a step fills."""

    route: Route  # with its corners cut, if it has no speeds
    end_m: float
    speeds: Floats  # the planner's, if it gave any
    rooms: Floats  # the recent distances to the path's end
    points: Floats  # the checkpoints, in `base_link`
    most_push: Floats  # of `limit_slip`


@inline
def follow(
    laws: Any, course: Course, motion: Any, wheels: Any, station: float, most_speed: float
) -> tuple[float, float, tuple[int, int, float, float]]:
    """The steering angle and the acceleration. `laws` is a record of the tuning and the car.

    The rest is for display: the count of checkpoints, the speed's one, and the steering's aim.
    """
    law, points, ((x, y, yaw), vx, slide, yaw_rate) = laws[0], course.points, motion
    speed, lead, cos, sin = max(vx, 0.0), law.lead_s, math.cos(yaw), math.sin(yaw)
    # Plan from where the car will be when this command takes hold.
    ahead, left, turn = speed * lead, (slide + speed * yaw_rate * lead / 2) * lead, yaw_rate * lead
    soon_x, soon_y = x + cos * ahead - sin * left, y + sin * ahead + cos * left
    station = locate(course.route, soon_x, soon_y, station)[0]
    reach, furthest = law.steering_horizon * speed, len(points) - 3.0
    reach = math.floor(reach) + 1.0 if law.whole_checkpoints else max(reach + 0.5, 1.0)
    whole, part = int(min(reach, furthest)), reach % 1
    for_speed = int(min(law.speed_horizon * speed + 1, furthest))
    points = points[: max(for_speed, whole) + 3]
    lay_checkpoints(course.route, station, law.spacing_m, x, y, yaw, points)
    aim_x = points[whole + 1, 0] + part * (points[whole + 2, 0] - points[whole + 1, 0])
    aim_y = points[whole + 1, 1] + part * (points[whole + 2, 1] - points[whole + 1, 1])

    slip, moving = math.atan2(slide, max(speed, _CREEP_MPS)), max(speed, _MIN_SPEED_MPS)
    usual_slip = min(max(slip, -_SLIDING_RAD), _SLIDING_RAD)
    dx, dy, cos, sin = aim_x - ahead, aim_y - left, math.cos(turn), math.sin(turn)
    heading_error = math.atan2(cos * dy - sin * dx, cos * dx + sin * dy) - usual_slip
    # Turning by twice the error within the time to react arrives on the checkpoint. More lock
    # than the tyres can use only leaves the rack too far to come back.
    grip = law.grip * _load(law, speed)
    spare = (law.steering_share - 1) * (1 - 2 * _spinning(slip))  # a sliding rear needs less
    usable = (1 + spare) * grip / moving**2
    curvature = 2 * heading_error / math.sqrt(dx * dx + dy * dy)
    cos, sin = math.cos(yaw), math.sin(yaw)
    aim = x + cos * aim_x - sin * aim_y, y + sin * aim_x + cos * aim_y
    curvature -= law.feedforward * _pursuit_error(course.route, station, aim)
    if law.slows_when_wide:  # it then needs more curvature than its path has
        most_speed = min(most_speed, math.sqrt(law.steering_share * grip / abs(curvature)))
    curvature = min(max(curvature, -usable), usable)
    target = min(_speed_allowed(law, course, points, station, speed), most_speed)
    push = _push_for(law, target, speed, max(abs(yaw_rate), speed * abs(curvature)), slide)
    car, most_drive = (law.wheelbase, law.track, law.rpm_per_mps), course.most_push[0]
    push = limit_slip(course.most_push, push, law.period_s, car, (vx, slide, yaw_rate), wheels)
    if course.most_push[0] > most_drive:  # no wheel spins
        course.most_push[0] += law.drive_recovery_per_s * law.grip * law.period_s
    damping = law.yaw_damping * min(speed / _DAMPED_MPS, 1.0) ** 2
    curvature += damping * (speed * curvature - yaw_rate) / moving
    steer = math.atan(law.wheelbase * curvature) + _COUNTERSTEER * (slip - usual_slip)
    return steer, push, (len(points), for_speed + 1, aim_x, aim_y)


@inline
def _pursuit_error(route: Route, station: float, aim: tuple[float, float]) -> float:
    """How much more than the path a car that is on it would turn, if it only pursued the aim."""
    x, y = point_at(route, station)
    back_x, back_y = point_at(route, station - _CHORD_M)
    on_x, on_y = point_at(route, station + _CHORD_M)
    along_x, along_y, dx, dy = on_x - back_x, on_y - back_y, aim[0] - x, aim[1] - y
    to_aim = math.atan2(along_x * dy - along_y * dx, along_x * dx + along_y * dy)
    bend = along_x * (on_y - y) - along_y * (on_x - x)
    return 2 * to_aim / max(math.sqrt(dx * dx + dy * dy), 1e-6) - bend / _CHORD_M**3


@inline
def _push_for(law: Any, target: float, speed: float, yaw_rate: float, slide: float) -> float:
    wanted = (target - speed) / (law.spacing_m / max(speed, law.spacing_m)) if target else -math.inf
    # Too fast in a bend, it would have no grip left to slow with, and so stay too fast.
    grip = law.grip * _load(law, speed)
    least = max(_MIN_GRIP_LEFT, min(-wanted / grip / 2, law.late_braking_share))
    limit = max(_grip_left(speed * yaw_rate / grip, law.grip_exponent), least) * grip
    if not target:  # a straight teaches nothing of the grip, and the stop cannot wait
        limit *= max(law.told_grip / law.grip, 1.0)
    limit *= max(1 - _spinning(slide / max(speed, _CREEP_MPS)), 0.5)
    return min(max(wanted, -limit), limit)


@inline
def _spinning(slip: float) -> float:
    return min(max((abs(slip) - _SLIDING_RAD) / (_SPINNING_RAD - _SLIDING_RAD), 0.0), 1.0)


@inline
def _speed_allowed(law: Any, course: Course, points: Floats, station: float, speed: float) -> float:
    """For the corners; and the planner's, or one that lets it creep where the path ends."""
    room, rooms = course.end_m - station, course.rooms
    for i in range(len(rooms) - 1, 0, -1):
        rooms[i] = rooms[i - 1]
        room = min(room, rooms[i])
    rooms[0], count = course.end_m - station, len(course.speeds)
    if rooms[0] < -RUN_OUT_M:
        return 0.0
    if count:
        index = round((station + law.spacing_m) / course.route.spacing)
        index = index % count if course.route.closed else min(max(index, 0), count - 1)
        most, seen = course.speeds[index], math.inf
    else:  # the end nearly always moves on, so its stop may take all that the brakes have
        braking = min(law.grip, law.brakes)
        most = math.sqrt(_CREEP_MPS**2 + 2 * braking * max(room - law.spacing_m, 0.0))
        seen = (room - law.doubted_m) / law.spacing_m
    return float(min(_target_speed(points, seen, law, speed), most))


@inline
def _load(law: Any, speed: float) -> float:
    """On the tyres, in weights of the car."""
    return float(1 + law.downforce * speed * speed)


@inline
def _grip_left(used: float, exponent: float) -> float:
    """The share for the pedals. Braking unloads the rear tyres, so it is less than a circle's."""
    return math.pow(1 - math.pow(min(used, 1.0), exponent), 1 / exponent)


@inline
def _target_speed(points: Floats, seen: float, law: Any, speed: float) -> float:
    """The speed at the next checkpoint from which the car can slow for every later one.

    The path ends `seen` checkpoints ahead.
    """
    target, later_curvature = math.sqrt(law.cornering * _UNSEEN_CORNER_M), math.nan
    for row in range(len(points) - 2, 0, -1):
        in_x, in_y = points[row, 0] - points[row - 1, 0], points[row, 1] - points[row - 1, 1]
        out_x, out_y = points[row + 1, 0] - points[row, 0], points[row + 1, 1] - points[row, 1]
        spacing = (math.sqrt(in_x**2 + in_y**2) + math.sqrt(out_x**2 + out_y**2)) / 2
        curvature = math.atan2(in_x * out_y - in_y * out_x, in_x * out_x + in_y * out_y) / spacing
        lock = min(abs(curvature) * law.turning_radius, 1.0)  # near it the front tyres scrub
        cornering = law.cornering * (1 - law.lock_loss * lock**4)
        if row > 1:
            braking_m = spacing
            if row - 1 <= max(seen, 1.0) < row:
                target = min(target, math.sqrt(law.cornering * law.unseen_radius_m))
                braking_m *= 1 + max(seen - row + 1, 0.0)
            later = target
            for _ in range(2):  # the second time, with the speed halfway
                halfway = math.sqrt((target**2 + later**2) / 2)
                load = _load(law, halfway)
                used = halfway**2 * abs(curvature) / (cornering * load)
                braking = law.braking_share * min(law.grip * load, law.brakes)
                slowing = _grip_left(used, law.grip_exponent) * braking
                target = math.sqrt(later**2 + 2 * slowing * braking_m)
        unaided = max(abs(curvature) - cornering * law.downforce, 0.0)  # by the downforce
        most = math.sqrt(cornering / unaided)
        if row == 1 and most > speed:  # the car is here already, and the bend may be opening
            most = speed + law.exit_gain * (most - speed)
        target = min(target, most)
        if not math.isnan(later_curvature):  # the steering needs time to swing
            swing = law.wheelbase * abs(curvature - later_curvature)
            target = min(target, law.steer_rate * spacing / swing)
        later_curvature = curvature
    return min(target, law.max_speed_mps)
