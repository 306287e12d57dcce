"""`write_report`."""

from collections.abc import Sequence
from pathlib import Path

from ray_fold.api.options import one_or_many
from ray_fold.api.outputs import checked_output, numbered_outputs
from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike
from ray_fold.report import FIGURE_SUFFIXES
from ray_fold.report.page import Report, drawing
from ray_fold.store.store import Store


def write_report(
    store: PathLike = "results",
    out: PathLike = "report.html",
    *,
    only: str | Sequence[str] = (),
    csv: PathLike | None = None,
    latex: PathLike | None = None,
    plot: PathLike | None = None,
) -> list[Path]:
    """Write a store's report as one HTML page, and return the files written.

    `only` names the experiments and sweeps to include. `csv` and `latex` are files for the summary table, and `plot`
    is a PNG, SVG or PDF file for the charts, numbered if there are several.
    """
    page = checked_output(out, [".html", ".htm"])
    spreadsheet, paper = csv and checked_output(csv, [".csv"]), latex and checked_output(latex, [".tex"])
    plot = plot and checked_output(plot, FIGURE_SUFFIXES)
    report = Report(Store(store), list(one_or_many(only)))
    texts = {page: report.html(), spreadsheet: report.csv, paper: report.latex}
    written = []
    try:
        for path in filter(None, texts):
            Path(path).write_text(texts[path], encoding="utf-8", newline="")
            written.append(Path(path))
        paths = numbered_outputs(plot or None, FIGURE_SUFFIXES, [name for name, _ in report.figures])
        with drawing():
            for path, (_, figure) in zip(filter(None, paths), report.figures, strict=False):
                figure.savefig(path, dpi=200)
                written.append(path)
    except OSError as error:
        raise InputError(f"Cannot write the report: {error}.") from error
    return written
