"""`ray-fold secondary`: predict, evaluate and train."""

import dataclasses
from typing import TYPE_CHECKING, Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_json
from ray_fold.errors import InputError

if TYPE_CHECKING:
    from ray_fold.secondary.evaluation import Evaluations

METHOD = click.Choice(["bayes", "mlp", "chou-fasman"], case_sensitive=False)
FORMAT = click.Choice(["text", "json", "ss2", "parquet"], case_sensitive=False)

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
    from ray_fold import secondary

    if as_json and form not in (None, "json"):
        raise InputError(f"--json and --format {form} contradict each other.")
    predictions = secondary.predict_each(*inputs, method=method, weights=weights, steps=bool(explain))
    form = "json" if as_json else form
    secondary.save(predictions, out, format=form, explain=explain, plot=plot, spare=[*inputs, weights])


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
    from ray_fold import secondary

    training = secondary.train(table, progress=True, **options.given(chosen))
    if as_json:
        print_json(dataclasses.asdict(training) | {"weights": str(training.weights)})
        return
    if training.trials:
        click.echo(training.trial_table().text() + "\n")
    _print_scores(training.validation)
    click.echo(training.summary())


def _print_scores(evaluations: "Evaluations") -> None:
    click.echo(f"{evaluations[0].chains:,} chains, {evaluations[0].residues:,} labelled residues")
    click.echo(evaluations.table().text())
