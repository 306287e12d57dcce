"""The seam between what is minimised and the algorithms that minimise it.

A batch of folds is one array whose first axis counts folds. Its other axes and its type belong to the model:
an algorithm may index, copy and concatenate folds, and reads them only through the model.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ray_fold.kernels.acceptance import Ensemble
from ray_fold.models.space import Space

Folds = np.ndarray
Random = np.random.Generator

CALL_WORK = 15_000
"""The work of one call from Python, with the NumPy lines that an algorithm has around it."""


class Scored(NamedTuple):
    """Folds and their energies (float64)."""

    folds: Folds
    energies: np.ndarray


@dataclass
class Meter:
    """What a model has done so far.

    An evaluation is one energy, gradient or attempted move of one fold. Work is the same effort priced from a
    fixed table, at about a nanosecond a unit, so that epochs are equally long without reading a clock.
    """

    evaluations: int = 0
    work: int = 0

    def charge(self, evaluations: int, work: float) -> None:
        self.evaluations += int(evaluations)
        self.work += int(work) + CALL_WORK


class Trail(NamedTuple):
    """What ants follow: gene g takes a value in bin b in proportion to weights[g, b] · exp(−greed · added energy)."""

    weights: np.ndarray
    greed: float


class Model(ABC):
    """An energy over folds, with the batched operations that searches are made of.

    Every method charges `meter`, takes all its randomness from `random`, and keeps nothing between calls that
    could change a result, so the islands of one process share a model.
    """

    name: str
    sequence: str
    space: Space
    """The fold as a chromosome, in chain order: its turning angles, or its turns on a lattice."""
    temperatures: tuple[float, float]
    """The coldest and hottest temperatures at which a sweep is useful in a search."""
    hopping_temperature: float
    """The temperature at which a walk between relaxed folds does best."""
    resolution: float
    """Two energies that are closer than this count as equal."""
    discrete: bool = False
    """Whether energies are whole numbers, and there is no gradient to follow."""
    least_gain: float = 0.0
    """A smaller drop in energy is a minimum settling, not progress."""
    niche: float
    """Two folds that are closer than this distance count as one."""
    move_work: float
    """The work of one attempted move in a sweep."""
    lower_bound: float = -np.inf
    """No fold lies below this, rigorously."""
    largest_batch: int = 1_000_000
    """Populations shrink to this on chains so long that a larger batch would overrun a time limit."""
    population_share: float = 1.0
    """The share of its size that a population keeps, where relaxations are too dear to spread over many members."""
    head_start: int = 0
    """Epochs in which the first island works alone, so that an easy problem is not solved once by each."""

    def __init__(self) -> None:
        self.meter = Meter()
        self.pulse: Callable[[], None] = lambda: None
        """A model that cannot bound the time of an operation calls this meanwhile. It may raise, to end the search."""

    @property
    def length(self) -> int:
        """The size of the problem, which patience and schedules scale with."""
        return len(self.sequence) or self.space.size

    @property
    def funnel(self) -> float:
        """Two folds that are further apart than this are not variants of one another."""
        return min(7 * self.niche, 0.7)

    @abstractmethod
    def genes(self, folds: Folds) -> np.ndarray:
        """The folds as chromosomes of `space`."""

    @abstractmethod
    def grow(self, genes: np.ndarray, random: Random, trail: Trail | None = None) -> Folds:
        """Build valid folds from chromosomes, choosing each gene that is NaN by the trail (or blindly).

        On a lattice a given turn is also chosen anew where it would run into the chain.
        """

    @abstractmethod
    def score(self, folds: Folds) -> np.ndarray:
        """The energies, at the precision that a search needs."""

    @abstractmethod
    def perturb(self, folds: Folds, random: Random) -> Folds:
        """Copies of the folds, each moved far enough to relax into another minimum."""

    @abstractmethod
    def relax_some(self, batch: Scored, ceilings: np.ndarray, progress: np.ndarray, work: int, random: Random) -> None:
        """Lower the folds' energies in place, stopping after roughly `work`, to be called again until done.

        `progress` starts as `unrelaxed` gives it, and is all −1 once every fold is relaxed and its energy is set. A
        fold that is clearly going to end above its ceiling may be given up early, with an energy above that ceiling.
        """

    @abstractmethod
    def sweep(self, replicas: Scored, ensemble: Ensemble, samples: int, stride: int, random: Random) -> "Sweep":
        """Try `samples` × `stride` moves on each replica, in place and with detailed balance."""

    @abstractmethod
    def distances(self, first: Folds, second: Folds) -> np.ndarray:
        """A matrix of distances from 0 to 1. Rotations and mirror images of a fold are at distance 0."""

    @abstractmethod
    def coordinates(self, fold: np.ndarray) -> np.ndarray:
        """One fold's residues in float64, as rows of two or three numbers."""

    @abstractmethod
    def from_coordinates(self, coordinates: np.ndarray) -> np.ndarray:
        """The fold that has these valid coordinates."""

    @abstractmethod
    def exact_energy(self, coordinates: np.ndarray) -> float:
        """The model's definition: plain float64, and the only energy that is ever reported. It charges nothing."""

    def confirmed(self, fold: np.ndarray, estimate: float) -> float:
        """The exact energy of a fold that the search scored at `estimate`."""
        return self.exact_energy(self.coordinates(fold))

    def unrelaxed(self, count: int) -> np.ndarray:
        """The progress of `count` folds whose relaxation has not begun."""
        return np.zeros(count, np.int64)

    def temperature_range(self, energies: np.ndarray) -> tuple[float, float]:
        """`temperatures`, for a search whose first folds have these energies."""
        return self.temperatures

    def epoch_work(self, epoch: int, usual: int) -> int:
        """An island's work in an epoch."""
        return usual

    @contextlib.contextmanager
    def pulsing(self, pulse: Callable[[], None]) -> Iterator[None]:
        quiet, self.pulse = self.pulse, pulse
        try:
            yield
        finally:
            self.pulse = quiet

    def snap(self, coordinates: np.ndarray) -> np.ndarray:
        """Rounded coordinates made exact again."""
        return self.coordinates(self.from_coordinates(coordinates))

    def polish(self, folds: Folds) -> np.ndarray:
        """The lowest of some relaxed folds, which come best first, once settled to the precision of a report."""
        return folds[0]

    def blind(self, count: int, random: Random) -> Folds:
        """Folds whose genes are drawn uniformly."""
        return self.grow(np.full((count, self.space.size), np.nan), random)

    def random(self, count: int, random: Random) -> Folds:
        """Random folds that are fit to start a search from."""
        return self.blind(count, random)

    def relax(self, folds: Folds, random: Random) -> Scored:
        """Relaxed copies of the folds."""
        batch = Scored(folds.copy(), np.full(len(folds), np.inf))
        ceilings, progress = np.full(len(folds), np.inf), self.unrelaxed(len(folds))
        while (progress >= 0).any():
            self.relax_some(batch, ceilings, progress, 100_000_000, random)
        return batch


class Sweep(NamedTuple):
    """What a sweep saw."""

    history: np.ndarray
    """The energy of each replica (row) after every `stride` moves."""
    lowest: Scored
    """The lowest fold that each replica passed through."""
