"""Parallel tempering (replica exchange)."""

import numpy as np

from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.sampler import RangeParameters, Sampler
from ray_fold.kernels.acceptance import Ensemble, accepts, canonical
from ray_fold.kernels.compiler import kernel
from ray_fold.kernels.random import Stream, new_stream
from ray_fold.models.base import Folds, Scored


class TemperingParameters(RangeParameters):
    adapt_every: int = parameter(
        100, "rounds between changes to the ladder; 0 keeps it geometric", 0, 1_000_000, search=False
    )


@kernel
def _swap(betas: np.ndarray, energies: np.ndarray, first: int, stream: Stream, refusals: np.ndarray) -> np.ndarray:
    """Offer every second pair of rungs a swap, and return the replica that each rung then holds."""
    order = np.arange(len(betas))
    for rung in range(first, len(betas) - 1, 2):
        if accepts(stream, (betas[rung] - betas[rung + 1]) * (energies[rung] - energies[rung + 1])):
            order[rung], order[rung + 1] = rung + 1, rung
        else:
            refusals[rung] += 1
    return order


class Tempering(Sampler):
    """Replicas on a ladder of temperatures swap places; the ladder moves until all its steps swap equally often."""

    Parameters = TemperingParameters
    parameters: TemperingParameters

    def start(self, given: Folds | None) -> None:
        super().start(given)
        self.ladder = np.geomspace(*self.temperature_range, self.size)
        self.refusals = np.zeros(self.size - 1)

    def ensemble(self) -> Ensemble:
        return canonical(self.ladder)

    def exchange(self) -> None:
        order = _swap(1 / self.ladder, self.replicas.energies, self.rounds % 2, new_stream(self.random), self.refusals)
        self.replicas = Scored(self.replicas.folds[order], self.replicas.energies[order])
        self.model.meter.charge(0, 0)

    def adapt(self, history: np.ndarray) -> None:
        if not self.parameters.adapt_every or self.rounds % self.parameters.adapt_every or self.size < 3:
            return
        # Space the rungs evenly along the running sum of refusals, and go half way, against the noise.
        barrier = np.concatenate([[0], np.cumsum(self.refusals + 1 + 0.05 * self.refusals.mean())])
        even = np.interp(np.linspace(0, barrier[-1], self.size), barrier, np.log(self.ladder))
        self.ladder = np.sqrt(self.ladder * np.exp(even))
        self.refusals[:] = 0

    def place_for_elite(self) -> int:
        """The highest of the colder half: on a hot rung an elite would melt before it sank."""
        return int(self.replicas.energies[: (self.size + 1) // 2].argmax())
