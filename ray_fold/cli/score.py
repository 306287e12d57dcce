from typing import Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_fold

ROUNDING = 1e-4


@click.command("score")
@click.argument("file")
@click.option("--sequence", metavar="INPUT", help="The fold's sequence or benchmark, if the file does not give it.")
@options.model
@click.option("--notation", help="Read angles as radians or degrees, and moves as absolute or relative.")
@options.plot
@options.export
@options.as_json
def command(file: str, as_json: bool, **chosen: Any) -> None:
    """Check a fold that you bring, and give its energy.

    FILE (- for standard input) holds our JSON, PDB or XYZ; or coordinates, angles or a move string.
    """
    from ray_fold.api.scoring import score

    for fold in score(file, **options.given(chosen)):
        print_fold(fold, as_json, {})
        if fold.stated_energy is not None and abs(fold.stated_energy - fold.energy) > ROUNDING:
            click.echo(f"{fold.name}: stated {fold.stated_energy:g}, but the energy is {fold.energy:g}.", err=True)
