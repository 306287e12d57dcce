"""The report's charts."""

import contextlib
import math
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ray_fold.report.evidence import Contest, Entry
from ray_fold.report.folds import draw_fold

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
"""Okabe and Ito's, which colour-blind eyes tell apart."""
DASHES = ("-", "--", "-.", ":")
MOST_SOLVERS = 12
MOST_RUNS = 2000
PAGE_INCHES, SCREEN_INCHES = 6.8, 10.5
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
UNITS = {"cpu_seconds": "CPU seconds", "evaluations": "evaluations"}
CHARTS = {"convergence": "energy (median, quartiles)", "success": "share of runs at the target"}


@contextlib.contextmanager
def drawing() -> Iterator[None]:
    """Figures are made and saved within this."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # A browser sets the text, in its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def contest_figure(contest: Contest, labels: Sequence[str], best: np.ndarray | None) -> Figure:
    """For the page: convergence, the run-time distribution, and the best fold. `labels` fixes each solver's line."""
    panel = Panel(contest, labels)
    columns = _legend_columns(panel.lines, 110)
    below = 0.65 + 0.2 * math.ceil(len(panel.lines) / columns)
    # Laid out by hand, since matplotlib's layout would take as long as all the rest.
    figure = Figure(figsize=(SCREEN_INCHES, 2.75 + below))
    bottom, height = below / figure.get_figheight(), 2.6 / figure.get_figheight()
    for left, chart in zip((0.065, 0.41), CHARTS, strict=True):
        panel.draw(chart, axes := figure.add_axes((left, bottom, 0.28, height)))
        axes.set(xlabel=UNITS[contest.currency], ylabel=CHARTS[chart])
    _legend(figure, panel.lines, loc="lower left", bbox_to_anchor=(0.055, 0), ncols=columns)
    if best is not None:
        projection = "3d" if best.shape[1] == 3 else None
        room: Any = figure.add_axes((0.71, bottom - 0.1, 0.28, height + 0.1), projection=projection)
        draw_fold(room, contest.model, contest.sequence, best, scale=0.62)
        if projection:
            room.set_box_aspect(room.get_box_aspect(), zoom=1.3)
    return figure


def experiment_figure(contests: Sequence[Contest], labels: Sequence[str], chart: str) -> Figure:
    """For a paper: a panel a problem, as wide as a page's text, or for one problem as a column."""
    columns = 2 if len(contests) == 4 else min(len(contests), 3)
    rows = math.ceil(len(contests) / columns)
    lines: dict[str, dict[str, Any]] = {}
    width = PAGE_INCHES if columns > 1 else PAGE_INCHES / 2
    figure = Figure(figsize=(width, 1.9 * rows + 0.6), layout="constrained")
    several_models = len({contest.model for contest in contests}) > 1
    for place, contest in enumerate(contests):
        panel = Panel(contest, labels)
        panel.draw(chart, axes := figure.add_subplot(rows, columns, place + 1))
        name = contest.name if len(contest.name) <= 26 else f"…{contest.name[-25:]}"
        axes.set_title(name + f", {contest.model}" * several_models + " †" * contest.tuned_on, size="medium")
        axes.set(xlabel=UNITS[contest.currency], ylabel="" if place % columns else CHARTS[chart])
        lines |= panel.lines
    _legend(figure, lines, loc="outside lower center", ncols=_legend_columns(lines, int(13 * width)))
    return figure


class Panel:
    """The solvers of one problem, over a common range of costs."""

    def __init__(self, contest: Contest, labels: Sequence[str]) -> None:
        best = sorted(contest.finishers, key=lambda entry: entry.column("energy").mean())[:MOST_SOLVERS]
        self.contest, self.entries = contest, sorted(best, key=lambda entry: labels.index(entry.label))
        self.lines = {entry.label: _line(labels.index(entry.label)) for entry in self.entries}
        first = min(getattr(entry.courses, contest.currency).min(initial=np.inf) for entry in best)
        last = max(*(entry.column(contest.currency).max() for entry in best), 1e-6)
        self.grid = np.geomspace(np.clip(first, last / 1e5, last / 2), last, 80)

    def draw(self, chart: str, axes: Any) -> None:
        (self._draw_convergence if chart == "convergence" else self._draw_success)(axes)
        first, last = self.grid[[0, -1]]
        axes.set(xscale="log", xlim=(first, last))
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if last < 50 * first else (1,)))
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep="") if last > 1e4 else "{x:g}")
        axes.xaxis.set_minor_locator(ticker.NullLocator())

    def _draw_convergence(self, axes: Any) -> None:
        visible = []
        for entry in self.entries:
            low, median, high = convergence(entry, self.contest.currency, self.grid)
            line = self.lines[entry.label]
            # Past its budget, a flat line would look like a solver that is stuck.
            costs, solved = entry.column(self.contest.currency), entry.column("energy").max() <= self.contest.goal
            ran = slice(None if solved else np.searchsorted(self.grid, costs.max()) + 1)
            axes.plot(self.grid[ran], median[ran], **line)
            axes.fill_between(self.grid[ran], low[ran], high[ran], color=line["color"], alpha=0.15, linewidth=0)
            visible += [low[-1], high[-1], *median[np.isfinite(median)][-60:][:1]]
        _frame_energies(axes, self.contest, visible)

    def _draw_success(self, axes: Any) -> None:
        for entry in self.entries:
            costs, reached = entry.cost_to(self.contest.goal, self.contest.currency)
            solved = np.searchsorted(np.sort(costs[reached]), self.grid, "right") / (len(costs) + len(entry.errors))
            axes.step(self.grid, solved, where="post", **self.lines[entry.label])
        axes.set_ylim(-0.03, 1.03)


