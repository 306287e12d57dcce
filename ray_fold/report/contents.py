"""What a report is of: a store's experiments and sweeps."""

import functools
import itertools
import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow.compute as pc
from matplotlib.figure import Figure

from ray_fold.errors import InputError, unknown
from ray_fold.report import charts, exports
from ray_fold.report.evidence import Evidence
from ray_fold.report.findings import Findings
from ray_fold.store.store import Store

MOST_CHARTS = 30


class StoredSweep(NamedTuple):
    name: str
    trials: list[dict[str, Any]]
    outcome: dict[str, Any]
    """Its row in `sweeps`, which is empty until it has been validated."""

    def parsed(self, column: str) -> dict[str, Any]:
        return json.loads(self.outcome.get(column, "{}"))

    def figure(self, width: float) -> Figure:
        return charts.sweep_figure(self.trials, self.parsed("importance"), width)


class Contents:
    def __init__(self, store: Store, only: Sequence[str] = ()) -> None:
        """Of the whole store, or of the named experiments and sweeps."""
        self.evidence = Evidence(store, pc.field("experiment").isin(only) if only else None)
        groups = itertools.groupby(self.evidence.contests, lambda contest: contest.experiment)
        self.experiments = [Findings(name, list(contests)) for name, contests in groups]
        sweeps = _stored_sweeps(store)
        for name in set(only) - {each.name for each in sweeps} - {each.name for each in self.experiments}:
            experiments = store.read("runs", ["experiment"])["experiment"].drop_null().unique().to_pylist()
            raise unknown("experiment or sweep", name, [*experiments, *(each.name for each in sweeps)])
        self.sweeps = [each for each in sweeps if each.name in only or not only]
        if not (self.experiments or self.sweeps):
            raise InputError(f"There are no runs or trials in {store.location}.")

    @functools.cached_property
    def csv(self) -> str:
        return exports.as_csv([row for findings in self.experiments for row in findings.rows])

    @functools.cached_property
    def latex(self) -> str:
        return "\n".join(map(exports.as_latex, self.experiments))

    def figures(self, chart: str) -> list[tuple[str, Callable[[], Figure]]]:
        """The name of each figure for a paper, and what draws it: one an experiment, and one a sweep."""
        figures: list[tuple[str, Callable[[], Figure]]] = []
        for each in self.experiments:
            finished = [contest for contest in each.contests if contest.finishers]
            if shown := finished[:MOST_CHARTS]:
                name = each.name or "folds"
                figures.append((name, functools.partial(charts.experiment_figure, shown, each.labels, chart)))
        for sweep in self.sweeps:
            figures.append((f"sweep {sweep.name}", functools.partial(sweep.figure, charts.PAGE_INCHES)))
        return figures


def _stored_sweeps(store: Store) -> list[StoredSweep]:
    trials = store.read("trials", ["study", "number", "state", "score"]).to_pylist()
    outcomes = {row["study"]: row for row in store.read("sweeps").to_pylist()}
    groups = itertools.groupby(trials, lambda row: row["study"])
    return [StoredSweep(study, list(rows), outcomes.get(study, {})) for study, rows in groups]
