"""An island: one algorithm, its generator, and its dealings with the board."""

import time

import numpy as np

from ray_fold.algorithms.state import State, Stateful
from ray_fold.islands.board import Bulletin, Elite, Report, as_batch
from ray_fold.islands.plan import Plan
from ray_fold.models.base import CALL_WORK, Scored


class Island(Stateful):
    fixtures = ("plan", "number", "random")

    def __init__(self, plan: Plan, number: int) -> None:
        self.plan, self.number = plan, number
        self.random = np.random.default_rng(np.random.SeedSequence(plan.seed, spawn_key=(number,)))
        own = plan.islands[number]
        self.algorithm = own.algorithm(plan.model, own.parameters, self.random)
        self.credit = 0
        """Work still to do. A batch may overdraw it, and the island then sits out epochs until it is paid."""
        self.lowest = np.inf

    def state(self) -> State:
        return {"attributes": super().state(), "random": self.random.bit_generator.state}

    def restore(self, state: State) -> None:
        super().restore(state["attributes"])
        self.random.bit_generator.state = state["random"]

    def advance(self, epoch: int, bulletin: Bulletin) -> Report:
        joins = self.plan.model.head_start if self.number else 0
        if epoch < joins:
            return Report(self.number, None, [], 0, 0.0)
        began, meter = time.thread_time(), self.plan.model.meter
        evaluations, mark = meter.evaluations, meter.work
        # Starting may score a batch, which has to wait where the first epoch allows no work.
        if epoch == max(joins, 0 if self.plan.work(0) else 1):
            self.algorithm.start(self.plan.start)
        if epoch == self.number == 0:
            self._find_a_fold()
        taken = self._take(bulletin.news_for(self.number, self.plan))
        self.credit += self.plan.work(epoch)
        while (left := self.credit - (meter.work - mark)) > 0:
            self.algorithm.advance(left)
            # Even an algorithm that never calls the model must come to the end of its epoch.
            meter.work += CALL_WORK // 4
        post = self._post(epoch, bulletin)
        self.credit -= meter.work - mark
        return Report(self.number, post, taken, meter.evaluations - evaluations, time.thread_time() - began)

    def _find_a_fold(self) -> None:
        """See that the run has a fold to show from its first epoch on."""
        model, given = self.plan.model, self.plan.start
        folds = model.random(1, self.random) if given is None else given
        self.algorithm.record(Scored(folds, model.score(folds)))

    def _take(self, news: list[Elite]) -> list[tuple[int, float]]:
        return (
            [(news[index].island, news[index].energy) for index in self.algorithm.take(as_batch(news))] if news else []
        )

    def _post(self, epoch: int, bulletin: Bulletin) -> Elite | None:
        offered, model = self.algorithm.offer(), self.plan.model
        if offered is None:
            return None
        estimate = offered.energies[0]
        if self.plan.topology != "ring" and estimate >= max(bulletin.threshold, self.lowest + model.least_gain):
            return None
        fold = model.polish(offered.folds) if self.algorithm.relaxes else offered.folds[0]
        energy = model.confirmed(fold, estimate)
        model.meter.charge(0, 60_000 + 20 * model.length**2)
        self.lowest = min(self.lowest, energy)
        return Elite(fold, energy, self.number, epoch)
