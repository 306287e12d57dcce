"""The genetic algorithm, for folds and for any other chromosome."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.bank import Bank, BankParameters
from ray_fold.algorithms.genetic_operators import cross, mutate
from ray_fold.algorithms.parameters import parameter
from ray_fold.models.base import Folds, Scored
from ray_fold.models.space import Crossover, Mutation


class GeneticParameters(BankParameters):
    paper: ClassVar = BankParameters.paper | {"tournament": 2, "crossover_rate": 0.8, "hop_rate": 0.0}

    tournament: int = parameter(4, "rivals for each place as a parent", 1, 64, search=(1, 8))
    crossover_rate: float = parameter(0.9, "share of the bred children that have two parents", 0, 1)
    crossover: Crossover = parameter("two-point", "where parents' genes are cut")
    by_group: bool = parameter(False, "cut each group of genes by itself, not the whole chromosome", search=False)
    mutations: float = parameter(0.7, "genes changed in a child, on average", 0, 1000, search=(0.1, 6), log=True)
    mutation: Mutation = parameter("variance", "drawn anew, or moved by a uniform or a normal step")
    mutation_scale: float = parameter(
        0.1, "size of a step, as a share of the gene's range", 1e-6, 1, search=(0.01, 0.5), log=True
    )
    hop_rate: float = parameter(0.95, "share of the generations made by the model's moves, not bred", 0, 1)


class Genetic(Bank):
    """A population breeds by crossover and mutation of its gene groups, and keeps the best of each niche."""

    Parameters = GeneticParameters
    parameters: GeneticParameters

    def propose(self) -> Folds:
        parents = self.members.folds[self.tournament(self.size, self.parameters.tournament)]
        if self.random.random() < self.parameters.hop_rate:
            return self.model.perturb(parents, self.random)
        return self.model.grow(self._breed(self.model.genes(parents)), self.random)

    def _breed(self, genes: np.ndarray) -> np.ndarray:
        parameters, space = self.parameters, self.model.space
        if paired := round(parameters.crossover_rate * len(genes)):
            mates = self.model.genes(self.members.folds[self.tournament(paired, parameters.tournament)])
            genes[:paired] = cross(space, genes[:paired], mates, parameters.crossover, parameters.by_group, self.random)
        self.model.meter.charge(0, 80_000 + 25 * genes.size)
        rate = parameters.mutations / space.size
        return mutate(space, genes, parameters.mutation, rate, parameters.mutation_scale, self.random)

    def select(self, offspring: Scored) -> None:
        parents = self.members
        super().select(offspring)
        if not self.parameters.niching:
            self.replace(int(offspring.energies.argmax()), parents, int(parents.energies.argmin()))
