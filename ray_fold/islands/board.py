"""The bulletin board: the best distinct folds that the islands have posted, and who may read which."""

import time
from typing import NamedTuple

import numpy as np

from ray_fold.algorithms.niches import rank_by_niche
from ray_fold.islands.plan import Plan
from ray_fold.models.base import Scored

CAPACITY = 16


class Elite(NamedTuple):
    fold: np.ndarray
    energy: float
    """Exact, in float64."""
    island: int
    epoch: int


class Report(NamedTuple):
    """What one island did in one epoch."""

    island: int
    post: Elite | None
    taken: list[tuple[int, float]]
    """The source and the energy of each elite that it took in."""
    evaluations: int
    cpu_seconds: float


class Bulletin(NamedTuple):
    """The board as it stood after an epoch."""

    epoch: int
    elites: list[Elite]
    """From the lowest energy up."""
    posts: list[Elite]
    """All that were posted in this epoch, if the topology has any use for them."""

    def news_for(self, island: int, plan: Plan) -> list[Elite]:
        if plan.topology == "board":
            return [each for each in self.elites if each.epoch == self.epoch and each.island != island]
        return [each for each in self.posts if (each.island + 1) % len(plan.islands) == island != each.island]

    @property
    def threshold(self) -> float:
        """The energy that a fold must beat to get on the board."""
        return self.elites[-1].energy if len(self.elites) == CAPACITY else np.inf


BLANK = Bulletin(-1, [], [])


class Outcome(NamedTuple):
    """A complete epoch."""

    bulletin: Bulletin
    reports: list[Report]
    board_cpu_seconds: float


def as_batch(elites: list[Elite]) -> Scored:
    return Scored(np.stack([each.fold for each in elites]), np.array([each.energy for each in elites]))


class Board:
    """Its whole state is its latest bulletin, so a lost board is rebuilt from one."""

    def __init__(self, plan: Plan, bulletin: Bulletin) -> None:
        self.plan, self.bulletin = plan, bulletin
        self._distinct([Elite(fold, 0.0, 0, 0) for fold in plan.model.random(1, np.random.default_rng(0))])

    def ready(self) -> None:
        """Returns once the board is built and its kernels are loaded."""

    def merge(self, epoch: int, *batches: list[Report]) -> Outcome:
        """Pin up an epoch's posts, in island order, whichever host sent them."""
        began = time.thread_time()
        reports = sorted((report for batch in batches for report in batch), key=lambda report: report.island)
        if epoch > self.bulletin.epoch:
            posts = [report.post for report in reports if report.post]
            hopeful = [post for post in posts if post.energy < self.bulletin.threshold]
            elites = self._distinct(self.bulletin.elites + hopeful) if hopeful else self.bulletin.elites
            self.bulletin = Bulletin(epoch, elites, posts if self.plan.topology == "ring" else [])
        return Outcome(self.bulletin, reports, time.thread_time() - began)

    def _distinct(self, elites: list[Elite]) -> list[Elite]:
        model, (folds, energies) = self.plan.model, as_batch(elites)
        # With one fold a funnel, islands hear of each other's funnels, and not only of the best one's variants.
        # A second find of a fold differs by rounding alone, and must not displace the first as news.
        handicap = 0.01 * model.resolution * np.array([each.epoch > self.bulletin.epoch for each in elites])
        leaders, _ = rank_by_niche(model, Scored(folds, energies + handicap), 0.8 * model.funnel)
        return sorted((elites[index] for index in leaders[:CAPACITY]), key=lambda elite: elite.energy)