def _line(place: int) -> dict[str, Any]:
    """Both vary from one solver to the next, so that a grey print tells them apart too."""
    return {"color": COLOURS[place % len(COLOURS)], "linestyle": DASHES[place % len(DASHES)]}


def _legend_columns(labels: Collection[str], characters: int) -> int:
    return int(np.clip(characters // (max(map(len, labels)) + 8), 1, 6))


def _legend(figure: Figure, lines: Mapping[str, dict[str, Any]], **place: Any) -> None:
    figure.legend([Line2D([], [], **line) for line in lines.values()], list(lines), **place)


def convergence(entry: Entry, currency: str, grid: np.ndarray) -> np.ndarray:
    """The quartiles, over runs, of the lowest energy at each cost. They are NaN while too few runs have one."""
    courses, count = entry.courses, min(len(entry.runs), MOST_RUNS)
    kept, lowest = courses.run < count, np.full((count, len(grid) + 1), np.inf)
    cells = courses.run[kept], np.searchsorted(grid, getattr(courses, currency)[kept])
    np.minimum.at(lowest, cells, courses.energy[kept])
    with np.errstate(invalid="ignore"):
        quartiles = np.quantile(np.minimum.accumulate(lowest[:, :-1], axis=1), [0.25, 0.5, 0.75], axis=0)
    return np.where(np.isfinite(quartiles), quartiles, np.nan)


def _frame_energies(axes: Any, contest: Contest, visible: list[float]) -> None:
    """The first folds of a run can be thousands of times worse than the last, and must not set the scale."""
    target, source = contest.target
    axes.axhline(target, color="0.45", linewidth=0.8, linestyle="--", zorder=0)
    where = {"xycoords": axes.get_yaxis_transform(), "textcoords": "offset points", "va": "top"}
    axes.annotate("target" if source == "given" else source, (0, target), (4, -3), color="0.35", size=8, **where)
    low, high = np.nanmin([*visible, target]), np.nanmax([*visible, target])
    span = high - low or 1.0
    axes.set_ylim(low - 0.14 * span, high + 0.15 * span)


def sweep_figure(trials: Sequence[Mapping[str, Any]], importance: Mapping[str, float], width: float) -> Figure:
    """The history of scores, and which parameters mattered."""
    figure = Figure(figsize=(width, 3), layout="constrained")
    history, weights = figure.subplots(1, 2, width_ratios=(3, 2))
    numbers, scores = (np.array([trial[key] for trial in trials], float) for key in ("number", "score"))
    complete = np.array([trial["state"] == "COMPLETE" for trial in trials])
    history.plot(numbers[~complete], scores[~complete], "x", color="0.6", markersize=4, label="dropped early")
    history.plot(numbers[complete], scores[complete], "o", color=COLOURS[0], markersize=4, label="ran every heat")
    best = np.minimum.accumulate(np.where(complete, scores, np.inf))
    history.step(numbers, best, where="post", color=COLOURS[1], label="best so far")
    history.axhline(scores[0], color="0.45", linewidth=0.8, linestyle="--", zorder=0, label="start")
    history.set(xlabel="trial", ylabel="mean normalised energy")
    history.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    figure.legend(loc="outside lower left", ncols=4)
    shown = sorted(importance, key=importance.__getitem__)[-15:]
    weights.barh(shown, [importance[key] for key in shown], color=COLOURS[0])
    weights.set(xlabel="importance", visible=bool(shown))
    return figure
