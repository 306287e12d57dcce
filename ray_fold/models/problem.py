"""Problems: the small descriptions that travel to workers, which build the model there."""

import pkgutil
from dataclasses import dataclass
from typing import Protocol

from ray_fold.models.base import Model
from ray_fold.models.registry import MODELS


class Problem(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def model(self) -> str: ...

    @property
    def family(self) -> str: ...

    def build(self) -> Model: ...

    def rehearsal(self) -> "Problem":
        """A tiny, hashable problem that runs the same kernels."""


@dataclass(frozen=True)
class Chain:
    """A sequence, in the two letters of its model."""

    name: str
    model: str
    sequence: str
    protein: str | None = None
    """The amino acids, if the sequence was reduced from them."""

    @property
    def family(self) -> str:
        return MODELS[self.model].family

    def build(self) -> Model:
        return pkgutil.resolve_name(MODELS[self.model].home)(self.model, self.sequence)

    def rehearsal(self) -> "Chain":
        return Chain("rehearsal", self.model, "0010010010".translate(str.maketrans("01", MODELS[self.model].letters)))
