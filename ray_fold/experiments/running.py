"""`run`: an experiment's missing runs, on warm workers, into the store."""

import dataclasses
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ray_fold.api.options import Placement, read_toml
from ray_fold.api.outputs import slug
from ray_fold.api.rows import Row, budget_of, form_of
from ray_fold.api.session import Session
from ray_fold.errors import InputError
from ray_fold.experiments.definition import Cell, Experiment, define, require_portable
from ray_fold.experiments.dispatch import Dispatcher
from ray_fold.experiments.identity import digest
from ray_fold.experiments.interruption import interrupting
from ray_fold.experiments.jobs import Failure, Job, stored_rows
from ray_fold.experiments.labels import LABEL_COLUMNS, labelled
from ray_fold.experiments.results import ExperimentResult
from ray_fold.inputs.text import PathLike
from ray_fold.inputs.validation import validated
from ray_fold.islands.mix import format_mix
from ray_fold.islands.plan import Plan
from ray_fold.islands.stopping import Stop
from ray_fold.report.progress import counting
from ray_fold.store.batches import Batches

TABLES = ("trace", "elites", "migrations", "runs")
MOST_FAILURES_SHOWN = 5


class ExperimentOptions(Placement):
    dry_run: bool = False
    progress: bool | None = None


def run(experiment: PathLike | Mapping[str, Any] | None = None, **options: Any) -> ExperimentResult:
    """Run problems × solvers × seeds, from a TOML file or a dictionary of the same shape. Run it again to resume.

    The keywords are workers, address, store, dry_run and progress; and any key of the file, which they override.
    Ctrl-C keeps the finished runs, and raises `Interrupted` with them.

    >>> run(name="pair", problems=["fib21"], solvers={"ants": "aco", "ours": {}}, seeds=5, time=1)  # doctest: +SKIP
    """
    placement = validated(
        ExperimentOptions, {key: options.pop(key) for key in ExperimentOptions.model_fields if key in options}
    )
    if not isinstance(experiment, str | os.PathLike | Mapping | None):
        raise InputError("An experiment is a TOML file or a dictionary.")
    file = Path(experiment).expanduser() if isinstance(experiment, str | os.PathLike) else None
    defined = define((read_toml(file) if file else dict(experiment or {})) | options, file)  # type: ignore[arg-type]
    require_portable({cell.plan.problem for cell in defined.cells}, placement)
    with Session(placement, placement.progress) as session:
        if not placement.dry_run:
            session.enter_context(session.store.lock("experiment", defined.name))
        runner = Runner(defined, session)
        if not placement.dry_run:
            with interrupting(runner.result):
                runner.do_missing()
        return runner.result(placement.dry_run)


class Runner:
    def __init__(self, experiment: Experiment, session: Session) -> None:
        self.name, self.seeds, self.session = experiment.name, experiment.seeds, session
        self.owner = f"{slug(self.name).lower()}-{digest(self.name)[:8]}"
        self.batches = Batches(session.store, self.owner, TABLES)
        stored = self.batches.stored(["run_id", "error", *LABEL_COLUMNS])
        self.finished = set(stored.filter(stored["error"].is_null())["run_id"].to_pylist())
        self.failed_before = set(stored["run_id"].to_pylist()) - self.finished
        self.cells = labelled(experiment.cells, stored, session.display.say)
        self.stems = [digest(self.name, cell.solver, cell.solver_id, cell.problem) for cell in self.cells]
        """A run's id is its cell's stem and its seed."""
        self.ran = 0
        self.errors: Counter[str] = Counter()

    def do_missing(self) -> None:
        display, total = self.session.display, len(self.cells) * len(self.seeds)
        missing = [run_id for run_id, _, _ in self._missing()]
        display.say(f"Experiment {self.name!r}: {total:,} runs, {len(missing):,} of them to do")
        if not missing:
            return
        self.batches.discard(self.failed_before.intersection(missing))
        with self.batches:
            dispatcher = Dispatcher(self.session, only_job=len(missing) == 1)
            with counting(display, "runs", total - len(missing), total) as advance:
                for job, rows in dispatcher.carry_out(stored_rows, itertools.starmap(self._job, self._missing())):
                    self._enter(job, rows)
                    advance(1)

    def _missing(self) -> Iterator[tuple[str, Cell, int]]:
        """Seed by seed, so that an unfinished experiment is already a fair comparison."""
        for seed, (stem, cell) in itertools.product(self.seeds, zip(self.stems, self.cells, strict=True)):
            if (run_id := f"{stem}-{seed}") not in self.finished:
                yield run_id, cell, seed

    def _job(self, run_id: str, cell: Cell, seed: int) -> Job:
        labels = cell.problem | {"experiment": self.name, "solver": cell.solver, "solver_id": cell.solver_id}
        return Job(run_id, dataclasses.replace(cell.plan, seed=seed), cell.stop, labels)

    def _enter(self, job: Job, rows: dict[str, list[Row]] | Failure) -> None:
        self.ran += 1
        if not isinstance(rows, Failure):
            self.finished.add(job.run_id)
            self.batches.add(rows)
            return
        if rows.error not in self.errors and len(self.errors) < MOST_FAILURES_SHOWN:
            whose = f"{job.labels['solver']!r} on {job.labels['name']!r}, seed {job.plan.seed}"
            self.session.display.say(f"The run of {whose}, failed: {rows.error}")
        self.errors[rows.error] += 1
        how = _how(job.plan, job.stop) | {"run_id": job.run_id, "seed": job.plan.seed, "finished": datetime.now(UTC)}
        self.batches.add({"runs": [job.labels | how | {"stop": "failed", "error": rows.error}]})

    def result(self, dry_run: bool = False) -> ExperimentResult:
        missing = Counter(run_id.partition("-")[0] for run_id, _, _ in self._missing())
        plan = [
            cell.problem
            | {"solver": cell.solver, "runs": len(self.seeds), "missing": missing[stem]}
            | _how(cell.plan, cell.stop)
            for stem, cell in zip(self.stems, self.cells, strict=True)
        ]
        return ExperimentResult(
            name=self.name,
            store=self.session.store.location,
            planned=len(self.cells) * len(self.seeds),
            ran=self.ran,
            failed=self.errors.total(),
            missing=missing.total(),
            plan=plan,
            dry_run=dry_run,
            owner=self.owner,
            run_ids=[f"{stem}-{seed}" for stem in self.stems for seed in self.seeds],
        )


def _how(plan: Plan, stop: Stop) -> Row:
    islands = format_mix([island.name for island in plan.islands])
    return {"islands": islands, "form": form_of(plan), "budget": budget_of(stop), "target": stop.target}
