"""The genetic algorithm, for folds and for any other chromosome."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.genetic_operators import cross, mutate
from ray_fold.algorithms.niches import survivors
from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.population import Population, PopulationParameters
from ray_fold.models.base import Folds, Scored
from ray_fold.models.space import Crossover, Mutation


class GeneticParameters(PopulationParameters):
    paper: ClassVar = PopulationParameters.paper | {"crossover_rate": 0.8, "hop_rate": 0.0, "niching": 0.0}

    tournament: int = parameter(2, "rivals for each place as a parent", 1, 64, search=(1, 6))
    crossover_rate: float = parameter(0.9, "share of the bred children that have two parents", 0, 1)
    crossover: Crossover = parameter("two-point", "where parents' genes are cut")
    by_group: bool = parameter(False, "cut each group of genes by itself, not the whole chromosome", search=False)
    mutations: float = parameter(0.7, "genes changed in a child, on average", 0, 1000, search=(0.1, 6), log=True)
    mutation: Mutation = parameter("variance", "drawn anew, or moved by a uniform or a normal step")
    mutation_scale: float = parameter(
        0.1, "size of a step, as a share of the gene's range", 1e-6, 1, search=(0.01, 0.5), log=True
    )
    hop_rate: float = parameter(0.75, "share of the children made by one of the model's moves, not bred", 0, 1)
    niching: float = parameter(
        4.0, "keep one fold in each neighbourhood of this many niches; 0 replaces whole generations", 0, 12
    )


class Genetic(Population):
    """A population breeds by crossover and mutation of its gene groups, and keeps the best of each niche."""

    Parameters = GeneticParameters
    parameters: GeneticParameters

    def propose(self) -> Folds:
        parameters, model = self.parameters, self.model
        parents = self.tournament(self.size, parameters.tournament)
        folds, hopping = self.members.folds[parents], int(parameters.hop_rate * self.size)
        if hopping:
            folds[:hopping] = model.perturb(folds[:hopping], self.random)
        if hopping < self.size:
            folds[hopping:] = model.grow(self._breed(model.genes(folds[hopping:])), self.random)
        return folds

    def _breed(self, genes: np.ndarray) -> np.ndarray:
        parameters, space = self.parameters, self.model.space
        if paired := round(parameters.crossover_rate * len(genes)):
            mates = self.model.genes(self.members.folds[self.tournament(paired, parameters.tournament)])
            genes[:paired] = cross(space, genes[:paired], mates, parameters.crossover, parameters.by_group, self.random)
        self.model.meter.charge(0, 80_000 + 25 * genes.size)
        rate = parameters.mutations / space.size
        return mutate(space, genes, parameters.mutation, rate, parameters.mutation_scale, self.random)

    def ceilings(self) -> float:
        return self.members.energies.max() if self.parameters.niching else np.inf

    def select(self, offspring: Scored) -> None:
        if self.parameters.niching:
            # As in conformational space annealing, niches narrow as the gains dry up.
            radius = self.model.niche * max(self.parameters.niching * (1 - self.staleness), 1)
            self.members = survivors(self.model, self.members, offspring, radius)
        else:
            parents, self.members = self.members, offspring
            self.replace(int(offspring.energies.argmax()), parents, int(parents.energies.argmin()))
