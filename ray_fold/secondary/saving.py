"""Predictions on their way to a file or to standard output, and to a picture."""

import contextlib
import itertools
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from ray_fold.api.outputs import checked_output, replacing
from ray_fold.errors import InputError, unknown
from ray_fold.inputs.text import PathLike
from ray_fold.report import FIGURE_SUFFIXES
from ray_fold.secondary.formats import as_json, as_ss2, as_text, write_parquet
from ray_fold.secondary.prediction import Prediction

FORMATS = {".txt": "text", ".json": "json", ".jsonl": "json", ".ss2": "ss2", ".parquet": "parquet"}


def save(
    predictions: Iterable[Prediction],
    out: PathLike | None,
    *,
    format: str | None = None,
    explain: Sequence[int] = (),
    plot: PathLike | None = None,
    spare: Iterable[PathLike | None] = (),
) -> None:
    """Write predictions as they come, to `out` (None is standard output) and never over a file in `spare`.

    `format` is `text`, `json`, `ss2` or `parquet`, and by default follows the suffix. `explain` adds the steps of the
    residues at these positions, and `plot` names a picture to draw as well.
    """
    form = _format(format, out)
    if explain and form not in ("text", "json"):
        raise InputError(f"--explain works with text and JSON, not with {form}.")
    picture = plot and checked_output(plot, FIGURE_SUFFIXES)
    with replacing(out, spare) if out else contextlib.nullcontext(sys.stdout.buffer) as file:
        if picture:
            from ray_fold.report.secondary import MOST_PANELS, secondary_figure

            predictions = list(itertools.islice(predictions, MOST_PANELS + 1))
            secondary_figure(predictions, explain).savefig(picture)
        if form == "parquet":
            write_parquet(predictions, file)
        elif form == "ss2":
            file.writelines(as_ss2(each).encode() for each in predictions)
        else:
            file.writelines((as_json if form == "json" else as_text)(each, explain).encode() for each in predictions)
        file.flush()


def _format(form: str | None, out: PathLike | None) -> str:
    by_suffix = FORMATS.get(Path(out).suffix.lower()) if out else None
    if form not in (None, *FORMATS.values()):
        raise unknown("format", str(form), dict.fromkeys(FORMATS.values()))
    if form == "parquet" and not out:
        raise InputError("Parquet goes to a file: add --out FILE.parquet.")
    if form and by_suffix not in (None, "text", form):
        raise InputError(f"The format {form} contradicts the suffix of {out}.")
    if out and not (form or by_suffix):
        raise InputError(f"The name {out} shows no format. End it in {', '.join(FORMATS)}, or add --format.")
    return form or by_suffix or "text"
