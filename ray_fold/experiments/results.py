"""What `run` and `sweep` return."""

import functools
import html
import shlex
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ray_fold.api.rows import Row
from ray_fold.report.evidence import Evidence
from ray_fold.report.findings import Findings
from ray_fold.report.tables import Table, parameter_table, plan_table, summary_table, validation_table
from ray_fold.store.batches import batch_keys
from ray_fold.store.store import Store


@dataclass(frozen=True, kw_only=True)
class ExperimentResult:
    name: str
    store: str
    planned: int
    ran: int
    """By this call. The rest were stored already."""
    failed: int
    missing: int
    """Runs that failed or were not reached, which running again will do."""
    plan: list[Row] = field(repr=False)
    """A row for each solver on each problem."""
    dry_run: bool = field(repr=False)
    owner: str = field(repr=False)
    run_ids: list[str] = field(repr=False)

    @functools.cached_property
    def runs(self) -> pa.Table:
        """The stored rows of the planned runs, without those of an earlier version of the experiment."""
        store = Store(self.store)
        rows = store.read("runs", keys=batch_keys(store, "runs", self.owner))
        return rows.filter(self._is_planned)

    @property
    def summary(self) -> list[Row]:
        """The report's summary table: a row for each solver on each problem."""
        return self._findings.rows

    @property
    def notes(self) -> list[str]:
        """What a reader of the summary must know."""
        return [] if self.dry_run else self._findings.notes

    @functools.cached_property
    def _findings(self) -> Findings:
        return Findings(self.name, Evidence(Store(self.store), self._is_planned, self.owner).contests)

    @property
    def _is_planned(self) -> pc.Expression:
        return pc.field("run_id").isin(pa.array(self.run_ids, pa.string()))

    @property
    def status(self) -> str:
        stored = f"{self.planned - self.missing:,} of {self.planned:,} runs are stored in {self.store}."
        return stored + f" {self.failed:,} failed." * bool(self.failed)

    @property
    def table(self) -> Table:
        """The summary, or of a dry run the plan."""
        return plan_table(self.plan) if self.dry_run else summary_table(self.summary)

    def __str__(self) -> str:
        return "\n".join([self.table.text(), *self.notes, self.status])

    def _repr_html_(self) -> str:
        return self.table.html() + _paragraphs(*self.notes, self.status)


@dataclass(frozen=True)
class Validation:
    """Mean normalised energies, of which lower is better, over paired runs."""

    default_score: float
    tuned_score: float
    interval: tuple[float, float]
    """95% confidence limits of tuned − default."""
    pairs: int

    def columns(self, prefix: str = "") -> Row:
        return {prefix + name: value for name, value in vars(self).items()}


@dataclass(frozen=True, kw_only=True)
class SweepResult:
    """The best trial, and its scores on fresh seeds. An interrupted sweep has no scores yet."""

    study: str
    seed: int
    trials: int
    best_trial: int
    """Trial 0 is the starting point."""
    best_params: dict[str, Any]
    default_score: float | None
    tuned_score: float | None
    interval: tuple[float, float] | None
    """95% confidence limits of tuned − default."""
    holdout: Validation | None
    importance: dict[str, float] = field(repr=False)
    params: str | None
    """The file for `--params`."""
    solver: dict[str, Any] = field(repr=False)
    """The same in Python: keywords for `fold`, or one of the solvers of `run`."""
    journal: str
    """The study, for Optuna's `JournalFileBackend`."""

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        fields = {name: value for name, value in vars(self).items() if name != "solver"}
        return fields | {"holdout": self.holdout and self.holdout.columns()}

    def row(self) -> Row:
        """Its part of the row in `sweeps`."""
        return vars(self) | (self.holdout.columns("holdout_") if self.holdout else {})

    @property
    def _headline(self) -> str:
        remark = "" if self.best_trial else ": the start itself"
        return f"Trial {self.best_trial} is the best of {self.trials}{remark}"

    def _tables(self) -> list[Table]:
        scores = [validation_table(self.row())] if self.interval else []
        return [parameter_table(self.best_params, self.importance), *scores]

    def __str__(self) -> str:
        usage = [f"Use it with: --params {shlex.quote(self.params)}"] if self.params else []
        return "\n\n".join([self._headline, *(table.text() for table in self._tables()), *usage])

    def _repr_html_(self) -> str:
        return _paragraphs(self._headline) + "".join(table.html() for table in self._tables())


def _paragraphs(*texts: str) -> str:
    return "".join(f"<p>{html.escape(text)}</p>" for text in texts)
