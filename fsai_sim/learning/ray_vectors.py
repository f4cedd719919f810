"""`sensors.rays.cast_rays` for many cars: the same ranges, with no division for each ray.

Seen from the sensor, a ray's direction is a p + b q for the two ends p and q of an edge. It meets
the edge if neither a nor b is negative, and then 1 / (a + b) away. The loop over edges is written
as LLVM vectors, since numba's loops cannot keep a fan of rays in registers.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fsai_sim.sensors.rays import RAY_SCRATCH
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats

_GROUP = RAY_SCRATCH // 3  # rays cast together, as `fan_of` pads them
_LANES = 8  # a power of two: LLVM takes a vector of any other size apart at each turn of a loop
_SEAM = 1e-12  # so that no ray slips between two edges, at the cone that they share
_INDEX = ir.IntType(32)
_FUSED = ("contract",)


def _each_lane(value: float) -> Any:
    return ir.VectorType(ir.DoubleType(), _LANES)([value] * _LANES)


class _Vectors:
    def __init__(self, code: Any) -> None:
        self._code = code

    def at(self, data: Any, offset: Any, size: int) -> Any:
        kind = ir.VectorType(ir.DoubleType(), size).as_pointer()
        return self._code.bitcast(self._code.gep(data, [offset]), kind)

    def pack(self, *values: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), len(values))(None)
        for lane, value in enumerate(values):
            vector = self._code.insert_element(vector, value, _INDEX(lane))
        return vector

    def pick(self, vector: Any, lanes: list[int]) -> Any:
        return self._code.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(lanes))(lanes))

    def cross(self, x1: Any, y1: Any, x2: Any, y2: Any) -> Any:
        products = (self._code.fmul(*pair, flags=_FUSED) for pair in ((x1, y2), (y1, x2)))
        return self._code.fsub(*products, flags=_FUSED)


@intrinsic  # type: ignore[untyped-decorator]
def _nearest_edges(_: Any, *given: Any) -> Any:
    """Of a sensor (x, y, cos, sin), a group's cosines and sines, the edges, the first and the last.

    Writes each ray's range to the last argument, an array.
    """

    def build(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        sensor, cosines, sines, edges, first, last, ranges = (
            context.make_array(kind)(context, code, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(given, cgutils.unpack_tuple(code, arguments[0]), strict=True)
        )
        vectors = _Vectors(code)
        x, y, *heading = cgutils.unpack_tuple(code, sensor)
        cos, sin = (vectors.pick(vectors.pack(each), [0] * _LANES) for each in heading)
        origin, parts = vectors.pack(x, y, x, y), []
        for at in map(_INDEX, range(0, _GROUP, _LANES)):
            ahead, left = (code.load(vectors.at(a, at, _LANES), align=8) for a in (cosines, sines))
            dx = vectors.cross(cos, sin, left, ahead)
            dy = vectors.cross(sin, code.fneg(cos), left, ahead)
            parts.append((at, dx, dy, cgutils.alloca_once_value(code, _each_lane(0.0))))
        with cgutils.for_range(code, last, start=first) as loop:
            row = vectors.at(edges, code.mul(loop.index, loop.index.type(4)), 4)
            ends = code.fsub(code.load(row, align=8), origin)
            products = code.fmul(ends, vectors.pick(ends, [3, 2, 1, 0]))
            area = code.fsub(vectors.pick(products, [0] * 4), vectors.pick(products, [1] * 4))
            scaled = code.fdiv(ends, area)
            px, py, qx, qy = (vectors.pick(scaled, [lane] * _LANES) for lane in range(4))
            for _, dx, dy, nearest in parts:
                a, b = vectors.cross(dx, dy, qx, qy), vectors.cross(px, py, dx, dy)
                least = code.select(code.fcmp_ordered("<", a, b), a, b)
                is_hit = code.fcmp_ordered(">=", least, _each_lane(-_SEAM))
                nearness, held = (
                    code.select(is_hit, code.fadd(a, b), _each_lane(0.0)),
                    code.load(nearest),
                )
                code.store(
                    code.select(code.fcmp_ordered(">", nearness, held), nearness, held), nearest
                )
        for at, _, _, nearest in parts:
            distances = code.fdiv(_each_lane(1.0), code.load(nearest))
            code.store(distances, vectors.at(ranges, at, _LANES), align=8)

    return types.void(types.StarArgTuple.from_types(given)), build


@inline
def cast_many_rays(
    sensor: tuple[float, float, float, float],
    fan: Floats,
    edges: Floats,
    first: int,
    last: int,
    reach: float,
    ranges: Floats,
) -> None:
    """`sensor` is x, y, cos and sin. `ranges` is as long as the fan, with its padding."""
    for group in range(0, len(ranges), _GROUP):
        cosines, sines, own = fan[0, group:], fan[1, group:], ranges[group:]
        _nearest_edges(sensor, cosines, sines, edges, np.intp(first), np.intp(last), own)
        for ray in range(_GROUP):
            own[ray] = own[ray] if own[ray] <= reach else math.inf


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start to load a row of a table into the cache. The row need not exist."""

    def build(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        table = context.make_array(array)(context, code, arguments[0])
        index = context.cast(code, arguments[1], row, types.intp)
        offset = code.mul(index, code.extract_value(table.strides, 0))
        place = code.gep(code.bitcast(table.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [place.type, *[_INDEX] * 3])
        function = cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch.p0")
        code.call(function, [place, _INDEX(0), _INDEX(3), _INDEX(1)])  # read, keep, data

    return types.void(array, row), build
