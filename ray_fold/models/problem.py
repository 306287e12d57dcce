"""Problems: the small descriptions that travel to workers, which build the model there."""

from dataclasses import dataclass
from typing import Protocol

from ray_fold.errors import unknown
from ray_fold.models.ab.definition import VARIANTS
from ray_fold.models.base import Model
from ray_fold.models.hp.lattices import LATTICES

MODELS = {name: variant.description for name, variant in VARIANTS.items()} | {
    name: f"on the {lattice.title} lattice" for name, lattice in LATTICES.items()
}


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


def model_name(name: str) -> str:
    if name.lower() not in MODELS:
        raise unknown("model", name, MODELS)
    return name.lower()


def family_of(model: str) -> str:
    return "ab" if model in VARIANTS else "hp"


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
        return family_of(self.model)

    def build(self) -> Model:
        if self.family == "ab":
            from ray_fold.models.ab.model import ABModel

            return ABModel(self.model, self.sequence)
        from ray_fold.models.hp.model import HPModel

        return HPModel(self.model, self.sequence)

    def rehearsal(self) -> "Chain":
        return Chain("rehearsal", self.model, {"ab": "AABAABAABA", "hp": "HHPHHPHHPH"}[self.family])
