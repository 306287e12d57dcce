"""Basin hopping: a Metropolis walk from minimum to minimum."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.population import Population, PopulationParameters
from ray_fold.kernels.acceptance import highest_accepted
from ray_fold.models.base import Folds, Scored


class HoppingParameters(PopulationParameters):
    paper: ClassVar = {"size": 16, "brood": 1, "restart": 0}

    size: int = parameter(4, "walkers", 1, 4096, search=(1, 32), log=True)
    brood: int = parameter(12, "hops that a walker tries at once, taking the best", 1, 256, search=(1, 32), log=True)
    heat: float = parameter(
        1.0, "temperature, relative to the model's own for hopping", 0, 100, search=(0.3, 3), log=True
    )


class BasinHopping(Population):
    """Walkers hop between relaxed folds, and accept by the Metropolis rule."""

    Parameters: ClassVar[type[PopulationParameters]] = HoppingParameters
    parameters: HoppingParameters
    suits: ClassVar[tuple[str, ...]] = ("ab",)

    def propose(self) -> Folds:
        brood = max(min(self.parameters.brood, self.model.largest_batch // self.size), 1)
        self.limits = np.repeat(self._limits()[:, None], brood, axis=1)
        return self.hop(np.repeat(self.members.folds, brood, axis=0))

    def hop(self, folds: Folds) -> Folds:
        return self.model.perturb(folds, self.random)

    def _limits(self) -> np.ndarray:
        temperature = self.parameters.heat * self.model.hopping_temperature
        return highest_accepted(self.members.energies, temperature, self.random)

    def ceilings(self) -> np.ndarray:
        return self.limits.ravel()

    def select(self, offspring: Scored) -> None:
        energies = offspring.energies.reshape(self.limits.shape)
        # Many hops fall back into the minimum that they left, and would outrank every step uphill.
        moved = np.abs(energies - self.members.energies[:, None]) > self.model.least_gain
        candidates = np.where(moved & (energies < self.limits), energies, np.inf)
        walkers = np.flatnonzero(np.isfinite(candidates.min(axis=1)))
        self.replace(walkers, offspring, walkers * len(energies[0]) + candidates.argmin(axis=1)[walkers])
