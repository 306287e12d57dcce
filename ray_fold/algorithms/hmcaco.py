"""Hybrid Monte Carlo ant colony optimisation on the cubic lattice, with its paper's two comparators."""

from typing import ClassVar, Literal

import numpy as np

from ray_fold.algorithms import fragment_walks, fragments
from ray_fold.algorithms.bank import Bank, BankParameters
from ray_fold.algorithms.parameters import parameter
from ray_fold.kernels.random import new_stream
from ray_fold.models.base import Folds, Model, Random, Scored

DEPOSITS = 24
"""The rows whose pheromone is kept. Older deposits have all but evaporated."""
COOLING_GENERATIONS = 200
HOTTEST = 3.0
"""Annealing starts at this many times the temperature, and ends at half of it."""


class FragmentParameters(BankParameters):
    paper: ClassVar = BankParameters.paper | {
        "size": 8,
        "steps": 200,
        "wander": 0.0,
        "temperature": 0.6,
        "overlap_weight": 4.0,
    }

    method: Literal["hybrid", "aco", "annealing"] = parameter(
        "hybrid", "perturb by pheromone; build by pheromone; or perturb blindly while cooling", search=False
    )
    steps: int = parameter(20, "Metropolis steps of an ant in a generation", 1, 10_000, search=(2, 200), log=True)
    wander: float = parameter(0.3, "share of the generations that take the model's moves instead", 0, 0.9)
    changes: int = parameter(2, "most fragments redrawn in a step", 1, 16, search=(1, 4))
    temperature: float = parameter(3.0, "of the Metropolis rule, on the score", 0.01, 100, search=(0.2, 6), log=True)
    beta: float = parameter(2.0, "for `aco`, the weight of the score that a fragment adds", 0, 20, search=(0, 5))
    rho: float = parameter(0.85, "persistence of the pheromone", 0, 0.999, search=(0.5, 0.99))
    floor: float = parameter(
        0.03, "pheromone on every pair, where the best deposit is 1", 1e-6, 100, search=(0.003, 1), log=True
    )
    overlap_weight: float = parameter(30.0, "cost of an overlap, in H–H contacts", 0, 100, search=(2, 50))
    polar_weight: float = parameter(0.1, "cost of an H–P contact", 0, 10, search=(0, 0.5))
    spread_weight: float = parameter(
        0.05, "cost of an H's squared distance from the core's centre", 0, 10, search=(0, 0.3)
    )


class FragmentColony(Bank):
    """Ants redraw three-step fragments of whole folds from a pairwise pheromone, and accept by Metropolis."""

    Parameters = FragmentParameters
    parameters: FragmentParameters
    suits: ClassVar[tuple[str, ...]] = ("hp3d",)
    fixtures: ClassVar[tuple[str, ...]] = (*Bank.fixtures, "canvas")

    def __init__(self, model: Model, parameters: FragmentParameters, random: Random) -> None:
        super().__init__(model, parameters, random)
        weights = parameters.overlap_weight, parameters.polar_weight, parameters.spread_weight
        self.canvas = fragments.new_canvas(model.sequence, *weights)

    def settle(self) -> None:
        self.rows = fragments.to_rows(self.members.folds)
        self.deposits, self.strengths = self.rows[:0], np.empty(0)

    def propose(self) -> Folds:
        """Overlapping rows stay among the ants. One that met nothing else offers the fold that it began with."""
        parameters, model = self.parameters, self.model
        if parameters.wander and self.random.random() < parameters.wander:
            return model.perturb(self.members.folds[self.tournament(self.size, 3)], self.random)
        found = fragments.to_rows(
            self.members.folds[self.tournament(self.size, 3)] if parameters.relax else self.members.folds
        )
        if parameters.relax:
            self.rows = found.copy()
        pheromone = fragment_walks.Pheromone(self.deposits, self.strengths, parameters.floor)
        scores, odds, stream = np.empty(self.size), np.empty(len(fragments.FRAGMENTS)), new_stream(self.random)
        if parameters.method == "aco":
            fragment_walks.construct(self.canvas, pheromone, self.rows, parameters.beta, stream, scores, found, odds)
            model.meter.charge(self.size * len(odds), self.size * len(odds) * 20 * model.length)
        else:
            # Steps shrink on long chains, so that a generation stays a fraction of a second.
            steps = min(parameters.steps, max(2_000_000 // (self.size * model.length), 1))
            walk = steps, parameters.changes, self._temperature(), parameters.relax
            fragment_walks.perturb(self.canvas, pheromone, self.rows, *walk, stream, scores, found, odds)
            model.meter.charge(
                self.size * steps, self.size * steps * (500 + (15 + len(self.deposits) / 4) * model.length)
            )
        if not parameters.relax:
            self._deposit(self.rows[scores.argmin()])
        return fragments.to_folds(found, model.length - 1)

    def _temperature(self) -> float:
        if self.parameters.method != "annealing":
            return self.parameters.temperature
        return self.parameters.temperature * HOTTEST * (2 * HOTTEST) ** -(self.generation / COOLING_GENERATIONS % 1)

    def _deposit(self, row: np.ndarray) -> None:
        """The generation's best ant lays pheromone on all its pairs of fragments."""
        if self.parameters.method != "annealing":
            self.deposits = np.concatenate([row[None], self.deposits[: DEPOSITS - 1]])
            self.strengths = np.concatenate([[1.0], self.parameters.rho * self.strengths[: DEPOSITS - 1]])

    def select(self, offspring: Scored) -> None:
        if self.parameters.relax:
            self._deposit(fragments.to_rows(offspring.folds[[offspring.energies.argmin()]])[0])
        super().select(offspring)

    def replace(self, members: int | np.ndarray, source: Scored, chosen: int | np.ndarray) -> None:
        super().replace(members, source, chosen)
        self.rows[members] = fragments.to_rows(self.members.folds)[members]
