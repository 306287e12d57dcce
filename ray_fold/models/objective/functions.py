"""Python's side of a user's function: what kind it is, calling it, and keeping the search responsive meanwhile."""

import ctypes
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.extending import is_jitted

from ray_fold.errors import InputError
from ray_fold.models.objective.calls import NUMBA, PYTHON, SIGNATURE, C, CallbackError, Target
from ray_fold.models.space import Space

PULSE_SECONDS = 0.05
LARGEST_TABLE = 2**19
"""Numbers in the points that are evaluated at once."""

_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


def c_function(function: Any) -> Any:
    """The function's ctypes pointer, or None if it is not a C function."""
    pointer = function.ctypes if isinstance(function, CFunc) else function
    if not isinstance(pointer, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return None
    first, *others = pointer.argtypes or [ctypes.c_void_p]
    counts = all(getattr(each, "_type_", None) in tuple("iIlLqQ") for each in others)
    points = issubclass(first, ctypes.c_void_p) or first is ctypes.POINTER(ctypes.c_double)
    if not (pointer.restype is ctypes.c_double and points and counts and len(others) <= 1):
        raise InputError(
            "A C objective must be `double f(const double *x, int n)`, with its restype set to ctypes.c_double."
        )
    return pointer


def _compiled(function: Any) -> Any:
    """numba's code for the function, under our signature."""
    if not function._can_compile:
        # It was declared with signatures of its own.
        return _compiled(numba.njit(lambda genes: function(genes)))
    function.compile(SIGNATURE.args)
    code = function.overloads[SIGNATURE.args]
    if code.signature.return_type == SIGNATURE.return_type and not code.objectmode:
        return code
    if not isinstance(code.signature.return_type, numba.types.Integer | numba.types.Float | numba.types.Boolean):
        raise InputError(f"The objective must return one real number, not {code.signature.return_type}.")
    return _compiled(numba.njit(lambda genes: np.float64(function(genes))))


class Caller:
    """Runs kernels on a function. However slow that is, `pulse` is called every few hundredths of a second."""

    def __init__(self, function: Any, space: Space, batch: bool, pulse: Callable[[], None]) -> None:
        self.function, self.batch, self.pulse = function, batch, pulse
        self.failure: BaseException | None = None
        self.last_pulse, self.interval = time.monotonic(), 1
        language, address = PYTHON, 0
        if pointer := c_function(function):
            language, address = C, ctypes.cast(pointer, ctypes.c_void_p).value or 0
        elif is_jitted(function) and not batch and not function.targetoptions.get("forceobj"):
            self.code = _compiled(function)
            language, address = NUMBA, self.code.library.get_pointer_to_function(self.code.fndesc.llvm_func_name)
        self.callback = _Callback(self._called_back)
        rows, masked = min(LARGEST_TABLE // space.size, 4096), space.mask.size if space.mask else 0
        table = np.empty((rows, space.size)), np.empty(rows), np.ones(1, np.int64)
        self.target = Target(language, address, ctypes.cast(self.callback, ctypes.c_void_p).value or 0, masked, *table)

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return kernel(self.target, *arguments)
        except CallbackError:
            assert self.failure is not None
        raise self.failure

    def _called_back(self, first: int, last: int) -> int:
        try:
            points, values = self.target.points[first:last].copy(), self.target.values
            if self.batch:
                values[first:last] = _numbers(self.function(points), len(points))
            else:
                for row, point in enumerate(points, start=first):
                    self._keep_time()
                    value = self.function(point)
                    values[row] = value if isinstance(value, float) else _numbers(value, 1)[0]
            # The clock decides only when a compiled function next calls back, never what is evaluated.
            self.interval = max(self.interval // 2, 1) if self._keep_time() else min(2 * self.interval, 4096)
        except BaseException as error:
            self.failure = error
            return -1
        return self.interval

    def _keep_time(self) -> bool:
        if due := time.monotonic() > self.last_pulse + PULSE_SECONDS:
            self.pulse()
            self.last_pulse = time.monotonic()
        return due


def _numbers(returned: Any, count: int) -> np.ndarray:
    values = np.asarray(returned)
    if values.size != count or not (values.dtype.kind in "biuf" or hasattr(values.flat[0].__class__, "__round__")):
        wanted = "one real number" if count == 1 else f"one real number for each of its {count} rows"
        raise InputError(f"The objective must return {wanted}, but it returned {repr(returned)[:80]}.")
    return values.astype(np.float64).ravel()
