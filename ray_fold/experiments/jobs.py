"""A whole run as a job, and what a worker makes of it. Workers import this file, so it imports little."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ray_fold.algorithms.external import describe_error
from ray_fold.api.rows import Row, history_rows, run_row
from ray_fold.islands.host import rehearse
from ray_fold.islands.mix import code_digests
from ray_fold.islands.plan import Plan
from ray_fold.islands.search import Search, Watcher
from ray_fold.islands.stopping import Stop
from ray_fold.models.problem import Chain, Problem
from ray_fold.runtime import LocalRuntime


class UnfinishedError(Exception):
    """A job needs more than its allowance."""


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    run_id: str
    plan: Plan
    stop: Stop
    labels: dict[str, Any]
    """The columns that say whose run it is."""
    allowance: float = math.inf
    """The seconds after which it is given up, to be done elsewhere."""

    @property
    def runs_users_code(self) -> bool:
        return bool(code_digests(self.plan.islands)) or not isinstance(self.plan.problem, Chain)

    def search(self, watch: Watcher = lambda search: False) -> Search:
        rehearse(self.plan)
        # A copy, so that the model which it builds is freed with the search.
        search = Search(dataclasses.replace(self.plan), self.stop)
        search.run(LocalRuntime(), watch, pause_after=self.allowance)
        if search.reason is None:
            raise UnfinishedError
        return search


class Failure(NamedTuple):
    error: str


@dataclasses.dataclass(frozen=True)
class Guarded:
    function: Callable[[Job], Any]

    def __call__(self, job: Job) -> Any:
        try:
            return self.function(job)
        except UnfinishedError:
            raise
        except Exception as error:
            # A Ctrl-C that arrives inside a kernel comes out wrapped in a SystemError.
            cause: BaseException | None = error
            while cause := cause and cause.__context__:
                if isinstance(cause, KeyboardInterrupt):
                    raise cause from None
            return Failure(describe_error(error))


def stored_rows(job: Job) -> dict[str, list[Row]]:
    """Run a job of an experiment, for its rows in each table."""
    search = job.search()
    return history_rows(job.run_id, search) | {"runs": [run_row(job.run_id, search, 1) | job.labels]}


def unsearched(problem: Problem) -> float:
    """The energy that comes for free: about that of a straight chain, or else the best of a few random points."""
    if isinstance(problem, Chain):
        return 0.0
    model = problem.build()
    return float(model.score(model.random(16, np.random.default_rng(0))).min())


def _share_spent(search: Search) -> float:
    plan, stop, ledger = search.plan, search.stop, search.ledger
    work = plan.model.meter.work, stop.epochs and _work_in(plan, stop.epochs)
    costs = work, (ledger.evaluations, stop.evaluations), (ledger.wall_seconds, stop.seconds)
    return max((used / allowed for used, allowed in costs if allowed), default=0.0)


@functools.lru_cache(maxsize=1)
def _work_in(plan: Plan, epochs: int) -> int:
    growing = min(epochs, 1000)
    return len(plan.islands) * (sum(map(plan.work, range(growing))) + (epochs - growing) * plan.work(growing))


def energy_at_budget(job: Job) -> Row:
    """Run a job of a sweep, and read its energy where the budget ended.

    A search stops only between epochs, and a large batch overdraws its epoch. Taken as it came, the energy would
    reward both. So it is interpolated between the epochs on either side of the budget.
    """
    spent: list[float] = []
    lowest: list[float] = []

    def note(search: Search) -> bool:
        ledger = search.ledger
        if ledger.epochs > len(spent) and ledger.best:
            spent.append(_share_spent(search))
            lowest.append(ledger.best.energy)
        return False

    ledger = job.search(note).ledger
    start = max(unsearched(job.plan.problem), lowest[0]) if spent[0] > 1 else lowest[0]
    energy = float(np.interp(1.0, [0.0, *spent], [start, *lowest]))
    return {
        "energy": energy,
        "evaluations": ledger.evaluations,
        "cpu_seconds": ledger.cpu_seconds,
        "brief": spent[0] > 1,
    }
