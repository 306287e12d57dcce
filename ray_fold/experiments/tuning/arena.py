"""Where a sweep's solvers meet: the same problems and seeds for all, at equal cost, and no run done twice."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ray_fold.api.options import Budget, Solver
from ray_fold.api.rows import Row
from ray_fold.api.session import Session
from ray_fold.errors import InputError
from ray_fold.experiments.identity import digest, problem_columns, solver_id
from ray_fold.experiments.jobs import Failure, Job, carry_out
from ray_fold.islands.plan import Plan
from ray_fold.islands.search import Search
from ray_fold.models.problem import Chain, Problem
from ray_fold.runtime import LocalRuntime
from ray_fold.store.batches import Batches


class Heat(NamedTuple):
    problem: Problem
    seed: int


class Arena:
    def __init__(self, session: Session, study: str, batches: Batches, budget: Budget) -> None:
        self.session, self.study, self.batches, self.budget = session, study, batches, budget
        stored = batches.stored(["run_id", "energy", "error"]).to_pylist()
        self.results: dict[str, float | Failure] = {row["run_id"]: row["energy"] for row in stored if not row["error"]}
        batches.discard([row["run_id"] for row in stored if row["error"]])
        self.columns: dict[int, Row] = {}
        self.scales: dict[int, tuple[float, float]] = {}
        self.warned = False

    def solver_id(self, solver: Solver, problem: Problem) -> str:
        return solver_id(solver.plan(problem, 0), self.budget)

    def energies(
        self, solvers: Sequence[Solver], heats: Sequence[Heat], phase: str, advance: Callable[[float], None]
    ) -> list[list[float | Failure]]:
        """Each solver's energy in each heat. `advance` is told each share of that work as it is done."""
        grid = [[self._job(solver, heat, phase) for heat in heats] for solver in solvers]
        missing = {job.run_id: job for jobs in grid for job in jobs if job.run_id not in self.results}
        for job, row in carry_out(self.session.runtime(), _race, missing.values()) if missing else ():
            failed = isinstance(row, Failure)
            self.results[job.run_id] = row if failed else row["energy"]
            self.batches.add({"trial_runs": [job.labels | (row._asdict() if failed else row)]})
            advance(1 / len(missing))
            if not (failed or self.scales or self.warned) and row["brief"]:
                self.warned = True
                self.session.display.say(
                    f"The islands' first batches ({row['evaluations']:,} evaluations) use up a run's whole budget, so "
                    "this tunes little but batch sizes. Give a larger budget."
                )
        advance(not missing)
        return [[self.results[job.run_id] for job in jobs] for jobs in grid]

    def _job(self, solver: Solver, heat: Heat, phase: str) -> Job:
        problem, seed = heat
        if id(problem) not in self.columns:
            self.columns[id(problem)] = problem_columns(problem)
        plan = solver.plan(problem, seed)
        labels = self.columns[id(problem)] | {"study": self.study, "solver_id": solver_id(plan, self.budget)}
        run_id = f"{digest(labels)}-{seed}"
        return Job(run_id, plan, self.budget.stop(problem), labels | {"run_id": run_id, "seed": seed, "phase": phase})

    def calibrate(self, heats: Sequence[Heat], energies: Sequence[float | Failure]) -> None:
        """Scale each new problem so that no search at all scores 0, and these energies of the defaults −1."""
        for energy, (problem, _) in zip(energies, heats, strict=True):
            if isinstance(energy, Failure):
                raise InputError(f"With its starting parameters the algorithm fails on {problem.name}: {energy.error}")
            if id(problem) not in self.scales:
                own = [each for each, heat in zip(energies, heats, strict=True) if heat.problem is problem]
                zero = unsearched(problem)
                depth = abs(zero - float(np.mean([each for each in own if not isinstance(each, Failure)])))
                self.scales[id(problem)] = zero, max(depth, 1.0) if isinstance(problem, Chain) else depth or 1.0

    def score(self, heat: Heat, energy: float | Failure) -> float:
        """A crash counts as no search at all."""
        zero, scale = self.scales[id(heat.problem)]
        score = 0.0 if isinstance(energy, Failure) else (energy - zero) / scale
        # A fold with a clash can lie thousands above, and one such run must not outweigh all the others.
        return min(score, float(np.log1p(max(score, 0.0))))


def unsearched(problem: Problem) -> float:
    """The energy that comes for free: about that of a straight chain, or else the best of a few random points."""
    if isinstance(problem, Chain):
        return 0.0
    model = problem.build()
    return float(model.score(model.random(16, np.random.default_rng(0))).min())


def _work_in(plan: Plan, epochs: int) -> int:
    growing = min(epochs, 1000)
    return len(plan.islands) * (sum(map(plan.work, range(growing))) + (epochs - growing) * plan.work(growing))


def _race(job: Job) -> Row:
    """Run a job, and read its energy where the budget ended.

    A search stops only between epochs, and a large batch overdraws its epoch. Taken as it came, the energy would
    reward both. So it is interpolated between the epochs on either side of the budget.
    """
    search = job.search()
    plan, stop, ledger, meter = search.plan, search.stop, search.ledger, search.plan.model.meter
    work = stop.epochs and _work_in(plan, stop.epochs)
    spent: list[float] = []
    lowest: list[float] = []

    def note(search: Search) -> bool:
        if ledger.epochs > len(spent) and ledger.best:
            costs = (meter.work, work), (ledger.evaluations, stop.evaluations), (ledger.wall_seconds, stop.seconds)
            spent.append(max((used / allowed for used, allowed in costs if allowed), default=0.0))
            lowest.append(ledger.best.energy)
        return False

    search.run(LocalRuntime(), note)
    start = max(unsearched(plan.problem), lowest[0]) if spent[0] > 1 else lowest[0]
    energy = float(np.interp(1.0, [0.0, *spent], [start, *lowest]))
    return {
        "energy": energy,
        "evaluations": ledger.evaluations,
        "cpu_seconds": ledger.cpu_seconds,
        "brief": spent[0] > 1,
    }
