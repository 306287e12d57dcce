import sys
from typing import TYPE_CHECKING, Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_json

if TYPE_CHECKING:
    from ray_fold.experiments.results import SweepResult


@click.command("sweep")
@click.argument("algorithm")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--trials", metavar="N", help="In all, counting those already stored.  [default: 40]")
@click.option("--timeout", metavar="TIME", help="Begin no trial after this long.")
@click.option("--study", metavar="NAME", help="Name the sweep.  [default: after the algorithm and the inputs]")
@click.option("--seeds", metavar="N", help="Runs of a trial on each input.  [default: nine or so in all]")
@click.option("--holdout", multiple=True, metavar="INPUT", help="An input that only validates the best trial.")
@click.option("--out", metavar="FILE.toml", help="Write the best parameters here, as well as in the store.")
@options.model
@options.alphabet
@click.option("--islands", metavar="MIX", help="The islands among which ALGORITHM is tuned.  [default: 8 of it]")
@click.option("--set", multiple=True, metavar="ALGORITHM.KEY=VALUE", help="Hold a parameter fixed.")
@click.option("--params", metavar="FILE.toml", help="Start from these parameters, not from the defaults.")
@click.option("--topology", help="Hold it at board, ring or none.")
@options.budget
@options.seed
@options.placement
@options.as_json
def command(algorithm: str, inputs: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Tune an algorithm with Optuna. Run it again to resume.

    ALGORITHM is one of ours, or your own path.py:NAME. For a mix such as aco:4,ga:4, or `mix` for the default one, the
    shares and the topology are tuned. The budget is that of each run, by default 40 epochs.
    """
    from ray_fold.api.results import Interrupted
    from ray_fold.experiments.tuning.sweeping import sweep

    try:
        _print(sweep(algorithm, list(inputs), progress=True, **options.given(chosen)), as_json)
    except Interrupted as interruption:
        if interruption.result:
            _print(interruption.result, as_json)
        click.echo("Saved. The same command carries on.", err=True)
        sys.exit(128 + interruption.signal_number)


def _print(result: "SweepResult", as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(result)
