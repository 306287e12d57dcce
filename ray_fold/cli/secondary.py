"""`ray-fold secondary`: predict, evaluate and train."""

import contextlib
import dataclasses
import itertools
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_json
from ray_fold.errors import InputError

if TYPE_CHECKING:
    from ray_fold.secondary import Evaluation, Prediction

METHOD = click.Choice(["bayes", "mlp", "chou-fasman"], case_sensitive=False)
FORMAT = click.Choice(["text", "json", "ss2", "parquet"], case_sensitive=False)
SUFFIX_FORMATS = {".txt": "text", ".json": "json", ".jsonl": "json", ".ss2": "ss2", ".parquet": "parquet"}

weights_option = click.option("--weights", metavar="FILE", help="A file from `train`. [default: the shipped weights]")


@click.group("secondary")
def command() -> None:
    """Predict helices, strands and coil from a protein's sequence."""


@command.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--method", type=METHOD, default="bayes", show_default=True)
@click.option("--format", "form", type=FORMAT, help="[default: by the suffix of --out, or text]")
@click.option("--out", metavar="FILE", help="Write here: .txt, .json, .jsonl, .ss2 or .parquet.")
@options.plot
@click.option(
    "--explain",
    metavar="POSITION",
    type=click.IntRange(min=1),
    multiple=True,
    help="Show how this residue's posterior moved at each step. May be repeated.",
)
@weights_option
@options.as_json
def predict(
    inputs: tuple[str, ...],
    method: str,
    form: str | None,
    out: str | None,
    plot: str | None,
    explain: tuple[int, ...],
    weights: str | None,
    as_json: bool,
) -> None:
    """Give each residue H, E or C, with calibrated probabilities.

    INPUT is a sequence, a FASTA file (- for standard input), or a PDB or mmCIF file.
    """
    from ray_fold.api.outputs import replacing
    from ray_fold.secondary import predict_each

    form = _format(form, out, as_json)
    if explain and form not in ("text", "json"):
        raise InputError(f"--explain works with text and JSON, not with {form}.")
    predictions: Iterable[Prediction] = predict_each(*inputs, method=method, weights=weights, steps=bool(explain))
    with contextlib.ExitStack() as files:
        file = files.enter_context(replacing(out, [*inputs, weights])) if out else sys.stdout.buffer
        if plot:
            from ray_fold.api.outputs import checked_output
            from ray_fold.report import FIGURE_SUFFIXES
            from ray_fold.report.secondary import MOST_PANELS, secondary_figure

            predictions = list(itertools.islice(predictions, MOST_PANELS + 1))
            secondary_figure(predictions, explain).savefig(checked_output(plot, FIGURE_SUFFIXES))
        _write(predictions, form, explain, file)


def _format(form: str | None, out: str | None, as_json: bool) -> str:
    if as_json and form not in (None, "json"):
        raise InputError(f"--json and --format {form} contradict each other.")
    if form == "parquet" and not out:
        raise InputError("Parquet goes to a file: add --out FILE.parquet.")
    by_suffix = SUFFIX_FORMATS.get(Path(out).suffix.lower()) if out else "text"
    if as_json and out and by_suffix not in (None, "json"):
        raise InputError(f"--json contradicts the suffix of {out}.")
    if (chosen := "json" if as_json else form or by_suffix) is None:
        raise InputError(f"The name {out} shows no format. End it in {', '.join(SUFFIX_FORMATS)}, or add --format.")
    return chosen


def _write(predictions: Iterable["Prediction"], form: str, explain: Sequence[int], file: BinaryIO) -> None:
    from ray_fold.secondary.formats import as_json, as_ss2, as_text, write_parquet

    if form == "parquet":
        write_parquet(predictions, file)
    elif form == "ss2":
        file.writelines(as_ss2(each).encode() for each in predictions)
    else:
        file.writelines((as_json if form == "json" else as_text)(each, explain).encode() for each in predictions)
    file.flush()


@command.command()
@click.argument("table")
@click.option("--method", "methods", type=METHOD, multiple=True, help="May be repeated. [default: all]")
@weights_option
@options.as_json
def evaluate(table: str, methods: tuple[str, ...], weights: str | None, as_json: bool) -> None:
    """Score the methods on labelled chains.

    TABLE is a CSV file with the columns sequence and dssp3, and perhaps id and mask.
    """
    from ray_fold import secondary

    evaluations = secondary.evaluate(table, methods=methods or METHOD.choices, weights=weights)
    if as_json:
        for each in evaluations:
            print_json(dataclasses.asdict(each))
    else:
        _print_scores(evaluations)


@command.command()
@click.argument("table")
@click.option("--validation", metavar="TABLE", required=True, help="Other chains, to choose inputs and calibrate on.")
@click.option("--out", metavar="FILE.npz", required=True, help="Where to write the weights.")
@click.option(
    "--inputs",
    metavar="SETS",
    multiple=True,
    help="Input sets to try: identity, properties, composition, joined by +. May be repeated. [default: five choices]",
)
@click.option("--epochs", type=float, help="Passes over TABLE in the final fit. [default: 16]")
@click.option("--trial-epochs", type=float, help="Passes for each choice of input sets. [default: 1]")
@click.option("--shards", type=int, help="Parts of each fit that can run at once. [default: 2]")
@click.option("--seed", type=int, help="[default: 0]")
@options.placement
@options.as_json
def train(table: str, as_json: bool, **chosen: Any) -> None:
    """Fit the likelihoods to labelled chains. This needs the `secondary` extra.

    TABLE is a CSV file with the columns sequence and dssp3, and perhaps id and mask.
    """
    from rich.console import Console
    from rich.progress import Progress

    from ray_fold import secondary

    console = Console(stderr=True)
    with Progress(console=console, transient=True) as bar:
        task = bar.add_task("reading", total=None)

        def show(label: str, steps: int, total: int) -> None:
            # A log file cannot hold a moving bar, so each fit gets a line too.
            if label != bar.tasks[task].description:
                console.print(f"{bar.tasks[task].completed / total:4.0%}  {label}", highlight=False)
            bar.update(task, description=label, advance=steps, total=total)

        training = secondary.train(table, progress=show, **options.given(chosen))
    if as_json:
        print_json(dataclasses.asdict(training) | {"weights": str(training.weights)})
        return
    if training.trials:
        rows = [[each.inputs, f"{each.q3:.1%}", f"{each.log_loss:.4f}"] for each in training.trials]
        _print_table("Trials", ["input sets", "Q3", "log loss"], rows)
    _print_scores(training.validation)
    click.echo(f"Wrote {training.weights} ({training.inputs}) after {training.seconds:.0f} s.")


def _print_scores(evaluations: Sequence["Evaluation"]) -> None:
    rows = [
        [
            each.method,
            f"{each.q3:.1%}",
            *(f"{value:.2f}" for value in each.mcc.values()),
            f"{each.sov:.1%}",
            f"{each.calibration_error:.3f}",
            f"{each.seconds:.2f}",
            f"{each.residues_per_second:,.0f}",
        ]
        for each in evaluations
    ]
    title = f"{evaluations[0].chains:,} chains, {evaluations[0].residues:,} labelled residues"
    _print_table(title, ["method", "Q3", "MCC H", "MCC E", "MCC C", "SOV", "ECE", "seconds", "residues/s"], rows)


def _print_table(title: str, columns: list[str], rows: list[list[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    numbers = (Column(name, justify="right") for name in columns[1:])
    table = Table(columns[0], *numbers, title=title, title_justify="left", box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console().print(table)
