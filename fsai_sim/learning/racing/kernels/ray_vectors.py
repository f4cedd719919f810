"""A faster `cast_rays`, for training: the same ranges to six digits, with no division a ray.

Seen from the sensor, a ray's direction is a p + b q for the two ends p and q of an edge. It meets
the edge if 0 <= a < a + b, and then 1 / (a + b) away. Both a and the nearness a + b are linear in
the direction. Their factors are found in float64, and applied to the rays in float32. The loops
are written as LLVM vectors, since numba's cannot keep a fan of rays in registers.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.track.ray_casting import RAY_SCRATCH

_GROUP = RAY_SCRATCH // 3  # rays cast together, as `fan_of` pads them
_RAYS = 16  # in a vector. A power of two: LLVM takes any other apart at each turn of a loop
_PARTS = [(at, min(_RAYS, _GROUP - at)) for at in range(0, _GROUP, _RAYS)]  # first rays, and counts
_LANES, _BLOCK = 8, 64  # edges: whose factors are found at once, and are kept
_SEAM = 1e-5  # of an edge, added at each end, so that no ray slips through at a cone
_INDEX, _SINGLE, _DOUBLE = ir.IntType(32), ir.FloatType(), ir.DoubleType()
_FUSED = ("contract",)


def _filled(kind: Any, size: int, value: float) -> Any:
    return ir.VectorType(kind, size)([value] * size)


class _Vectors:
    def __init__(self, code: Any) -> None:
        self._code = code

    def at(self, data: Any, offset: Any, size: int) -> Any:
        place = self._code.gep(data, [offset])
        return self._code.bitcast(place, ir.VectorType(data.type.pointee, size).as_pointer())

    def pick(self, vector: Any, lanes: Sequence[int]) -> Any:
        chosen = ir.VectorType(_INDEX, len(lanes))(list(lanes))
        return self._code.shuffle_vector(vector, vector, chosen)

    def spread(self, value: Any, size: int) -> Any:
        one = self._code.insert_element(ir.VectorType(value.type, 1)(None), value, _INDEX(0))
        return self.pick(one, [0] * size)

    def single(self, vector: Any) -> Any:
        return self._code.fptrunc(vector, ir.VectorType(_SINGLE, vector.type.count))

    def cross(self, x1: Any, y1: Any, x2: Any, y2: Any) -> Any:
        products = (self._code.fmul(*pair, flags=_FUSED) for pair in ((x1, y2), (y1, x2)))
        return self._code.fsub(*products, flags=_FUSED)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self._code.module, kind, f"llvm.{name}")
        return self._code.call(function, arguments)

    def edges(self, table: Any, first: Any, last: Any) -> list[Any]:
        """x1, y1, x2 and y2 of `_LANES` edges. Nothing is read from the `last` on."""
        code, size = self._code, 4 * _LANES
        rows = ir.VectorType(_INDEX, size)([lane // 4 for lane in range(size)])
        wanted = code.icmp_signed(
            "<", rows, self.spread(code.trunc(code.sub(last, first), _INDEX), size)
        )
        place, zeros = (
            self.at(table, code.mul(first, first.type(4)), size),
            _filled(_DOUBLE, size, 0.0),
        )
        ends = self.call(f"masked.load.v{size}f64.p0", zeros.type, place, _INDEX(8), wanted, zeros)
        return [self.pick(ends, range(column, size, 4)) for column in range(4)]


def _factors(code: Any, sensor: list[Any], ends: list[Any]) -> list[Any]:
    """q and q - p in the sensor's frame, over p x q. Crossed with a ray: a, and a + b."""
    vectors, zero = _Vectors(code), _filled(_SINGLE, _LANES, 0.0)
    (x, y, cos, sin), (x1, y1, x2, y2) = sensor, ends
    seam, longer = (_filled(_DOUBLE, _LANES, each) for each in (_SEAM, 1 + 2 * _SEAM))
    span, end = (code.fsub(x2, x1), code.fsub(y2, y1)), (code.fsub(x2, x), code.fsub(y2, y))
    qx, qy = (code.fadd(end[k], code.fmul(seam, span[k])) for k in (0, 1))
    span = code.fmul(longer, span[0]), code.fmul(longer, span[1])
    area = vectors.single(vectors.cross(qx, qy, *span))
    per_area = code.fdiv(_filled(_SINGLE, _LANES, 1.0), area)
    per_area = code.select(code.fcmp_ordered("!=", area, zero), per_area, zero)
    return [
        code.fmul(per_area, vectors.single(vectors.cross(*axis, *vector)))
        for vector in ((qx, qy), span)
        for axis in ((sin, code.fneg(cos)), (cos, sin))
    ]


