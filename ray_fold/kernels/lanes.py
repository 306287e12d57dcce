"""A numba value that holds one float32, or one small vector, for each of several folds at once.

Code over lanes reads like scalar code and runs as SIMD across the population. `+ - * /` work lane by
lane; a plain number stands for every lane, and a number a lane for every component of a vector.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from ray_fold.kernels.compiler import inline

WIDTH = 16 if binding.get_host_cpu_features().get("avx512f") else 8
"""One register: wider values spill, and push a relaxation's history out of the first-level cache."""

Lanes = Any
"""How annotations name the value, which exists only inside kernels."""

Axes = tuple[int, ...]
"""(0, 1) or (0, 1, 2). A tuple's length is part of its type, so each dimension compiles to code of its own."""

# An intrinsic's callers leave out its first parameter, which numba's annotations do not say.
intrinsic: Any = extending.intrinsic

_REGISTER = ir.VectorType(ir.FloatType(), WIDTH)
_FLAGS = ("contract", "nsz")


def empty(*shape: int) -> np.ndarray:
    """Zeroed lanes, of shape (*shape, WIDTH), aligned so that no load straddles a cache line."""
    size = int(np.prod(shape)) * WIDTH
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(*shape, WIDTH)


class LanesType(types.Type):
    def __init__(self, components: int) -> None:
        self.components = components
        super().__init__(f"Lanes{WIDTH}x{components}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.ArrayType(_REGISTER, kind.components))


def _widest(*kinds: Any) -> LanesType | None:
    return max((kind for kind in kinds if isinstance(kind, LanesType)), key=lambda kind: kind.components, default=None)


def _registers(context: Any, builder: Any, value: Any, kind: Any, count: int) -> list[Any]:
    """A value as `count` registers, repeated where it has fewer."""
    if isinstance(kind, LanesType):
        return [builder.extract_value(value, index % kind.components) for index in range(count)]
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_REGISTER(ir.Undefined), scalar, ir.IntType(32)(0))
    return [builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))] * count


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        count = signature.return_type.components
        operands = [_registers(context, builder, *each, count) for each in zip(values, signature.args, strict=True)]
        return cgutils.pack_array(builder, [emit(builder, *parts) for parts in zip(*operands, strict=True)])

    return generate


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    generate = _lanewise(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=_FLAGS))
    for each in operators:
        type_callable(each)(lambda _: lambda left, right: _widest(left, right))
        for kinds in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
            lower_builtin(each, *kinds)(generate)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)


def _pointers(context: Any, builder: Any, signature: Any, values: Any, count: int) -> list[Any]:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    first = builder.mul(values[1], values[1].type(count))
    registers = builder.bitcast(data, _REGISTER.as_pointer())
    return [
        builder.gep(registers, [builder.add(first, first.type(index))], source_etype=_REGISTER)
        for index in range(count)
    ]


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointers = _pointers(context, builder, signature, values, signature.return_type.components)
    return cgutils.pack_array(builder, [builder.load(pointer, align=4, typ=_REGISTER) for pointer in pointers])


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """A row of a C-contiguous float32 array of shape (rows, WIDTH). Nothing is checked."""
    return LanesType(1)(array, types.intp), _load


@intrinsic
def load_vector(_: Any, array: Any, row: Any, axes: Any) -> Any:
    """A row of an array of shape (rows, len(axes), WIDTH). Rows count through any further leading axes."""
    return LanesType(len(axes))(array, types.intp, axes), _load


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """The reverse of `load` or `load_vector`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        registers = _registers(context, builder, values[2], value, value.components)
        pointers = _pointers(context, builder, signature, values, value.components)
        for register, pointer in zip(registers, pointers, strict=True):
            builder.store(register, pointer, align=4)

    return types.void(array, types.intp, value), generate


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """A number in every lane."""
    return LanesType(1)(number), _lanewise(lambda _, register: register)


@intrinsic
def vector(_: Any, x: Any, y: Any, z: Any, axes: Any) -> Any:
    """A vector of these components. In two dimensions `z` is dropped."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [_registers(context, builder, values[axis], signature.args[axis], 1)[0] for axis in range(len(axes))]
        return cgutils.pack_array(builder, parts)

    return LanesType(len(axes))(x, y, z, axes), generate


@intrinsic(prefer_literal=True)
def component(_: Any, value: Any, axis: Any) -> Any:
    """One component of a vector, by a constant axis; 0 past its last."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        inside = axis.literal_value < value.components
        part = builder.extract_value(values[0], axis.literal_value) if inside else _REGISTER(None)
        return cgutils.pack_array(builder, [part])

    return LanesType(1)(value, axis), generate


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of a vector's components."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = _registers(context, builder, values[0], value, value.components)
        return cgutils.pack_array(builder, [functools.reduce(functools.partial(builder.fadd, flags=_FLAGS), parts)])

    return LanesType(1)(value), generate


@intrinsic
def if_less(_: Any, left: Any, right: Any, yes: Any, no: Any) -> Any:
    """`yes` where left < right; `no` elsewhere, and where either is NaN."""

    def emit(builder: Any, left: Any, right: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), yes, no)

    return _widest(left, right, yes, no)(left, right, yes, no), _lanewise(emit)  # type: ignore[misc]


@inline
def at_least(value: Lanes, least: float) -> Lanes:
    return if_less(least, value, value, least)


@inline
def at_most(value: Lanes, most: float) -> Lanes:
    return if_less(value, most, value, most)


def _calling(name: str) -> Callable[..., Any]:
    def emit(builder: Any, register: Any) -> Any:
        kind = ir.FunctionType(_REGISTER, [_REGISTER])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32"), [register]
        )

    return _lanewise(emit)


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    return value(value), _calling("sqrt")


@intrinsic
def floor(_: Any, value: Any) -> Any:
    return value(value), _calling("floor")


@intrinsic
def gather(_: Any, table: Any, places: Any) -> Any:
    """For each lane, the entry of a contiguous float32 table at that lane's whole number. Nothing is checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        indices = builder.fptosi(builder.extract_value(values[1], 0), ir.VectorType(ir.IntType(32), WIDTH))
        register = _REGISTER(ir.Undefined)
        for lane in map(ir.IntType(32), range(WIDTH)):
            pointer = builder.gep(data, [builder.extract_element(indices, lane)], source_etype=ir.FloatType())
            register = builder.insert_element(register, builder.load(pointer, typ=ir.FloatType()), lane)
        return cgutils.pack_array(builder, [register])

    return LanesType(1)(table, places), generate
