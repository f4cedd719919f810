"""For kernels that wait on memory: each car reads another part of a large table."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_FLAG = ir.IntType(32)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start to load a row of a table into the cache. The row need not exist."""

    def build(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        table = context.make_array(array)(context, code, arguments[0])
        index = context.cast(code, arguments[1], row, types.intp)
        offset = code.mul(index, code.extract_value(table.strides, 0))
        place = code.gep(code.bitcast(table.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [place.type, *[_FLAG] * 3])
        function = cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch.p0")
        code.call(function, [place, _FLAG(0), _FLAG(3), _FLAG(1)])  # read, keep, data

    return types.void(array, row), build
