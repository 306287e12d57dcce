"""An island: one algorithm, its generator, and its dealings with the board."""

import time

import numpy as np

from ray_fold.algorithms.state import State, Stateful
from ray_fold.islands.board import Bulletin, Elite, Report, as_batch
from ray_fold.islands.plan import Plan
from ray_fold.models.base import CALL_WORK, Scored

POLISHING_SHARE = 0.15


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
        self.rough: Scored | None = None
        self.polishing_credit = 0.0

    @property
    def joins(self) -> int:
        """Its first epoch."""
        return self.plan.head_start if self.number else 0

    def state(self) -> State:
        return {"attributes": super().state(), "random": self.random.bit_generator.state}

    def restore(self, state: State) -> None:
        super().restore(state["attributes"])
        self.random.bit_generator.state = state["random"]

    def advance(self, epoch: int, bulletin: Bulletin) -> Report:
        if epoch < self.joins:
            return Report(self.number, None, [], 0, 0.0)
        began, meter = time.thread_time(), self.plan.model.meter
        evaluations, mark = meter.evaluations, meter.work
        # Starting may score a batch, which has to wait where the first epoch allows no work.
        if epoch == max(self.joins, 0 if self.plan.work(0) else 1):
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
        folds = self.algorithm.fresh(1) if given is None else given
        self.algorithm.record(Scored(folds, model.score(folds)))

    def _take(self, news: list[Elite]) -> list[tuple[int, float]]:
        return (
            [(news[index].island, news[index].energy) for index in self.algorithm.take(as_batch(news))] if news else []
        )

    def _post(self, epoch: int, bulletin: Bulletin) -> Elite | None:
        offered, model = self.algorithm.offer(), self.plan.model
        bar = np.inf if self.plan.topology == "ring" else max(bulletin.threshold, self.lowest + model.least_gain)
        if offered is not None and offered.energies[0] >= bar:
            offered = None
        if self.algorithm.relaxes and model.least_gain:
            offered = self._polished(offered, self.plan.work(epoch)) or offered
        if offered is None:
            return None
        energy = model.confirmed(offered.folds[0], offered.energies[0])
        model.meter.charge(0, 60_000 + 2 * model.length**2)
        self.lowest = min(self.lowest, energy)
        return Elite(offered.folds[0], energy, self.number, epoch)

    def _polished(self, offered: Scored | None, work: int) -> Scored | None:
        """The best offer that is still rough, polished, once there is work to spare for it.

        Early on, nearly every batch has a new best, and polishing each would cost more than finding it.
        """
        model = self.plan.model
        if offered and (self.rough is None or offered.energies[0] < self.rough.energies[0] + model.least_gain):
            self.rough = offered
        self.polishing_credit = min(self.polishing_credit + POLISHING_SHARE * work, 0)
        if self.rough is None or self.polishing_credit < 0:
            return None
        mark, rough, self.rough = model.meter.work, self.rough, None
        fold = model.polish(rough.folds)
        self.polishing_credit -= model.meter.work - mark
        return Scored(fold[None], rough.energies[:1])
