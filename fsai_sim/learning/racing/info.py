"""The truth about every car, for `info` and for a user's own functions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.controllers.policy.own_function import LANE_POSITION, TRUE_MOTION
from fsai_sim.learning.racing.kernels.courses import Courses
from fsai_sim.learning.racing.kernels.episodes import Task, gap_to_cones
from fsai_sim.learning.vector_infos import Infos
from fsai_sim.support.compiling import compiled_for, inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.track.lane import SPACING_M
from fsai_sim.track.lane_position import lane_position
from fsai_sim.track.lane_rules import edge_contact
from fsai_sim.vehicle import rows

TOTALS = {
    "return": "reward_sum",
    "seconds": "seconds",
    "progress_m": "progress",
    "touching_m": "touched_m",
}
STATE = *TRUE_MOTION, "ax_mps2", "ay_mps2", "steer_rad"  # a fleet's first rows
_MEASURES = *LANE_POSITION, "lap_m", "cone_gap_m", "off_lane"


class Describer:
    def __init__(self, task: Task, courses: Courses, records: NDArray[Any]) -> None:
        self._given, self._records = (task, courses, records), records
        self._measure = compiled_for(_measure, *self._given, np.zeros((2, 2)), np.zeros((2, 2)))

    def describe(self, states: list[Floats]) -> Infos:
        """`states` are those of the fleets among which the records' cars are shared."""
        state = np.hstack([each[: len(STATE)] for each in states])
        table = np.empty((len(_MEASURES), len(self._records)))
        self._measure(*self._given, state, table)
        info = dict(zip(STATE + _MEASURES, (*state, *table), strict=True))
        info["off_lane"], info["cone_contact"] = info["off_lane"] > 0, info["cone_gap_m"] <= 0
        info["track"], info["flag"] = self._records["track"].copy(), self._records["flag"] > 0
        return info | totals_of(self._records)


def totals_of(records: NDArray[Any]) -> Infos:
    """Of each car's episode so far."""
    return {key: records[field].copy() for key, field in TOTALS.items()}


@inline
def _measure(
    task: Task, courses: Courses, records: NDArray[Any], state: Floats, table: Floats
) -> None:
    for i in range(len(records)):
        car, x, y, yaw = records[i], state[rows.X, i], state[rows.Y, i], state[rows.YAW, i]
        cos, sin = cos_and_sin(yaw)
        pose = x, y, cos, sin
        front_x, front_y = x + cos * task.wheelbase, y + sin * task.wheelbase
        offset, error, curvature = lane_position(courses.route, car.station, front_x, front_y, yaw)
        point, lap = round(car.station / SPACING_M), courses.laps[car.track, 1]
        beside = range(courses.windows[point, 0], courses.windows[point, 1])
        at_edge = edge_contact(task.outline, 0.0, task.wheelbase, pose, courses.edges, beside)[1]
        width, along = courses.widths[point], (car.station - courses.starts[car.track, 3]) % lap
        gap, off = gap_to_cones(task, courses, car.track, pose), at_edge or abs(offset) > width / 2
        values = offset, error, curvature, width, along, lap, gap, 1.0 if off else 0.0
        for row in range(len(values)):
            table[row, i] = values[row]
