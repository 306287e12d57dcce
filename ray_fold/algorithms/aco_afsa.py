"""A colony and a school that take turns and hand each other their finds."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.aco import Colony, ColonyParameters
from ray_fold.algorithms.afsa import School, SchoolParameters
from ray_fold.algorithms.base import Algorithm
from ray_fold.models.base import Folds, Model, Random, Scored


class HybridParameters(ColonyParameters, SchoolParameters):
    paper: ClassVar = ColonyParameters.paper | SchoolParameters.paper


class CrowdShyColony(Colony):
    """Ants that treat a crowded choice as no better than the others of its gene."""

    parameters: HybridParameters

    def crowded(self) -> np.ndarray:
        """Where q = 2τ / Στ passes δ, with δ scaled to run from an even spread over the choices to all on one."""
        even = 1 / self.counts[:, None]
        crowding = 2 * self.pheromone / self.pheromone.sum(axis=1, keepdims=True)
        return crowding > 2 * (even + self.parameters.crowding * (1 - even)) + 1e-9

    def weights(self) -> np.ndarray:
        weights, crowded = super().weights(), self.crowded()
        others = (weights * ~crowded).max(axis=1, keepdims=True)
        return np.where(crowded, others, weights)


class Hybrid(Algorithm):
    """A colony and a school alternate; whichever finds a better fold gives it to a random member of the other."""

    Parameters = HybridParameters
    inherits = ("aco", "afsa")

    def __init__(self, model: Model, parameters: HybridParameters, random: Random) -> None:
        super().__init__(model, parameters, random)
        self.colony, self.school = CrowdShyColony(model, parameters, random), School(model, parameters, random)
        self.colony_turn = True

    def start(self, given: Folds | None) -> None:
        self.colony.start(given)
        self.school.start(given)

    def advance(self, work: int) -> None:
        active, other = (self.colony, self.school) if self.colony_turn else (self.school, self.colony)
        active.advance(work)
        if (found := active.offer()) and self.record(found) and other.generation:
            other.replace(int(self.random.integers(other.size)), found, 0)
        if active.relaxation.batch is None:
            self.colony_turn = not self.colony_turn
            if not active.generation:
                self.forget()

    def take(self, elites: Scored) -> list[int]:
        return (self.colony if self.colony_turn else self.school).take(elites)
