from typing import Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_results


@click.command("fold")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@options.model
@options.alphabet
@options.solver
@options.budget
@options.seed
@options.name
@options.placement
@click.option("--start", metavar="FILE", help="Start from the folds in this file.")
@options.plot
@options.export
@options.as_json
def command(inputs: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Find the lowest-energy fold of each input.

    INPUT is a benchmark's name (fib21, harvard-1), an A/B or H/P string such as (HP)2PH2, an amino-acid sequence, or
    a FASTA, text, PDB or mmCIF file. With no way to stop given, a search lasts from half a second to ten, by length.
    """
    from ray_fold.api.folding import fold_each

    print_results(fold_each(inputs, options.given(chosen) | {"progress": True}), as_json)
