"""What `run` and `sweep` return."""

import dataclasses
import functools
import shlex
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ray_fold.api.rows import Row
from ray_fold.report.evidence import Evidence
from ray_fold.report.summary import summarise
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
    owner: str = field(repr=False)
    run_ids: list[str] = field(repr=False)

    @functools.cached_property
    def runs(self) -> pa.Table:
        """The stored rows of the planned runs, without those of an earlier version of the experiment."""
        store = Store(self.store)
        rows = store.read("runs", keys=batch_keys(store, "runs", self.owner))
        return rows.filter(self._is_planned)

    @functools.cached_property
    def summary(self) -> list[Row]:
        """The report's summary table: a row for each solver on each problem."""
        evidence = Evidence(Store(self.store), self._is_planned, self.owner)
        return [row for contest in evidence.contests for row in summarise(contest)]

    @property
    def _is_planned(self) -> pc.Expression:
        return pc.field("run_id").isin(pa.array(self.run_ids, pa.string()))

    def _repr_html_(self) -> str:
        return (summary_table(self.summary) if self.ran or not self.missing else plan_table(self.plan)).html()


@dataclass(frozen=True)
class Validation:
    """Mean normalised energies, of which lower is better, over paired runs."""

    default_score: float
    tuned_score: float
    interval: tuple[float, float]
    """95% confidence limits of tuned − default."""
    pairs: int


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
    journal: str
    """The study, for Optuna's `JournalFileBackend`."""

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return dataclasses.asdict(self)

    def _tables(self) -> list[Table]:
        held_out = {f"holdout_{key}": value for key, value in (vars(self.holdout) if self.holdout else {}).items()}
        scores = [validation_table(vars(self) | held_out)] if self.interval else []
        return [parameter_table(self.best_params, self.importance), *scores]

    def __str__(self) -> str:
        headline = f"Trial {self.best_trial} is the best of {self.trials}" + ": the start itself" * (
            not self.best_trial
        )
        usage = [f"Use it with: --params {shlex.quote(self.params)}"] if self.params else []
        return "\n\n".join([headline, *(table.text() for table in self._tables()), *usage])

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables())
