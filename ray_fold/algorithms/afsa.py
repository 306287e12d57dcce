"""The artificial fish swarm algorithm.

A fish makes one attempt a generation, so that the school is scored as a batch. After a success it tries to follow
its best neighbour, then to swarm to its neighbours' centre, then to prey; out of tries, it moves at random.
"""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.population import Population, PopulationParameters
from ray_fold.models.base import Folds, Scored
from ray_fold.models.gene_distances import gene_distances

FOLLOW, SWARM, PREY = range(3)


class SchoolParameters(PopulationParameters):
    paper: ClassVar = PopulationParameters.paper | {"tries": 80, "visual": 0.3, "step": 0.5, "hops": False}

    visual: float = parameter(0.45, "how far a fish sees, where 1 is every gene as different as can be", 0.01, 1)
    step: float = parameter(0.6, "the most of the way to a leader that a fish goes", 0.01, 1)
    tries: int = parameter(40, "failures at preying before a random move", 1, 10_000, search=(3, 200), log=True)
    crowding: float = parameter(0.6, "δ: a place is shunned if it draws more than this share of the others", 0, 1)
    hops: bool = parameter(True, "prey by the model's moves and copy whole stretches, not gene by gene", search=False)


class School(Population):
    """Fish follow better neighbours, swarm to their centre and prey on nearby folds, shunning crowds."""

    Parameters = SchoolParameters
    parameters: SchoolParameters

    def settle(self) -> None:
        self.failures = np.full(self.size, PREY)

    def propose(self) -> Folds:
        model, space, energies = self.model, self.model.space, self.members.energies
        genes = model.genes(self.members.folds)
        sees = gene_distances(space, genes, genes) < self.parameters.visual
        np.fill_diagonal(sees, False)
        company = sees.sum(axis=1)
        roomy = company <= self.parameters.crowding * (self.size - 1)
        leaders = np.where(sees, energies, np.inf).argmin(axis=1)
        led = (company > 0) & (energies[leaders] < energies)
        following = (self.failures == FOLLOW) & led & roomy[leaders]
        swarming = (self.failures == SWARM) & led & roomy
        targets = genes[leaders]
        targets[swarming] = self._centres(genes, sees[swarming], genes[swarming])
        model.meter.charge(0, 100_000 + genes.size * (20 + self.size / 2))

        folds, social = self.members.folds.copy(), following | swarming
        if social.any():
            folds[social] = model.grow(self._towards(genes[social], targets[social]), self.random)
        if not social.all():
            folds[~social] = self._prey(folds[~social], genes[~social])
        return folds

    def _centres(self, genes: np.ndarray, sees: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The mean of the neighbours' genes. An unordered gene has no mean, so a random neighbour's stands in."""
        space = self.model.space
        offsets = (space.difference(genes, own[:, None]) * sees[:, :, None]).sum(axis=1) / sees.sum(axis=1)[:, None]
        neighbours = (sees * self.random.random(sees.shape)).argmax(axis=1)
        return np.where(space.unordered, genes[neighbours], own + offsets)

    def _towards(self, genes: np.ndarray, targets: np.ndarray) -> np.ndarray:
        space = self.model.space
        if self.parameters.hops:
            return space.confine(np.where(self.segments(len(genes), self.parameters.step), targets, genes))
        shares = self.parameters.step * self.random.random((len(genes), 1))
        copied = np.where(self.random.random(genes.shape) < shares, targets, genes)
        return space.confine(np.where(space.unordered, copied, genes + shares * space.difference(targets, genes)))

    def _prey(self, folds: Folds, genes: np.ndarray) -> Folds:
        if self.parameters.hops:
            return self.model.perturb(folds, self.random)
        space, reach = self.model.space, self.parameters.visual * self.random.random((len(genes), 1))
        shifted = genes + reach * space.span * (self.random.random(genes.shape) - 0.5)
        redrawn = np.where(self.random.random(genes.shape) < reach, space.random(len(genes), self.random), genes)
        return self.model.grow(space.confine(np.where(space.unordered, redrawn, shifted)), self.random)

    def _restless(self) -> np.ndarray:
        return self.failures >= PREY + self.parameters.tries

    def ceilings(self) -> np.ndarray:
        return np.where(self._restless(), np.inf, self.members.energies)

    def select(self, offspring: Scored) -> None:
        gains, restless = offspring.energies < self.members.energies - self.model.least_gain, self._restless()
        moves = (offspring.energies <= self.members.energies) | restless
        self.replace(moves, offspring, moves)
        self.failures = np.where(gains | restless, FOLLOW, self.failures + 1)
