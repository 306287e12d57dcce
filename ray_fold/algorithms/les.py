"""Locally enhanced sampling."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.basin_hopping import BasinHopping, HoppingParameters
from ray_fold.algorithms.parameters import parameter
from ray_fold.models.ab.model import ABModel
from ray_fold.models.ab.terms import tabulate
from ray_fold.models.base import Folds


class EnhancedParameters(HoppingParameters):
    paper: ClassVar = {"wander": 0.0}

    copies: int = parameter(3, "copies of the segment", 2, 16, search=(2, 6))
    segment: int = parameter(5, "most residues in the segment", 1, 32, search=(2, 10))
    spread: float = parameter(2.0, "how far the copies are scattered at first, in bonds", 0.01, 10, search=(0.5, 4))
    wander: float = parameter(0.5, "share of the batches that take the model's moves instead", 0, 0.9)


class LocallyEnhanced(BasinHopping):
    """Copies of one segment, blind to each other, relax with a chain that feels their mean; the best copy is kept."""

    Parameters = EnhancedParameters
    parameters: EnhancedParameters
    model: ABModel

    def hop(self, folds: Folds) -> Folds:
        model, copies = self.model, self.parameters.copies
        # The fixed frame holds the first three residues.
        earliest = 3 * model.variant.framed
        if model.length <= earliest + 1 or self.random.random() < self.parameters.wander:
            return super().hop(folds)
        span = 1 + int(self.random.integers(min(self.parameters.segment, model.length - earliest - 1)))
        first = int(self.random.integers(earliest, model.length - span + 1))
        head, segment, tail = np.split(folds, [first, first + span], axis=1)

        scattered = self._scatter(segment, held_before=first > 0, held_after=tail.shape[1] > 0)
        beads = np.concatenate([head, *scattered, tail], axis=1)
        model.descend(beads, tabulate(model.variant, model.hydrophobic, first, first + span, copies))
        model.meter.charge(0, 400_000 + 30 * copies * model.length**2)

        head, *segments, tail = np.split(beads, first + span * np.arange(copies + 1), axis=1)
        candidates = np.stack([np.concatenate([head, each, tail], axis=1) for each in segments])
        energies = model.score(candidates.reshape(-1, *folds.shape[1:])).reshape(copies, -1)
        return candidates[energies.argmin(axis=0), np.arange(len(folds))]

    def _scatter(self, segment: np.ndarray, held_before: bool, held_after: bool) -> np.ndarray:
        """Each copy bows out in a direction of its own, least where it is bonded to the rest."""
        phases = np.linspace(0 if held_before else np.pi / 2, np.pi if held_after else np.pi / 2, segment.shape[1] + 2)
        pushes = self.random.standard_normal((self.parameters.copies, len(segment), 1, 3))
        pushes[..., self.model.variant.dimensions :] = 0
        pushes *= self.parameters.spread / np.linalg.norm(pushes, axis=-1, keepdims=True)
        return (segment + pushes * np.sin(phases[1:-1, None])).astype(np.float32)
