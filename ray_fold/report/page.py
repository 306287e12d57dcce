"""The report: one HTML page that needs no other file and no network."""

import base64
import contextlib
import importlib.metadata
import itertools
import json
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import jinja2
import matplotlib
import pyarrow.compute as pc
from matplotlib.figure import Figure

from ray_fold.errors import InputError, unknown
from ray_fold.report import charts, ranks, tables
from ray_fold.report.evidence import Contest, Entry, Evidence
from ray_fold.report.exchange import Exchange
from ray_fold.report.folds import svg_image
from ray_fold.report.summary import summarise
from ray_fold.report.tables import Table, number
from ray_fold.store.store import Store

MOST_CHARTS = 30
MOST_ROWS = 2000


class Report:
    def __init__(self, store: Store, only: Sequence[str] = ()) -> None:
        """Of the whole store, or of the named experiments and sweeps."""
        self.evidence = Evidence(store, pc.field("experiment").isin(only) if only else None)
        trials = store.read("trials", ["study", "number", "state", "score"]).to_pylist()
        self.trials = {study: list(rows) for study, rows in itertools.groupby(trials, lambda row: row["study"])}
        for name in set(only) - {*self.trials, *(contest.experiment for contest in self.evidence.contests)}:
            experiments = store.read("runs", ["experiment"])["experiment"].drop_null().unique().to_pylist()
            raise unknown("experiment or sweep", name, [*experiments, *self.trials])
        self.trials = {study: rows for study, rows in self.trials.items() if study in only or not only}
        if not (self.evidence.contests or self.trials):
            raise InputError(f"There are no runs or trials in {store.location}.")
        self.sweeps = {row["study"]: row for row in store.read("sweeps").to_pylist()}
        self.summary = [row for contest in self.evidence.contests for row in summarise(contest)]
        self.csv, self.latex = tables.as_csv(self.summary), _latex(self.summary)
        self.figures: list[tuple[str, Figure]] = []
        """Those on the page, once it is made, each with its name."""

    def html(self) -> str:
        groups = itertools.groupby(self.evidence.contests, lambda contest: contest.experiment)
        experiments = {name: list(contests) for name, contests in groups}
        # Each experiment gets its turn at the limited number of charts.
        turns = itertools.chain.from_iterable(itertools.zip_longest(*experiments.values()))
        drawn = [contest for contest in turns if contest and contest.finishers][:MOST_CHARTS]
        self.best = {id(contest): _best_run(contest) for contest in drawn}
        places = [place for _, place in self.best.values()]
        self.exchange, self.coordinates = Exchange(self.evidence, places), self.evidence.coordinates(places)
        with drawing():
            sections = {
                "experiments": [self._experiment(name, contests) for name, contests in experiments.items()],
                "sweeps": [self._sweep(study) for study in self.trials],
            }
        environment = jinja2.Environment(loader=jinja2.PackageLoader("ray_fold.report", "."), autoescape=True)
        environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
        facts = {"runs": len(self.evidence.runs), "version": importlib.metadata.version("ray-fold")}
        return environment.get_template("page.html").render(
            sections | facts, csv=self.csv, latex=self.latex, most_rows=MOST_ROWS, most_solvers=charts.MOST_SOLVERS
        )

    def _experiment(self, name: str | None, contests: list[Contest]) -> dict[str, Any]:
        summary = [row for row in self.summary if row["experiment"] == name]
        labels = list(dict.fromkeys(row["solver"] for row in summary))
        comparisons, (places, friedman) = ranks.compare(contests), ranks.mean_places(contests)
        entries = [entry for contest in contests for entry in contest.entries]
        errors = Counter((entry.label, error) for entry in entries for error in entry.errors)
        failures = [[label, error, str(count)] for (label, error), count in errors.most_common(20)]
        return {
            "name": name,
            "summary": tables.summary_table(summary),
            "tuned_on": any(contest.tuned_on for contest in contests),
            "even": all(contest.is_even for contest in contests),
            "solvers": _solver_table(entries),
            "failures": Table(["solver", "error", "runs"], failures, 2),
            "standings": _standings(labels, places, comparisons),
            "friedman": friedman and number(friedman, ".2g"),
            "comparisons": _comparison_table(comparisons),
            "exchange": self.exchange.table(name),
            "problems": [self._problem(contest, labels) for contest in contests if id(contest) in self.best],
            "undrawn": sum(id(contest) not in self.best for contest in contests if contest.finishers),
        }

    def _problem(self, contest: Contest, labels: list[str]) -> dict[str, Any]:
        entry, place = self.best[id(contest)]
        fold = self.coordinates[place] if contest.model.startswith(("ab", "hp")) else None
        name = f"{contest.experiment or 'folds'} {contest.name} {contest.model}"
        return {
            "contest": contest,
            "image": self._image(name, charts.contest_figure(contest, labels, fold)),
            "solver": entry.label,
            "run_id": self.evidence.runs["run_id"][place].as_py(),
            "energy": tables.energy(entry.column("energy").min(), contest.model),
            "target": tables.energy(contest.target[0], contest.model),
            "board": self.exchange.board(place, contest.model),
        }

    def _sweep(self, study: str) -> dict[str, Any]:
        trials, row = self.trials[study], self.sweeps.get(study, {})
        values, importance = (json.loads(row.get(column, "{}")) for column in ("best_params", "importance"))
        return {
            "name": study,
            "trials": len(trials),
            "outcome": row,
            "image": self._image(study, charts.sweep_figure(trials, importance)),
            "validation": tables.validation_table(row),
            "parameters": tables.parameter_table(values, importance),
        }

    def _image(self, name: str, figure: Figure) -> str:
        self.figures.append((name, figure))
        return svg_image(figure)


