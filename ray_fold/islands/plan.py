"""Everything that decides a search's course. With a number of epochs, a plan fixes the result."""

import functools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ray_fold.algorithms.base import Algorithm
from ray_fold.algorithms.parameters import Parameters
from ray_fold.models.base import Model
from ray_fold.models.problem import Problem

Topology = Literal["board", "ring", "none"]

FIRST_EPOCH = 200_000
LONGEST_EPOCH = 250_000_000


@dataclass(frozen=True)
class IslandPlan:
    name: str
    algorithm: type[Algorithm]
    parameters: Parameters


@dataclass(frozen=True, eq=False)
class Plan:
    problem: Problem
    islands: tuple[IslandPlan, ...]
    topology: Topology
    seed: int
    start: np.ndarray | None = None
    """Folds to start from."""

    @functools.cached_property
    def model(self) -> Model:
        """Built once a process, for all that it hosts."""
        return self.problem.build()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}

    @functools.cached_property
    def head_start(self) -> int:
        """Epochs in which the first island works alone, so that an easy problem is not solved once by each."""
        return max(self.model.head_start, self.islands[0].algorithm.head_start)

    def work(self, epoch: int) -> int:
        """Each island's work in an epoch: a tenth of all before it, within limits.

        The upper limit keeps an epoch of eight islands to a quarter second on one core. More islands mean more
        cores, and a board that needs longer to hear them all.
        """
        longest = min(LONGEST_EPOCH * max(len(self.islands), 8) // 64, LONGEST_EPOCH)
        return self.model.epoch_work(epoch, min(int(FIRST_EPOCH * 1.1 ** min(max(epoch - 10, 0), 100)), longest))
