"""A function and its space as a problem, which can travel to workers."""

import ctypes
import functools
from collections.abc import Callable, Iterable
from typing import Any

import cloudpickle
import numpy as np

from ray_fold.errors import InputError
from ray_fold.models.objective.functions import c_function
from ray_fold.models.objective.model import ObjectiveModel
from ray_fold.models.objective.spaces import read_space
from ray_fold.models.space import Genes


class Objective:
    """A function to minimise over a space, as `minimize`, `run` and `sweep` take it.

    The function gets a float64 array of all the genes in order, and returns a number; with `batch`, it gets rows
    of them and returns a number for each. The space is a list of `Genes` groups and of (low, high) pairs, each
    pair a real gene. `mask=True` adds a bit for each gene, and a boolean group adds one for its size of the
    first genes: the function gets 0 for a gene whose bit is off, and the bits after the genes.
    """

    model = family = "objective"

    def __init__(
        self,
        function: Callable[..., Any],
        space: Iterable[Any] | Genes,
        *,
        mask: Genes | bool = False,
        batch: bool = False,
        name: str | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"The objective must be a function, not {type(function).__name__}.")
        if c_function(function) and batch:
            raise InputError("A C objective takes one point at a time. Leave batch out.")
        self.function, self.batch, self.space = function, batch, read_space(space, mask)
        self.name: str = name or getattr(function, "__name__", type(function).__name__).strip("<>")

    def __repr__(self) -> str:
        return f"Objective({self.name}, {self.space.size} genes)"

    def __getstate__(self) -> dict[str, Any]:
        """A C function's address means nothing in another process, so it travels as its library and its name."""
        held = (getattr(self.function, "_objects", None) or {}).values()
        libraries = [each._name for each in held if isinstance(each, ctypes.CDLL)]
        return vars(self) | ({"function": _Symbol(libraries[0], self.function.__name__)} if libraries else {})

    def build(self) -> ObjectiveModel:
        return ObjectiveModel(self.function, self.space, self.batch)

    def rehearsal(self) -> "Objective":
        return _rehearsal()

    def travel_fault(self) -> str | None:
        """Why it cannot be sent to another process, if it cannot."""
        try:
            cloudpickle.dumps(self)
        except Exception as error:
            return str(error)
        return None


class _Symbol:
    def __init__(self, library: str, name: str) -> None:
        self.library, self.name = library, name

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_symbol, (self.library, self.name)


def _load_symbol(library: str, name: str) -> Any:
    function = ctypes.CDLL(library)[name]
    function.restype = ctypes.c_double
    return function


@functools.cache
def _rehearsal() -> Objective:
    return Objective(lambda rows: np.abs(rows).sum(axis=1), [(-1, 1)] * 2, batch=True, name="rehearsal")
