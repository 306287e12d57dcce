"""The islands of one worker, which take turns on its core."""

import numpy as np

from ray_fold.algorithms.niches import rank_by_niche
from ray_fold.algorithms.state import State
from ray_fold.islands.board import Bulletin, Report
from ray_fold.islands.island import Island
from ray_fold.islands.mix import OwnIslandPlan, plan_islands
from ray_fold.islands.plan import IslandPlan, Plan
from ray_fold.models.base import Scored

REMEMBERED_WORK = 4_000_000
"""Epochs shorter than this are cheaper to run again than to keep a copy of the state before them."""

_rehearsed: set[object] = set()


def rehearse(plan: Plan) -> None:
    """Compile or load every kernel that the plan needs, on a tiny problem, so that no search waits for one."""
    problem = plan.problem.rehearsal()
    for island in _rehearsed_islands(plan):
        if (key := (problem, island.algorithm, island.parameters.model_dump_json())) in _rehearsed:
            continue
        model, random = problem.build(), np.random.default_rng(0)
        algorithm = island.algorithm(model, island.parameters, random)
        algorithm.start(None)
        for _ in range(6):
            algorithm.advance(3_000_000)
        folds = model.perturb(model.random(2, random), random)
        elites = Scored(folds, model.score(folds))
        algorithm.take(elites)
        rank_by_niche(model, elites, model.niche)
        model.exact_energy(model.coordinates(model.polish(folds) if algorithm.relaxes else folds[0]))
        _rehearsed.add(key)


def _rehearsed_islands(plan: Plan) -> list[IslandPlan]:
    """A user's code never sees the tiny problem. Two of ours, which use all of a model's kernels, stand in for it."""
    ours = [island for island in plan.islands if not isinstance(island, OwnIslandPlan)]
    stand_ins = ["ga", "metropolis"] if len(ours) < len(plan.islands) else []
    return [*ours, *plan_islands(plan.problem, stand_ins, {})]


class Host:
    def __init__(self, plan: Plan, states: dict[int, State | None], epochs: int) -> None:
        """Host the numbered islands, as they stood after `epochs` epochs."""
        rehearse(plan)
        self.plan, self.epochs = plan, epochs
        self.islands = [Island(plan, number) for number in states]
        for island, state in zip(self.islands, states.values(), strict=True):
            if state is not None:
                island.restore(state)
        self.before: dict[int, State] | None = None

    def ready(self) -> None:
        """Returns once the islands are built and their kernels are loaded."""

    def advance(self, epoch: int, bulletin: Bulletin) -> list[Report]:
        self.before = self.states(epoch) if self.plan.work(epoch) >= REMEMBERED_WORK else None
        self.epochs = epoch + 1
        return [island.advance(epoch, bulletin) for island in self.islands]

    def states(self, epochs: int) -> dict[int, State] | None:
        """The islands after `epochs` epochs, if that is still known. A host may be one epoch ahead of the driver."""
        if epochs == self.epochs:
            return {island.number: island.state() for island in self.islands}
        return self.before if epochs == self.epochs - 1 else None
