"""A population that keeps the best fold of each niche, as in conformational space annealing."""

from typing import Any, ClassVar

import numpy as np

from ray_fold.algorithms.niches import survivors
from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.population import Population, PopulationParameters
from ray_fold.models.base import Model, Random, Scored


class BankParameters(PopulationParameters):
    paper: ClassVar = PopulationParameters.paper | {"niching": 0.0}

    niching: float = parameter(
        7.0, "keep one fold in each neighbourhood of this many niches; 0 replaces whole generations", 0, 12
    )
    first_bank: int = parameter(
        4,
        "folds kept until the first restart; each restart doubles them, up to `size`",
        1,
        4096,
        search=(2, 64),
        log=True,
    )


class Bank(Population):
    """Each generation has `size` offspring. The bank starts small, which solves easy chains sooner, and then grows."""

    Parameters: ClassVar[type[PopulationParameters]] = BankParameters

    def __init__(self, model: Model, parameters: Any, random: Random) -> None:
        super().__init__(model, parameters, random)
        self.capacity = min(parameters.first_bank, self.size) if parameters.niching else self.size

    @property
    def staleness(self) -> float:
        return super().staleness * self.size / self.capacity

    def forget(self) -> None:
        super().forget()
        self.capacity = min(2 * self.capacity, self.size)

    def ceilings(self) -> float:
        return self.members.energies.max() if self.parameters.niching else np.inf

    def select(self, offspring: Scored) -> None:
        if self.parameters.niching:
            # Niches narrow as the gains dry up, so that the best one is searched closely before the restart.
            radius = self.model.niche * max(self.parameters.niching * (1 - self.staleness), 1)
            offspring = survivors(self.model, self.members, offspring, radius, self.capacity)
        self.members = offspring
