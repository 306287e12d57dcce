"""A numba value that holds a set of sites of a wrapped 16 × 16 board, as one SIMD register of bits.

`& | ~` work site by site. In memory a board is a row of 16 uint16, and site 16 y + x is bit x of entry y.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from ray_fold.kernels.lanes import intrinsic

SIDE = 16

Board = Any
"""How annotations name the value, which exists only inside kernels."""

_REGISTER = ir.VectorType(ir.IntType(SIDE), SIDE)


class BoardType(types.Type):
    def __init__(self) -> None:
        super().__init__("Board")


@register_model(BoardType)
class _BoardModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: BoardType) -> None:
        super().__init__(manager, kind, _REGISTER)


def _define(instruction: str, operands: int, operation: Callable[..., Any]) -> None:
    def unary(board: Any) -> BoardType | None:
        return board if isinstance(board, BoardType) else None

    def binary(left: Any, right: Any) -> BoardType | None:
        return unary(left) and unary(right)

    type_callable(operation)(lambda _: unary if operands == 1 else binary)
    lower_builtin(operation, *[BoardType] * operands)(
        lambda _context, builder, _signature, values: getattr(builder, instruction)(*values)
    )


_define("and_", 2, operator.and_)
_define("or_", 2, operator.or_)
_define("not_", 1, operator.invert)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v16i16"), values)


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _REGISTER.as_pointer()), [values[1]], source_etype=_REGISTER)


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """A row of a C-contiguous array of boards. Rows count through any further leading axes. Nothing is checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values), align=2, typ=_REGISTER)

    return BoardType()(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, row: Any, board: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, signature, values), align=2)

    return types.void(array, types.intp, board), generate


@intrinsic
def shifts(_: Any, board: Any) -> Any:
    """The board moved one site in each of the four directions."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        [rows], moved = values, []
        for by in (1, SIDE - 1):
            order = ir.VectorType(ir.IntType(32), SIDE)([(row + by) % SIDE for row in range(SIDE)])
            moved += [_call(builder, "fshl", _REGISTER, rows, rows, _REGISTER([by] * SIDE))]
            moved += [builder.shuffle_vector(rows, rows, order)]
        return context.make_tuple(builder, signature.return_type, moved)

    return types.UniTuple(board, 4)(board), generate


@intrinsic
def size(_: Any, board: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        total = _call(builder, "vector.reduce.add", _REGISTER.element, _call(builder, "ctpop", _REGISTER, *values))
        return builder.zext(total, ir.IntType(64))

    return types.int64(board), generate


@intrinsic
def meet(_: Any, first: Any, second: Any) -> Any:
    """Whether two boards share a site."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        whole = ir.IntType(SIDE * SIDE)
        return builder.icmp_unsigned("!=", builder.bitcast(builder.and_(*values), whole), whole(0))

    return types.boolean(first, second), generate