def _meet(code: Any, dx: Any, dy: Any, factors: list[Any], nearest: Any) -> None:
    """Floats above zero are ordered as their bits are, and unsigned, a negative one is greater."""
    vectors, held = _Vectors(code), code.load(nearest)
    spread = [vectors.spread(each, _RAYS) for each in factors]
    a, nearness = (
        code.bitcast(vectors.cross(dx, dy, *spread[k : k + 2]), held.type) for k in (0, 2)
    )
    nearer = vectors.call(f"smax.v{_RAYS}i32", held.type, held, nearness)
    code.store(code.select(code.icmp_unsigned("<", a, nearness), nearer, held), nearest)


@intrinsic  # type: ignore[untyped-decorator]
def _nearest_edges(_: Any, *given: Any) -> Any:
    """Of a sensor (x, y, cos, sin), a group's cosines and sines, the edges, first, last and reach.

    Writes each ray's range to the last argument, an array.
    """

    def build(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        pose, cosines, sines, edges, first, last, reach, ranges = (
            context.make_array(kind)(context, code, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(given, cgutils.unpack_tuple(code, arguments[0]), strict=True)
        )
        vectors, index, parts = _Vectors(code), first.type, []
        sensor = [vectors.spread(each, _LANES) for each in cgutils.unpack_tuple(code, pose)]
        for at, size in _PARTS:
            given_rays = (
                code.load(vectors.at(row, index(at), size), align=8) for row in (cosines, sines)
            )
            dx, dy = (
                vectors.pick(vectors.single(row), np.resize(range(size), _RAYS).tolist())
                for row in given_rays
            )
            parts.append((dx, dy, cgutils.alloca_once_value(code, _filled(_INDEX, _RAYS, 0))))
        tables = [cgutils.alloca_once(code, _SINGLE, _BLOCK) for _ in range(4)]
        with cgutils.for_range_slice(code, first, last, index(_BLOCK)) as (start, _):
            count = vectors.call("smin.i64", index, code.sub(last, start), index(_BLOCK))
            with cgutils.for_range_slice(code, index(0), count, index(_LANES)) as (edge, _):
                found = _factors(code, sensor, vectors.edges(edges, code.add(start, edge), last))
                for table, factor in zip(tables, found, strict=True):
                    code.store(factor, vectors.at(table, edge, _LANES), align=4)
            with cgutils.for_range(code, count) as loop:
                factors = [code.load(code.gep(table, [loop.index])) for table in tables]
                for dx, dy, nearest in parts:
                    _meet(code, dx, dy, factors, nearest)
        for (at, size), (dx, _, nearest) in zip(_PARTS, parts, strict=True):
            nearness = vectors.pick(code.bitcast(code.load(nearest), dx.type), range(size))
            distances = code.fdiv(_filled(_SINGLE, size, 1.0), nearness)
            doubles = code.fpext(distances, ir.VectorType(_DOUBLE, size))
            is_seen = code.fcmp_ordered("<=", doubles, vectors.spread(reach, size))
            doubles = code.select(is_seen, doubles, _filled(_DOUBLE, size, math.inf))
            code.store(doubles, vectors.at(ranges, index(at), size), align=8)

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
        _nearest_edges(
            sensor, cosines, sines, edges, np.intp(first), np.intp(last), 1.0 * reach, own
        )
