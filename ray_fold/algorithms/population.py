"""What every population does: propose a batch, get it back relaxed and scored, select, and restart when stale."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from ray_fold.algorithms.base import Algorithm, Relaxation
from ray_fold.algorithms.parameters import Parameters, parameter
from ray_fold.models.base import Folds, Model, Random, Scored

MOST_PATIENCE = 30
FEWEST_MEMBERS = 8


class PopulationParameters(Parameters):
    paper: ClassVar = {"relax": False, "restart": 0}

    size: int = parameter(32, "members; fewer on AB chains of over 100 residues", 2, 4096, search=(8, 128), log=True)
    relax: bool = parameter(True, "relax offspring: L-BFGS off-lattice, pull moves on a lattice", search=False)
    restart: float = parameter(
        2.0,
        "first start again after this many × length² offspring without a gain, later after more; 0 is never",
        0,
        1e6,
        search=(0.5, 32),
        log=True,
    )


class Population(Algorithm):
    """A subclass writes `propose` and `select` over `members`, which start as random folds."""

    Parameters: ClassVar[type[Parameters]] = PopulationParameters
    members: Scored

    def __init__(self, model: Model, parameters: Any, random: Random) -> None:
        super().__init__(model, parameters, random)
        thinned = max(round(parameters.size * model.population_share), FEWEST_MEMBERS)
        self.size = min(parameters.size, thinned, model.largest_batch)
        self.relaxation = Relaxation()
        self.generation = 0
        self.stale = self.restarts = 0

    @abstractmethod
    def propose(self) -> Folds:
        """The next batch of offspring."""

    @abstractmethod
    def select(self, offspring: Scored) -> None:
        """Update `members` from the scored offspring, which are in the order proposed."""

    def ceilings(self) -> np.ndarray | float:
        """The energies above which the offspring just proposed are of no use, and need not be relaxed to the end."""
        return np.inf

    def settle(self) -> None:
        """Reset whatever else the algorithm keeps. It is called whenever `members` have been drawn anew."""

    def fresh(self, count: int) -> Folds:
        """A published form starts from genes drawn blindly, without the model's help."""
        if self.given is None and self.parameters.preset == "paper":
            return self.model.blind(count, self.random)
        return super().fresh(count)

    def advance(self, work: int) -> None:
        if self.relaxation.batch is None:
            folds = self.propose() if self.generation else self.fresh(self.size)
            if not self.parameters.relax:
                return self._conclude(Scored(folds, self.model.score(folds)))
            self.relaxation.begin(folds, self.ceilings() if self.generation else np.inf)
        batch = self.relaxation.advance(self.model, work, self.random)
        if self.relaxation.batch is None:
            return self._conclude(batch)
        if self.record(batch):
            self.stale = 0
        return None

    def _conclude(self, batch: Scored) -> None:
        self.stale = 0 if self.record(batch) else self.stale + len(batch.folds)
        if self.generation:
            self.select(batch)
        else:
            self.members = batch
            self.settle()
        self.generation += 1
        if self.staleness >= 1:
            self.generation = self.stale = 0
            self.restarts += 1
            self.forget()

    @property
    def staleness(self) -> float:
        """From 0 after a gain to 1 at the restart."""
        # Short descents solve easy chains sooner, and a long search needs deep ones.
        patience = self.parameters.restart * self.model.length**2 * min(1 + self.restarts / 2, MOST_PATIENCE)
        return self.stale / max(patience, 4 * self.size) if patience else 0.0

    def take(self, elites: Scored) -> list[int]:
        """The best elite that is new here replaces the worst member."""
        if not self.generation:
            return []
        worst = int(self.members.energies.argmax())
        if elites.energies[0] >= self.members.energies[worst]:
            return []
        novel = self.model.distances(elites.folds, self.members.folds).min(axis=1) > self.model.niche
        wanted = np.flatnonzero(novel & (elites.energies < self.members.energies[worst]))[:1].tolist()
        for index in wanted:
            self.replace(worst, elites, index)
        return wanted

    def replace(self, members: int | np.ndarray, source: Scored, chosen: int | np.ndarray) -> None:
        self.members.folds[members], self.members.energies[members] = source.folds[chosen], source.energies[chosen]

    def tournament(self, count: int, rivals: int) -> np.ndarray:
        """`count` members, each the best of `rivals` drawn at random."""
        drawn = (self.random.random((count, rivals)) * len(self.members.energies)).astype(np.int64)
        return drawn[np.arange(count), self.members.energies[drawn].argmin(axis=1)]

    def segments(self, count: int, longest: float) -> np.ndarray:
        """A mask of one run of genes a row, up to a share `longest` of them. A run may hang over either end."""
        size = self.model.space.size
        lengths = 1 + np.floor(self.random.random((count, 1)) * longest * size)
        offsets = np.arange(size) - np.floor(self.random.random((count, 1)) * (size + lengths - 1) - lengths + 1)
        return (offsets >= 0) & (offsets < lengths)