@contextlib.contextmanager
def drawing() -> Iterator[None]:
    with matplotlib.rc_context(charts.STYLE), warnings.catch_warnings():
        # The browser sets the text, in its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _best_run(contest: Contest) -> tuple[Entry, int]:
    entry = min(contest.finishers, key=lambda entry: entry.column("energy").min())
    return entry, int(entry.runs[entry.column("energy").argmin()])


def _latex(summary: list[dict[str, Any]]) -> str:
    groups = itertools.groupby(summary, lambda row: row["experiment"] or "single folds")
    return "\n".join(f"% {name!a}\n{tables.summary_table(list(rows)).latex()}" for name, rows in groups)


def _solver_table(entries: list[Entry]) -> Table:
    rows = {}
    for entry in entries:
        recipe = entry.recipe
        settings = "; ".join(
            f"{name}: " + ", ".join(f"{key}={value}" for key, value in values.items() if value is not None)
            for name, values in json.loads(recipe["parameters"] or "{}").items()
        )
        cells = entry.label, recipe["form"], recipe["islands"], recipe["topology"], tables.budget_text(recipe), settings
        rows[cells] = [cell or tables.NOTHING for cell in cells]
    return Table(["solver", "form", "islands", "topology", "budget", "parameters"], list(rows.values()), 6)


def _standings(labels: list[str], places: dict[str, float], comparisons: list[ranks.Comparison]) -> Table:
    decided = [each for each in comparisons if each.is_significant]
    wins, losses = Counter(each.ahead for each in decided), Counter(each.behind for each in decided)
    order = sorted(labels, key=lambda label: (places.get(label, 0), losses[label] - wins[label]))
    rows = [[label, number(places.get(label), ".2f"), str(wins[label]), str(losses[label])] for label in order]
    return Table(["solver", "mean place", "significant wins", "significant losses"], rows, 1)


def _comparison_table(comparisons: list[ranks.Comparison]) -> Table:
    rows = [
        [
            *(each.contest.name, each.contest.model, each.ahead),
            *("beats" if each.is_significant else "is not shown to beat", each.behind),
            *(f"{each.superiority:.2f}", f"{each.p_value:.2g}", f"{each.corrected:.2g}"),
        ]
        for each in comparisons
    ]
    return Table(["problem", "model", "solver", "verdict", "rival", "chance of a win", "p", "corrected p"], rows, 5)
