"""The islands of one worker, which take turns on its core."""

import threading
import time
from typing import NamedTuple

import numpy as np

from ray_fold.algorithms.niches import rank_by_niche
from ray_fold.algorithms.state import State
from ray_fold.islands.board import Bulletin, Report
from ray_fold.islands.island import Island
from ray_fold.islands.mix import OwnIslandPlan, plan_islands
from ray_fold.islands.plan import IslandPlan, Plan
from ray_fold.models.base import Scored

LAG = 2
"""The epochs that may be in flight at once."""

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
        # Enough batches to pass foresight's opening, after which it needs regrowth's kernels too.
        for _ in range(12):
            algorithm.advance(1_500_000)
        # Those few batches may have missed a move that is made by chance, or only for whole rows of lanes.
        folds = model.grow(model.genes(model.perturb(model.random(128, random), random)[:2]), random)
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


class Stock(NamedTuple):
    """Some islands after an epoch."""

    states: dict[int, State]
    seconds: dict[int, float]
    """The time that each had taken on its host."""
    cpu_seconds_ahead: float
    """What their later epochs have cost so far."""


class Host:
    def __init__(self, plan: Plan, states: dict[int, State | None], epochs: int) -> None:
        """Host the numbered islands, as they stood after `epochs` epochs."""
        rehearse(plan)
        self.plan, self.epochs = plan, epochs
        self.islands = [Island(plan, number) for number in states]
        for island, state in zip(self.islands, states.values(), strict=True):
            if state is not None:
                island.restore(state)
        self.seconds, self.cpu_seconds = dict.fromkeys(states, 0.0), 0.0
        self.earlier: dict[int, tuple[Stock, float]] = {}
        """The stock and the CPU time before each of the last epochs begun, since a host runs ahead of the driver."""
        self.turn = threading.Lock()

    def ready(self) -> None:
        """Returns once the islands are built and their kernels are loaded."""

    def advance(self, epoch: int, bulletin: Bulletin) -> list[Report]:
        with self.turn:
            self.earlier.pop(epoch - LAG, None)
            if epoch - 1 in self.earlier and all(island.joins >= epoch for island in self.islands):
                self.earlier[epoch] = self.earlier[epoch - 1]
            elif epoch:
                self.earlier[epoch] = self._present_stock(), self.cpu_seconds
            self.epochs = epoch + 1
        reports = []
        for island in self.islands:
            began = time.perf_counter()
            reports.append(island.advance(epoch, bulletin))
            self.seconds[island.number] += time.perf_counter() - began
            self.cpu_seconds += reports[-1].cpu_seconds
        return reports

    def stock(self, epochs: int) -> Stock | None:
        """The islands after `epochs` complete epochs, if that is still known. It may be asked during `advance`."""
        with self.turn:
            if epochs == self.epochs:
                return self._present_stock()
            if epochs not in self.earlier:
                return None
            stock, cpu_seconds = self.earlier[epochs]
            return stock._replace(cpu_seconds_ahead=self.cpu_seconds - cpu_seconds)

    def _present_stock(self) -> Stock:
        return Stock({island.number: island.state() for island in self.islands}, dict(self.seconds), 0.0)
