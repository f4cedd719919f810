"""`sensors.rays.cast_rays` for many cars: the same ranges, with no division for each ray.

The innermost step is written as LLVM vectors. As a loop it is so short that for some processors
the compiler unrolls it first, and then leaves it scalar, at five times the cost.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fsai_sim.sensors.rays import RAY_SCRATCH
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.trigonometry import cos_and_sin

_GROUP = RAY_SCRATCH // 3  # the scratch holds a group's x, then y, then 1 / range
_VECTOR = ir.VectorType(ir.DoubleType(), _GROUP)


@intrinsic  # type: ignore[untyped-decorator]
def _meet_edge(_: Any, scratch: Any, edge: Any) -> Any:
    """A ray (dx, dy) that parts the edge's two ends meets it at 1 / (a dx + b dy).

    An end that two edges share is put on a side by the same products, so no ray slips between.
    """

    def build(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        def for_each_ray(value: Any) -> Any:
            first = code.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
            return code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _GROUP)(None))

        data = context.make_array(scratch)(context, code, arguments[0]).data
        places = [
            code.bitcast(code.gep(data, [ir.IntType(32)(row * _GROUP)]), _VECTOR.as_pointer())
            for row in range(3)
        ]
        dx, dy, nearest = (code.load(place, align=8) for place in places)
        x1, y1, x2, y2, a, b = (for_each_ray(code.extract_value(arguments[1], n)) for n in range(6))
        sides = [
            code.fcmp_ordered(">", code.fmul(x, dy), code.fmul(y, dx))
            for x, y in ((x1, y1), (x2, y2))
        ]
        nearness = code.fadd(code.fmul(a, dx), code.fmul(b, dy))
        is_hit = code.and_(code.xor(*sides), code.fcmp_ordered(">", nearness, nearest))
        code.store(code.select(is_hit, nearness, nearest), places[2], align=8)

    return types.void(scratch, edge), build


@inline
def cast_many_rays(
    x: float,
    y: float,
    yaw: float,
    fan: Floats,
    edges: Floats,
    candidates: range,
    reach: float,
    scratch: Floats,
    ranges: Floats,
) -> None:
    cos, sin = cos_and_sin(yaw)
    for first in range(0, len(ranges), _GROUP):
        for ray in range(_GROUP):
            forward, left = fan[0, np.uintp(first + ray)], fan[1, np.uintp(first + ray)]
            scratch[ray] = cos * forward - sin * left
            scratch[_GROUP + ray] = sin * forward + cos * left
            scratch[2 * _GROUP + ray] = 0.0
        for candidate in candidates:
            edge = np.uintp(candidate)  # which spares numba's test for a negative index
            x1, y1 = edges[edge, 0] - x, edges[edge, 1] - y
            x2, y2 = edges[edge, 2] - x, edges[edge, 3] - y
            inverse = 1.0 / (x1 * y2 - y1 * x2)
            _meet_edge(scratch, (x1, y1, x2, y2, (y2 - y1) * inverse, (x1 - x2) * inverse))
        for ray in range(min(_GROUP, len(ranges) - first)):
            distance = 1.0 / scratch[2 * _GROUP + ray]
            ranges[np.uintp(first + ray)] = distance if distance <= reach else math.inf
