"""The edges that rays are cast at, for a car that has only its detections and its odometry."""

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.stack.planning.corridor import Corridor, Landmarks
from fsai_sim.stack.planning.gate_scores import REAL
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track import obstructions
from fsai_sim.track.cone_edges import (
    BLUENESS,
    MOST_CONES,
    SIGHTINGS,
    UNSEEN,
    X,
    Y,
    carry_cones,
    remember_cones,
)
from fsai_sim.track.cones import CONE_RADIUS_M, Colour
from fsai_sim.track.obstructions import CLOSES, RADIUS, SIDE, lines_round
from fsai_sim.vehicle.parameters import Body

_JOINED_TO, _CLOSES = UNSEEN + 1, UNSEEN + 2  # more columns of the table: a thing's SIDE and CLOSES
_BLUE, _YELLOW, _UNKNOWN = int(Colour.BLUE), int(Colour.YELLOW), int(Colour.UNKNOWN)
_LEAST_WEIGHT = 0.5  # of a cone's newest sighting
_OBSTRUCTS_AFTER = 3  # sightings
_COLOURLESS_RADIUS_M = 0.3  # a detector gives no size, and it may be no cone


class LaneOutline:
    """The gate search's lane among the cones of the last few frames, and no other lane."""

    def __init__(self, sensor: ConeSettings, body: Body) -> None:
        self._corridor = Corridor(sensor.range_m, whole_track=False)
        self._colour_reach, self._car_width_m = float(sensor.colour_range_m), float(body.width_m)
        table = self._table = np.zeros((MOST_CONES, _CLOSES + 1))
        self._count, pose = 0, (0.0, 0.0, 0.0)
        self._take_in = compiled_for(_take_in, table, 0, pose, table, np.zeros(0, np.uint8), 0.0)
        self._edges = compiled_for(_edges, self._corridor.gates, table, 0.0)

    def edges_after(self, cones: DetectedCones, seen_from: Pose) -> Floats:
        x, y, yaw = seen_from
        self._count, places, colours, inspected = self._take_in(
            self._table, self._count, (x, y, yaw), *cones[1:3], self._colour_reach
        )
        self._corridor.update(seen_from, Landmarks(places, colours, inspected))
        gates = np.ascontiguousarray(self._corridor.gates)
        return self._edges(gates, self._table[: self._count], self._car_width_m)


@kernel
def _take_in(
    table: Floats,
    count: int,
    pose: tuple[float, float, float],
    positions: Floats,
    colours: NDArray[np.uint8],
    colour_reach: float,
) -> tuple[int, Floats, NDArray[np.uint8], NDArray[np.bool_]]:
    """The count of the table's rows, and the landmarks.

    A cone must have been seen twice, unless it is still too far away to show a colour: without
    those the lane's far end has holes, and clutter may look the likelier way on.
    """
    carry_cones(table, count, pose, positions)
    needed = 2 if count else 1
    count = remember_cones(table, count, pose, positions, colours, _LEAST_WEIGHT)
    places, kinds, inspected = (
        np.empty((count, 2)),
        np.empty(count, np.uint8),
        np.empty(count, np.bool_),
    )
    found = 0
    for cone in table[:count]:
        is_near = (cone[X] - pose[0]) ** 2 + (cone[Y] - pose[1]) ** 2 < (0.9 * colour_reach) ** 2
        if cone[SIGHTINGS] >= needed or not is_near:
            places[found, 0], places[found, 1], blueness = cone[X], cone[Y], cone[BLUENESS]
            kinds[found] = _BLUE if blueness > 0 else _YELLOW if blueness < 0 else _UNKNOWN
            inspected[found] = blueness != 0 or is_near
            found += 1
    return count, places[:found], kinds[:found], inspected[:found]


@kernel
def _edges(gates: Floats, table: Floats, car_width_m: float) -> Floats:
    things, count = np.empty((len(table), CLOSES + 1)), 0
    for cone in table:
        if cone[SIGHTINGS] >= _OBSTRUCTS_AFTER:
            thing, count = things[count], count + 1
            thing[obstructions.X], thing[obstructions.Y] = cone[X], cone[Y]
            thing[RADIUS] = CONE_RADIUS_M if cone[BLUENESS] else _COLOURLESS_RADIUS_M
            thing[SIDE], thing[CLOSES] = cone[_JOINED_TO], cone[_CLOSES]
    lines, count = lines_round(gates, things[:count], car_width_m), 0
    for cone in table:
        if cone[SIGHTINGS] >= _OBSTRUCTS_AFTER:
            cone[_JOINED_TO], cone[_CLOSES] = things[count, SIDE], things[count, CLOSES]
            count += 1

    edges, count, is_lane = np.empty((2 * len(gates) + len(lines), 4)), 0, False
    for gate in range(len(gates)):
        for side in range(2):
            end, last = gates[gate, side], gates[max(gate - 1, 0), side]
            is_lane |= end[REAL] > 0
            if end[0] != last[0] or end[1] != last[1]:
                edge, count = edges[count], count + 1
                edge[0], edge[1], edge[2], edge[3] = last[0], last[1], end[0], end[1]
    for line in lines:
        for column in range(4):
            edges[count, column] = line[column]
        count += 1
    return edges[: count * is_lane]
