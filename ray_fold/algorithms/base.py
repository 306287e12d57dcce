"""The seam between an algorithm and its island: start, advance, offer elites, take elites in."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ray_fold.algorithms.parameters import Parameters
from ray_fold.algorithms.state import Stateful
from ray_fold.models.base import Folds, Model, Random, Scored

MOST_OFFERED = 8


class Algorithm(Stateful, ABC):
    """A search, whose docstring's first line is its summary. It knows nothing of Ray, files or clocks."""

    Parameters: ClassVar[type[Parameters]] = Parameters
    suits: ClassVar[tuple[str, ...]] = ()
    """The families, or single models, that it is limited to, if any."""
    inherits: ClassVar[tuple[str, ...]] = ()
    """The algorithms whose settings apply to this one too."""
    head_start: ClassVar[int] = 0
    """Epochs in which it often solves an easy problem. If it is on the first island, the others wait that long."""
    fixtures: ClassVar[tuple[str, ...]] = ("model", "parameters", "random")

    def __init__(self, model: Model, parameters: Any, random: Random) -> None:
        self.model, self.parameters, self.random = model, parameters, random
        self.given: Folds | None = None
        self.lowest = np.inf
        self.ties = 0
        self.news: Scored | None = None

    @property
    def relaxes(self) -> bool:
        """Whether its folds are local minima, which the island may polish."""
        return getattr(self.parameters, "relax", True)

    def start(self, given: Folds | None) -> None:
        """Set up, from random folds or from those that the user gave."""
        self.given = given

    @abstractmethod
    def advance(self, work: int) -> None:
        """Do a batch, of about `work` where that can be chosen. The island calls again while work is left."""

    def offer(self) -> Scored | None:
        """The best folds recorded since the last offer, lowest first. The island posts one."""
        news, self.news = self.news, None
        return news

    def take(self, elites: Scored) -> list[int]:
        """Consider other islands' elites, best first. Return the indices of those taken in."""
        return []

    def fresh(self, count: int) -> Folds:
        """Folds to start or restart from."""
        if self.given is None:
            return self.model.random(count, self.random)
        folds = self.given[np.arange(count) % len(self.given)]
        if count > len(self.given):
            folds[len(self.given) :] = self.model.perturb(folds[len(self.given) :], self.random)
        return folds

    def record(self, batch: Scored) -> bool:
        """Keep the batch's best folds for the next offer, if they are the lowest since `forget`. True on a real gain.

        A search's energies are too rough to order minima within `least_gain` of each other. So such ties are offered
        too, ever more rarely, for the island to polish.
        """
        least, margin = batch.energies.min(), self.model.least_gain
        if not least < self.lowest + margin:
            return False
        gained, lower = least < self.lowest - margin, least < self.lowest
        self.lowest, self.ties = min(self.lowest, float(least)), 0 if gained else self.ties + 1
        if (lower or self.ties.bit_count() == 1) and (self.news is None or least < self.news.energies[0] + margin):
            best = np.argsort(batch.energies, kind="stable")[:MOST_OFFERED]
            best = best[batch.energies[best] <= least + margin]
            self.news = Scored(batch.folds[best], batch.energies[best])
        return bool(gained)

    def forget(self) -> None:
        """Begin a new descent, whose folds are offered although earlier ones were lower."""
        self.lowest = np.inf


class Relaxation(Stateful):
    """A batch on its way down. It is state, because on a long chain it spans epochs."""

    def __init__(self) -> None:
        self.batch: Scored | None = None
        self.ceilings, self.progress = np.empty(0), np.empty(0, np.int64)

    def begin(self, folds: Folds, ceilings: np.ndarray | float = np.inf) -> None:
        self.batch = Scored(np.ascontiguousarray(folds), np.full(len(folds), np.inf))
        self.ceilings, self.progress = np.full(len(folds), ceilings, np.float64), np.empty(0, np.int64)

    def advance(self, model: Model, work: int, random: Random) -> Scored:
        """Go on for about `work`, and return the batch as it stands. Once it is done, `batch` is None again."""
        batch = self.batch
        assert batch is not None
        if not self.progress.size:
            self.progress = model.unrelaxed(len(batch.folds))
        model.relax_some(batch, self.ceilings, self.progress, work, random)
        if self.progress.max() < 0:
            self.batch = None
        return batch
