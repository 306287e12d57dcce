"""The report: one HTML page that needs no other file and no network."""

import base64
import importlib.metadata
import itertools
import json
from collections import Counter
from typing import Any

import jinja2

from ray_fold.report import charts, ranks, tables
from ray_fold.report.contents import MOST_CHARTS, Contents, StoredSweep
from ray_fold.report.evidence import Contest, Entry
from ray_fold.report.exchange import Exchange
from ray_fold.report.findings import Findings
from ray_fold.report.folds import svg_image
from ray_fold.report.tables import Table, number

MOST_ROWS = 2000


class Page:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.evidence = contents, contents.evidence
        # Each experiment gets its turn at the limited number of charts.
        turns = itertools.chain.from_iterable(itertools.zip_longest(*(each.contests for each in contents.experiments)))
        drawn = itertools.islice((contest for contest in turns if contest and contest.finishers), MOST_CHARTS)
        self.best = {contest: _best_run(contest) for contest in drawn}
        places = [place for _, place in self.best.values()]
        self.exchange, self.coordinates = Exchange(self.evidence, places), self.evidence.coordinates(places)

    def html(self) -> str:
        environment = jinja2.Environment(loader=jinja2.PackageLoader("ray_fold.report", "."), autoescape=True)
        environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
        with charts.drawing():
            return environment.get_template("page.html").render(
                experiments=list(map(self._experiment, self.contents.experiments)),
                sweeps=list(map(_sweep, self.contents.sweeps)),
                runs=len(self.evidence.runs),
                version=importlib.metadata.version("ray-fold"),
                csv=self.contents.csv,
                latex=self.contents.latex,
                most_rows=MOST_ROWS,
                most_solvers=charts.MOST_SOLVERS,
            )

    def _experiment(self, findings: Findings) -> dict[str, Any]:
        contests, (places, friedman) = findings.contests, ranks.mean_places(findings.contests)
        entries = [entry for contest in contests for entry in contest.entries]
        errors = Counter((entry.label, error) for entry in entries for error in entry.errors)
        failures = [[label, error, str(count)] for (label, error), count in errors.most_common(20)]
        return {
            "name": findings.name,
            "summary": tables.summary_table(findings.rows),
            "notes": findings.notes,
            "solvers": _solver_table(entries),
            "failures": Table(["solver", "error", "runs"], failures, 2),
            "standings": _standings(findings, places),
            "friedman": friedman and number(friedman, ".2g"),
            "comparisons": _comparison_table(findings.comparisons),
            "exchange": self.exchange.table(findings.name, findings.labels),
            "problems": [self._problem(contest, findings.labels) for contest in contests if contest in self.best],
            "undrawn": sum(contest not in self.best for contest in contests if contest.finishers),
        }

    def _problem(self, contest: Contest, labels: list[str]) -> dict[str, Any]:
        entry, place = self.best[contest]
        fold = self.coordinates[place] if contest.model.startswith(("ab", "hp")) else None
        return {
            "contest": contest,
            "image": svg_image(charts.contest_figure(contest, labels, fold)),
            "solver": entry.label,
            "run_id": self.evidence.runs["run_id"][place].as_py(),
            "energy": tables.energy(entry.column("energy").min(), contest.model),
            "target": tables.energy(contest.target[0], contest.model),
            "board": self.exchange.board(place, contest.model),
        }


def _sweep(sweep: StoredSweep) -> dict[str, Any]:
    return {
        "name": sweep.name,
        "trials": len(sweep.trials),
        "outcome": sweep.outcome,
        "image": svg_image(sweep.figure(charts.SCREEN_INCHES)),
        "validation": tables.validation_table(sweep.outcome),
        "parameters": tables.parameter_table(sweep.parsed("best_params"), sweep.parsed("importance")),
    }


def _best_run(contest: Contest) -> tuple[Entry, int]:
    entry = min(contest.finishers, key=lambda entry: entry.column("energy").min())
    return entry, int(entry.runs[entry.column("energy").argmin()])


def _solver_table(entries: list[Entry]) -> Table:
    rows = {}
    # Most problems share a solver's recipe but for the target.
    recipes = {(entry.label, *(entry.recipe | {"target": None}).values()): entry for entry in entries}
    for entry in recipes.values():
        recipe = entry.recipe
        settings = "; ".join(
            f"{name}: " + ", ".join(f"{key}={value}" for key, value in values.items() if value is not None)
            for name, values in json.loads(recipe["parameters"] or "{}").items()
        )
        cells = entry.label, recipe["form"], recipe["islands"], recipe["topology"], tables.budget_text(recipe), settings
        rows[cells] = [cell or tables.NOTHING for cell in cells]
    return Table(["solver", "form", "islands", "topology", "budget", "parameters"], list(rows.values()), 6)


def _standings(findings: Findings, places: dict[str, float]) -> Table:
    decided = [each for each in findings.comparisons if each.is_win]
    wins, losses = Counter(each.ahead for each in decided), Counter(each.behind for each in decided)
    order = sorted(findings.labels, key=lambda label: (places.get(label, 0), losses[label] - wins[label]))
    rows = [[label, number(places.get(label), ".2f"), str(wins[label]), str(losses[label])] for label in order]
    return Table(["solver", "mean place", "won", "lost"], rows, 1)


def _verdict(comparison: ranks.Comparison) -> str:
    if not comparison.is_significant:
        return "is not shown to beat"
    return "beats" if comparison.is_fair else f"leads at {comparison.spending:.1f} times the cost of"


def _comparison_table(comparisons: list[ranks.Comparison]) -> Table:
    rows = [
        [
            *(each.contest.name, each.contest.model, each.ahead),
            *(_verdict(each), each.behind),
            *(f"{each.superiority:.2f}", f"{each.p_value:.2g}", f"{each.corrected:.2g}"),
        ]
        for each in comparisons
    ]
    return Table(["problem", "model", "solver", "verdict", "rival", "chance of a win", "p", "corrected p"], rows, 5)
