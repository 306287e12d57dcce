"""Chromosomes: groups of genes with bounds, and an optional mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

Kind = Literal["real", "angle", "integer", "choice", "boolean"]
Mutation = Literal["random", "range", "variance"]
Crossover = Literal["one-point", "two-point", "uniform"]


@dataclass(frozen=True)
class Genes:
    """A group of like genes, between inclusive bounds.

    An `angle` wraps at its bounds, and a `choice` is an integer whose values have no order.
    The last three fields override the genetic algorithm's own settings for this group.
    """

    name: str
    kind: Kind
    size: int
    low: float = 0.0
    high: float = 1.0
    mutation_rate: float | None = None
    mutation: Mutation | None = None
    crossover: Crossover | None = None


class Space:
    """Every chromosome of some groups. A chromosome is a row of float64: the groups in order, then the mask.

    The mask is a boolean group with a bit for each of the chromosome's first `mask.size` genes.
    """

    def __init__(self, groups: Sequence[Genes], mask: Genes | None = None) -> None:
        self.mask = mask
        self.groups = (*groups, mask) if mask else tuple(groups)
        sizes = [group.size for group in self.groups]
        self.size = sum(sizes)
        self.slices = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes).tolist(), strict=True)]
        kinds = np.repeat([group.kind for group in self.groups], sizes)
        self.low = np.repeat([float(group.low) for group in self.groups], sizes)
        self.high = np.repeat([float(group.high) for group in self.groups], sizes)
        self.wraps = kinds == "angle"
        self.unordered = (kinds == "choice") | (kinds == "boolean")
        self.whole = self.unordered | (kinds == "integer")
        # Each whole value owns an interval of width one, so that all are equally likely.
        self.span = self.high - self.low + self.whole

    def outline(self) -> str:
        """The kinds and bounds of the genes, as text that is equal for equal spaces."""
        groups = [f"{each.size} {each.kind} from {float(each.low)} to {float(each.high)}" for each in self.groups]
        return ", ".join(groups) + " as a mask" * bool(self.mask)

    def random(self, count: int, random: np.random.Generator) -> np.ndarray:
        return self.from_fractions(random.random((count, self.size)))

    def from_fractions(self, fractions: np.ndarray) -> np.ndarray:
        """The genes that lie at these fractions, in [0, 1), of their ranges."""
        genes = self.low + fractions * self.span
        return np.where(self.whole, np.floor(genes), genes)

    def confine(self, genes: np.ndarray) -> np.ndarray:
        """The nearest valid genes: wrapped or clipped, and rounded."""
        if self.wraps.any():
            turns = np.floor((genes - self.low) / np.where(self.wraps, self.span, np.inf))
            genes = genes - turns * self.span
        return np.clip(np.where(self.whole, np.rint(genes), genes), self.low, self.high)

    def expressed(self, genes: np.ndarray) -> np.ndarray:
        """Copies of chromosomes, with 0 for each gene whose bit of the mask is off."""
        shown, bits = genes.copy(), self.mask.size if self.mask else 0
        shown[:, :bits] *= genes[:, self.size - bits :]
        return shown

    def difference(self, target: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """The shortest way from `origin` to `target`, gene by gene."""
        change = target - origin
        return change - np.rint(change / np.where(self.wraps, self.span, np.inf)) * self.span

    def bin_counts(self, bins: int) -> np.ndarray:
        """How many bins each gene has: `bins`, but one a value for a choice or a narrower integer."""
        narrow = self.unordered | (self.whole & (self.span < bins))
        return np.where(narrow, self.span, bins).astype(np.int64)

    def bins_of(self, genes: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The bin that each gene lies in, of the `counts` equal ones that its range has."""
        fractions = (genes - self.low + 0.5 * self.whole) / np.maximum(self.span, np.finfo(float).tiny)
        return np.minimum((fractions * counts).astype(np.int64), counts - 1)
