"""Ant colony optimisation, with pheromone over (gene, bin)."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.bank import Bank, BankParameters
from ray_fold.algorithms.parameters import parameter
from ray_fold.models.base import Folds, Scored, Trail


class ColonyParameters(BankParameters):
    paper: ClassVar = BankParameters.paper | {
        "alpha": 2.0,
        "beta": 3.0,
        "rho": 0.65,
        "bins": 36,
        "rebuild": 1.0,
        "wander": 0.0,
        "floor": 0.0,
    }

    alpha: float = parameter(1.0, "weight of the pheromone, τ^α", 0, 10, search=(0, 3))
    beta: float = parameter(
        1.5, "weight of the energy that a residue adds, η^β with η = exp(−ΔE)", 0, 20, search=(0, 6)
    )
    rho: float = parameter(0.8, "persistence: the share of the pheromone that outlasts a generation", 0, 0.999)
    deposit: float = parameter(100.0, "Q: an ant lays Q / cost", 1e-6, 1e6, search=False)
    bins: int = parameter(12, "bins of an angle or a real gene", 2, 360, search=(6, 48), log=True)
    floor: float = parameter(0.05, "least pheromone, as a share of a gene's most", 0, 1, search=(0, 0.3))
    rebuild: float = parameter(0.25, "longest stretch of a kept fold that an ant rebuilds; 1 builds all anew", 0.01, 1)
    wander: float = parameter(0.8, "share of the generations that leave the trail for the model's moves", 0, 0.9)


class Colony(Bank):
    """Ants build folds residue by residue, led by pheromone and by the energy that each residue adds."""

    Parameters = ColonyParameters
    parameters: ColonyParameters

    def settle(self) -> None:
        self.counts = self.model.space.bin_counts(self.parameters.bins)
        self.open = np.arange(self.counts.max()) < self.counts[:, None]
        self.pheromone = self.open * self.parameters.deposit

    def propose(self) -> Folds:
        parameters, model = self.parameters, self.model
        folds = self.members.folds[self.tournament(self.size, 3)]
        self.on_trail = self.random.random() >= parameters.wander
        if not self.on_trail:
            return model.perturb(folds, self.random)
        if parameters.rebuild < 1:
            genes = np.where(self.segments(self.size, parameters.rebuild), np.nan, model.genes(folds))
        else:
            genes = np.full((self.size, model.space.size), np.nan)
        return model.grow(genes, self.random, Trail(self.weights(), parameters.beta))

    def weights(self) -> np.ndarray:
        relative = self.pheromone / self.pheromone.max(axis=1, keepdims=True)
        return self.open * (np.maximum(relative, self.parameters.floor) ** self.parameters.alpha + 1e-12)

    def select(self, offspring: Scored) -> None:
        super().select(offspring)
        if self.on_trail:
            self._lay_pheromone()

    def _lay_pheromone(self) -> None:
        """τ ← ρτ + Σ Q / cost. Energies have either sign and any scale, so an ant's cost is its rank."""
        space, (folds, energies) = self.model.space, self.members
        costs = 1 + np.searchsorted(np.sort(energies), energies)
        cells = space.bins_of(self.model.genes(folds), self.counts) + self.open.shape[1] * np.arange(space.size)
        laid = np.bincount(cells.ravel(), np.repeat(self.parameters.deposit / costs, space.size), self.open.size)
        self.pheromone = self.parameters.rho * self.pheromone + laid.reshape(self.open.shape)
        self.model.meter.charge(0, 60_000 + 20 * cells.size)
