"""A function as a model. A fold is a chromosome, and its energy is the function's value."""

import itertools
import math
from typing import Any

import numpy as np

from ray_fold.kernels.acceptance import Ensemble
from ray_fold.kernels.random import new_stream
from ray_fold.models.base import Folds, Model, Random, Scored, Sweep, Trail
from ray_fold.models.gene_distances import gene_distances
from ray_fold.models.objective import calls, moves, notes, relaxation
from ray_fold.models.objective.functions import Caller
from ray_fold.models.space import Space

EVALUATION_WORK = 4_000_000
"""What a function costs is unknown, so work is counted in evaluations, beside which all else weighs little."""
HEAD_START = 400
"""Evaluations for each gene, or about two local searches."""


class ObjectiveModel(Model):
    name = "objective"
    sequence = ""
    temperatures = (1e-4, 1.0)
    hopping_temperature = 1.0
    resolution = 0.0
    lower_bound = -calls.WORST

    def __init__(self, function: Any, space: Space, batch: bool) -> None:
        super().__init__()
        self.space, self.niche = space, 0.01 / math.sqrt(space.size)
        self._caller = Caller(function, space, batch, lambda: self.pulse())
        compiled = self._caller.target.language != calls.PYTHON
        self._together = compiled or batch
        # These set a sampler's stride: a round is 2,048 evaluations of a compiled function, and as few as can be else.
        self.move_work = 190 if compiled else EVALUATION_WORK
        self._usual_epoch = 1000 if compiled else 32 if batch else 1
        self._longest_epoch = 4_000_000 / (space.size + 10) / (1 if compiled else 4)
        if compiled:
            totals = itertools.accumulate(self.epoch_work(epoch, 0) // EVALUATION_WORK for epoch in itertools.count())
            self.head_start = next(epoch for epoch, total in enumerate(totals) if total > HEAD_START * space.size)
        smooth = np.flatnonzero(~space.whole & (space.span > 0))
        self._box = moves.Box(space.low, space.high, space.span, space.wraps, space.whole, space.unordered, smooth)
        self._shapes = notes.shapes(space.size, len(smooth))
        self._ends = list(itertools.accumulate(map(math.prod, self._shapes), initial=notes.HEAD.itemsize // 8))

    def epoch_work(self, epoch: int, usual: int) -> int:
        """Epochs grow from a single evaluation, so that they suit a function of any speed without timing it.

        The first one only scores a point to show. They double up to the function's usual epoch, then grow by a tenth.
        """
        doubled, grown = 2 ** min(epoch, 30) // 2, self._usual_epoch * 1.1 ** min(max(epoch - 10, 0), 150)
        return int(min(doubled, grown, self._longest_epoch)) * EVALUATION_WORK

    def _charge(self, evaluations: int) -> None:
        self.meter.charge(evaluations, evaluations * EVALUATION_WORK)

    def genes(self, folds: Folds) -> np.ndarray:
        return folds.copy()

    def grow(self, genes: np.ndarray, random: Random, trail: Trail | None = None) -> Folds:
        rows, columns = np.nonzero(np.isnan(genes))
        fractions = random.random(len(rows))
        if trail is not None:
            totals = trail.weights.cumsum(axis=1)[columns]
            bins = (totals < random.random((len(rows), 1)) * totals[:, -1:]).sum(axis=1)
            fractions = (bins + fractions) / np.count_nonzero(trail.weights, axis=1)[columns]
        chosen, folds = np.zeros(genes.shape), np.array(genes, np.float64, order="C")
        chosen[rows, columns] = fractions
        folds[rows, columns] = self.space.from_fractions(chosen)[rows, columns]
        return self.space.confine(folds)

    def score(self, folds: Folds) -> np.ndarray:
        energies = np.empty(len(folds))
        self._caller.run(calls.score, folds.copy(), energies)
        self._charge(len(folds))
        return energies

    def perturb(self, folds: Folds, random: Random) -> Folds:
        moved = folds.copy()
        moves.hop(self._box, folds.copy(), moved, new_stream(random))
        return moved

    def unrelaxed(self, count: int) -> np.ndarray:
        return np.zeros(self._ends[-1])

    def relax_some(self, batch: Scored, ceilings: np.ndarray, progress: np.ndarray, work: int, random: Random) -> None:
        head = progress[: self._ends[0]].view(notes.HEAD)
        parts = zip(itertools.pairwise(self._ends), self._shapes, strict=True)
        state = notes.Notes(head, *(progress[first:last].reshape(shape) for (first, last), shape in parts))
        allowance = max(round(work / EVALUATION_WORK), 1)
        self._charge(
            self._caller.run(relaxation.relax, self._box, state, *batch, ceilings, allowance, new_stream(random))
        )
        if head["stage"][0] == notes.DONE:
            progress[:] = -1

    def temperature_range(self, energies: np.ndarray) -> tuple[float, float]:
        """A function has any scale, which the spread of its first values shows."""
        usable = energies[energies < calls.WORST]
        spread = float(np.median(np.abs(usable - np.median(usable)))) if len(usable) else 0.0
        return self.temperatures[0] * (spread or 1.0), self.temperatures[1] * (spread or 1.0)

    def sweep(self, replicas: Scored, ensemble: Ensemble, samples: int, stride: int, random: Random) -> Sweep:
        """With a Python function of one point, which may be slow, the replicas take turns at each move."""
        count = len(replicas.folds)
        movers = min(count, len(self._caller.target.values)) if self._together else 1
        history, lowest = np.empty((count, samples)), Scored(replicas.folds.copy(), replicas.energies.copy())
        self._caller.run(
            moves.sweep, self._box, *replicas, ensemble, stride, movers, new_stream(random), history, *lowest
        )
        self._charge(samples * stride * movers)
        return Sweep(history, lowest)

    def distances(self, first: Folds, second: Folds) -> np.ndarray:
        return gene_distances(self.space, self.space.expressed(first), self.space.expressed(second))

    def coordinates(self, fold: np.ndarray) -> np.ndarray:
        """One row: the genes as the function gets them."""
        return self.space.expressed(fold[None])

    def from_coordinates(self, coordinates: np.ndarray) -> np.ndarray:
        return self.space.confine(np.ravel(coordinates))

    def exact_energy(self, coordinates: np.ndarray) -> float:
        energies = np.empty(1)
        self._caller.run(calls.score, np.array(coordinates, np.float64, ndmin=2), energies)
        return float(energies[0])

    def confirmed(self, fold: np.ndarray, estimate: float) -> float:
        """The search had the function's own value, and another call may be dear."""
        return float(estimate)
