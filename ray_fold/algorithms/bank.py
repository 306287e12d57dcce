"""A population that keeps the best fold of each funnel, as in conformational space annealing."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.niches import survivors
from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.population import Population, PopulationParameters
from ray_fold.models.base import Scored


class BankParameters(PopulationParameters):
    paper: ClassVar = PopulationParameters.paper | {"niching": 0.0}

    niching: float = parameter(1.0, "how far apart kept folds are, in funnels; 0 replaces whole generations", 0, 1.4)


class Bank(Population):
    Parameters: ClassVar[type[PopulationParameters]] = BankParameters

    def ceilings(self) -> float:
        return self.members.energies.max() if self.parameters.niching else np.inf

    def select(self, offspring: Scored) -> None:
        self.members = self._joined_by(offspring) if self.parameters.niching else offspring

    def take(self, elites: Scored) -> list[int]:
        """Elites compete for their funnels like any offspring."""
        if not (self.generation and self.parameters.niching):
            return super().take(elites)
        known, self.members = self.members.energies, self._joined_by(elites)
        return np.flatnonzero(
            np.isin(elites.energies, self.members.energies) & ~np.isin(elites.energies, known)
        ).tolist()

    def _joined_by(self, newcomers: Scored) -> Scored:
        # Kept folds may lie ever closer as the gains dry up, so the best funnel is searched well before a restart.
        radius = max(self.parameters.niching * self.model.funnel * (1 - self.staleness), self.model.niche)
        return survivors(self.model, self.members, newcomers, radius)
