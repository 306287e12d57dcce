"""`write_report`."""

from collections.abc import Sequence
from pathlib import Path

from ray_fold.api.outputs import checked_output, numbered_outputs, replacing
from ray_fold.errors import InputError, unknown
from ray_fold.inputs.text import PathLike
from ray_fold.report import FIGURE_SUFFIXES, charts
from ray_fold.report.contents import Contents
from ray_fold.report.page import Page
from ray_fold.store.store import Store


def write_report(
    store: PathLike = "results",
    out: PathLike = "report.html",
    *,
    only: str | Sequence[str] = (),
    csv: PathLike | None = None,
    latex: PathLike | None = None,
    plot: PathLike | None = None,
    chart: str = "convergence",
) -> list[Path]:
    """Write a store's report as one HTML page, and return the files written.

    `only` names the experiments and sweeps to include. `csv` and `latex` are files for the summary table. `plot` is a
    PNG, SVG or PDF file for a figure of each experiment and sweep, numbered if there are several. Its `chart` is
    `convergence` or `success`.
    """
    page = checked_output(out, [".html", ".htm"])
    spreadsheet = checked_output(csv, [".csv"]) if csv else None
    paper = checked_output(latex, [".tex"]) if latex else None
    picture = checked_output(plot, FIGURE_SUFFIXES) if plot else None
    if chart not in charts.CHARTS:
        raise unknown("chart", chart, charts.CHARTS)
    contents = Contents(Store(store), [only] if isinstance(only, str) else list(only))
    if (spreadsheet or paper) and not contents.experiments:
        raise InputError("There are only sweeps to report, and the summary table is of runs.")
    written = [_write(page, Page(contents).html())]
    if spreadsheet:
        written.append(_write(spreadsheet, contents.csv))
    if paper:
        written.append(_write(paper, contents.latex))
    return written + (_plot(picture, contents, chart) if picture else [])


def _write(path: Path, text: str) -> Path:
    with replacing(path) as file:
        file.write(text.encode())
    return path


def _plot(path: Path, contents: Contents, chart: str) -> list[Path]:
    figures = contents.figures(chart)
    paths = list(filter(None, numbered_outputs(path, FIGURE_SUFFIXES, [name for name, _ in figures])))
    for each, (_, draw) in zip(paths, figures, strict=True):
        with charts.drawing(), replacing(each) as file:
            draw().savefig(file, format=each.suffix[1:], dpi=300)
    return paths
