"""`ray-fold water`: features, predict, train and evaluate."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_json
from ray_fold.inputs.names import printable

if TYPE_CHECKING:
    from ray_fold.water import Waters

MOST_LIGANDS_NAMED = 20

budget = click.option("--evaluations", metavar="N", help="The budget of the kNN's evolution.  [default: 800]")
seed = click.option("--seed", metavar="N", help="[default: 0]")


@click.group("water")
def command() -> None:
    """Predict which crystallographic waters stay when a ligand binds."""


@command.command()
@click.argument("file")
@click.option("--out", multiple=True, metavar="FILE.csv", help="Also write all the features here.")
@options.as_json
def features(file: str, out: tuple[str, ...], as_json: bool) -> None:
    """Describe each water of a PDB or mmCIF file.

    The table shows the eight classic features; --json and --out give the further ones too.
    """
    from ray_fold import water
    from ray_fold.water.descriptors import CLASSIC

    _deliver(water.features(file), CLASSIC, out, as_json)


@command.command()
@click.argument("file")
@click.option(
    "--near", multiple=True, metavar="RESIDUE", help="Only waters near BEN, ASP189 or A:189. May be repeated."
)
@click.option("--radius", type=float, default=5.0, show_default=True, help="How near, in Å.")
@click.option(
    "--method",
    type=click.Choice(["logistic", "knn", "bayes"], case_sensitive=False),
    default="logistic",
    show_default=True,
)
@click.option("--model", metavar="FILE.npz", help="A file from `train`.  [default: the shipped model]")
@click.option(
    "--out",
    multiple=True,
    metavar="FILE",
    help="Also write the table (.csv), or the structure with probabilities as B-factors (.pdb, .cif). May be repeated.",
)
@options.as_json
def predict(file: str, out: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Give each first-shell water its probability of being conserved."""
    from ray_fold import water

    waters = water.predict(file, **chosen)
    if named := ", ".join(waters.ligands[:MOST_LIGANDS_NAMED]):
        more = f" and {extra:,} more" if (extra := len(waters.ligands) - MOST_LIGANDS_NAMED) > 0 else ""
        click.echo(printable(f"Left out of the features: {named}{more}."), err=True)
    if not len(waters):
        click.echo(printable(f"No water lies within {chosen['radius']:g} Å of {', '.join(chosen['near'])}."), err=True)
    elif chosen["near"]:
        click.echo("Where a ligand binds, far fewer waters stay than these say: use them as a ranking.", err=True)
    _deliver(waters, ["probability"], out, as_json)


@command.command()
@click.argument("pairs", metavar="PAIRS.csv")
@click.option("--out", metavar="FILE.npz", help="Where to write the model.  [default: water-model.npz]")
@budget
@seed
@options.placement
@options.as_json
def train(pairs: str, as_json: bool, **chosen: Any) -> None:
    """Fit and evolve classifiers on pairs of free and bound structures.

    PAIRS.csv has the columns free, bound and group (the protein's family), and perhaps free_chain, bound_chain and
    ligand. A structure is a path, or the id of a file beside the table.
    """
    from ray_fold import water

    training = water.train(pairs, progress=True, **options.given(chosen))
    if as_json:
        print_json(dataclasses.asdict(training))
        return
    click.echo(f"{training.table().text()}\n{training.summary()}")


@command.command()
@click.argument("pairs", metavar="PAIRS.csv")
@click.option("--folds", metavar="N", help="[default: one a family, up to 25]")
@budget
@seed
@click.option("--workers", metavar="N", help="Cores to use; 1 runs without Ray.  [default: all]")
@click.option("--address", help="Join the Ray cluster at this address.")
@options.as_json
def evaluate(pairs: str, as_json: bool, **chosen: Any) -> None:
    """Score the classifiers by nested cross-validation, with whole families held out.

    PAIRS.csv is as for `train`.
    """
    from ray_fold import water

    scores = water.evaluate(pairs, progress=True, **options.given(chosen))
    if as_json:
        for each in scores:
            print_json(dataclasses.asdict(each))
        return
    click.echo(scores.table().text())
    click.echo(f"\n{scores[0].waters:,} first-shell waters, {scores[0].site_waters:,} of them at a ligand's site.")
    for each in scores:
        if each.method.startswith("evolved"):
            click.echo(f"{each.method} chose: {', '.join(each.features)}")


def _deliver(waters: "Waters", shown: Sequence[str], out: Sequence[str], as_json: bool) -> None:
    for path in out:
        waters.save(path)
    if as_json:
        for row in waters:
            print_json(row)
        return
    click.echo(waters.table(["chain", "residue", *shown]).text())
