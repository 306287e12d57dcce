"""The report's charts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from ray_fold.report.evidence import Contest, Entry
from ray_fold.report.folds import draw_fold

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
"""Okabe and Ito's, which colour-blind eyes tell apart."""
DASHES = ("-", "--", ":")
MOST_SOLVERS = 12
MOST_RUNS = 2000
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


def contest_figure(contest: Contest, labels: Sequence[str], best: np.ndarray | None) -> Figure:
    """Convergence, the run-time distribution, and the best fold. `labels` fixes each solver's colour."""
    entries = sorted(contest.finishers, key=lambda entry: entry.column("energy").mean())[:MOST_SOLVERS]
    entries.sort(key=lambda entry: labels.index(entry.label))
    columns = int(np.clip(110 // (max(len(entry.label) for entry in entries) + 8), 1, 6))
    below = 0.65 + 0.2 * -(-len(entries) // columns)
    figure = Figure(figsize=(10.5, 2.75 + below))
    bottom, height = below / figure.get_figheight(), 2.6 / figure.get_figheight()
    falling, rising = (figure.add_axes((left, bottom, 0.28, height)) for left in (0.065, 0.41))
    spent = np.concatenate([getattr(entry.courses, contest.currency) for entry in entries] + [[np.inf]])
    last = max(max(entry.column(contest.currency).max() for entry in entries), 1e-6)
    grid = np.geomspace(np.clip(spent.min(), last / 1e5, last / 2), last, 80)
    handles, visible = [], []
    for entry in entries:
        place = labels.index(entry.label)
        colour, dashes = COLOURS[place % len(COLOURS)], DASHES[place // len(COLOURS) % len(DASHES)]
        low, median, high = convergence(entry, contest.currency, grid)
        handles += falling.plot(grid, median, dashes, color=colour)
        falling.fill_between(grid, low, high, color=colour, alpha=0.15, linewidth=0)
        visible += [low[-1], high[-1], *median[np.isfinite(median)][-60:][:1]]
        costs, reached = entry.cost_to(contest.goal, contest.currency)
        solved = np.searchsorted(np.sort(costs[reached]), grid, "right") / (len(costs) + len(entry.errors))
        rising.step(grid, solved, dashes, where="post", color=colour)
    _frame_energies(falling, contest, visible)
    rising.set(ylim=(-0.03, 1.03), ylabel="share of runs at the target")
    for chart in (falling, rising):
        chart.set(xscale="log", xlim=(grid[0], grid[-1]), xlabel=UNITS[contest.currency])
        chart.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if grid[-1] < 100 * grid[0] else (1,)))
        chart.xaxis.set_major_formatter(ticker.EngFormatter(sep="") if grid[-1] > 1e4 else "{x:g}")
        chart.xaxis.set_minor_locator(ticker.NullLocator())
    figure.legend(
        handles, [entry.label for entry in entries], loc="lower left", bbox_to_anchor=(0.055, 0), ncols=columns
    )
    if best is not None:
        axes: Any = figure.add_axes(
            (0.71, bottom - 0.1, 0.28, height + 0.1), projection="3d" if best.shape[1] == 3 else None
        )
        draw_fold(axes, contest.model, contest.sequence, best, scale=0.62)
        if best.shape[1] == 3:
            axes.set_box_aspect(axes.get_box_aspect(), zoom=1.3)
    return figure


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
    axes.annotate(f"target ({source})", (0, target), (4, -3), color="0.35", size=8, **where)
    low, high = np.nanmin([*visible, target]), np.nanmax([*visible, target])
    span = high - low or 1.0
    axes.set(ylim=(low - 0.09 * span, high + 0.15 * span), ylabel="energy: median and quartiles")


def sweep_figure(trials: Sequence[Mapping[str, Any]], importance: Mapping[str, float]) -> Figure:
    """The history of scores, and which parameters mattered."""
    figure = Figure(figsize=(10.5, 3.3), layout="constrained")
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
    weights.set(xlabel="importance: share of rank variance explained", visible=bool(shown))
    return figure
