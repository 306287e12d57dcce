"""Where a sweep's solvers meet: the same problems and seeds for all, at equal cost, and no run done twice."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ray_fold.api.options import Budget, Solver
from ray_fold.api.rows import Row
from ray_fold.api.session import Session
from ray_fold.errors import InputError
from ray_fold.experiments.dispatch import Dispatcher
from ray_fold.experiments.identity import digest, problem_columns, solver_id
from ray_fold.experiments.jobs import Failure, Job, energy_at_budget, unsearched
from ray_fold.models.problem import Chain, Problem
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
        self.dispatcher, self.warned = Dispatcher(session), False

    def solver_id(self, solver: Solver, problem: Problem) -> str:
        return solver_id(solver.plan(problem, 0), self.budget)

    def energies(
        self, solvers: Sequence[Solver], heats: Sequence[Heat], phase: str, advance: Callable[[float], None]
    ) -> list[list[float | Failure]]:
        """Each solver's energy in each heat. `advance` is told each share of that work as it is done."""
        grid = [[self._job(solver, heat, phase) for heat in heats] for solver in solvers]
        missing = {job.run_id: job for jobs in grid for job in jobs if job.run_id not in self.results}
        for job, row in self.dispatcher.carry_out(energy_at_budget, missing.values()):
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
        found: dict[int, list[float]] = defaultdict(list)
        for energy, (problem, _) in zip(energies, heats, strict=True):
            if isinstance(energy, Failure):
                raise InputError(f"With its starting parameters the algorithm fails on {problem.name}: {energy.error}")
            found[id(problem)].append(energy)
        for problem, _ in heats:
            if id(problem) not in self.scales:
                zero = unsearched(problem)
                depth = abs(zero - float(np.mean(found[id(problem)])))
                self.scales[id(problem)] = zero, max(depth, 1.0) if isinstance(problem, Chain) else depth or 1.0

    def score(self, heat: Heat, energy: float | Failure) -> float:
        """A crash counts as no search at all."""
        zero, scale = self.scales[id(heat.problem)]
        score = 0.0 if isinstance(energy, Failure) else (energy - zero) / scale
        # A fold with a clash can lie thousands above, and one such run must not outweigh all the others.
        return min(score, float(np.log1p(max(score, 0.0))))
