"""How a kernel evaluates a user's function. It is reached by its address, so one cached kernel serves them all."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ray_fold.kernels.compiler import inline, kernel, subroutine

WORST = 1e100
"""What NaN counts as. Values are clipped to ±WORST, which leaves room for their squares."""
PYTHON, NUMBA, C = range(3)
SIGNATURE = types.float64(types.float64[::1])


class Target(NamedTuple):
    """A function, and the table on which it is asked."""

    language: int
    address: int
    callback: int
    """`callback(first, last)` has Python evaluate those rows. It returns the evaluations until it is next due."""
    masked: int
    points: np.ndarray
    values: np.ndarray
    countdown: np.ndarray


class CallbackError(Exception):
    """Ends a kernel whose callback caught an exception, which cannot cross C."""


def _numba_call(_: Any, address: Any, point: Any) -> Any:
    """The value, and whether the function raised instead."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention, parts = context.call_conv, (SIGNATURE.return_type, SIGNATURE.args)
        function = builder.inttoptr(arguments[0], convention.get_function_type(*parts).as_pointer())
        status, value = convention.call_function(builder, function, *parts, arguments[1:])
        return context.make_tuple(builder, signature.return_type, (value, status.is_error))

    return types.Tuple((types.float64, types.boolean))(types.int64, *SIGNATURE.args), generate


def _c_caller(result: Any) -> Any:
    """An intrinsic that calls a C function of two machine words."""

    def call(_: Any, address: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            prototype = ir.FunctionType(context.get_value_type(result), [ir.IntType(64)] * 2)
            return builder.call(builder.inttoptr(arguments[0], prototype.as_pointer()), arguments[1:])

        return result(types.int64, types.int64, types.int64), generate

    return intrinsic(call)


_call_numba: Any = intrinsic(_numba_call)
_call_c, _call_python = _c_caller(types.float64), _c_caller(types.int64)


@inline
def place(target: Target, row: int, genes: np.ndarray) -> None:
    for gene in range(len(genes)):
        target.points[row, gene] = genes[gene]


@subroutine
def _call_back(target: Target, first: int, last: int) -> None:
    target.countdown[0] = _call_python(target.callback, first, last)
    if target.countdown[0] < 0:
        raise CallbackError


@subroutine
def evaluate(target: Target, count: int) -> None:
    """Fill in the values of the first `count` points, which this may spoil."""
    points, values, size = target.points, target.values, target.points.shape[1]
    for row in range(count):
        for gene in range(target.masked):
            points[row, gene] *= points[row, size - target.masked + gene]
    if target.language == PYTHON:
        _call_back(target, 0, count)
    for row in range(count):
        if target.language == C:
            values[row] = _call_c(target.address, np.int64(points[row].ctypes.data), size)
        elif target.language == NUMBA:
            values[row], raised = _call_numba(target.address, points[row])
            if raised:
                # Called from Python, it raises again, as the user knows it.
                _call_back(target, row, row + 1)
        target.countdown[0] -= 1
        if target.language != PYTHON and target.countdown[0] <= 0:
            _call_back(target, 0, 0)
        values[row] = max(values[row], -WORST) if values[row] < WORST else WORST


@subroutine
def score_into(target: Target, folds: np.ndarray, energies: np.ndarray) -> None:
    for first in range(0, len(folds), len(target.values)):
        count = min(len(target.values), len(folds) - first)
        for row in range(count):
            place(target, row, folds[first + row])
        evaluate(target, count)
        for row in range(count):
            energies[first + row] = target.values[row]


@kernel
def score(target: Target, folds: np.ndarray, energies: np.ndarray) -> None:
    score_into(target, folds, energies)
