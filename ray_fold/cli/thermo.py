import sys
from typing import TYPE_CHECKING, Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_json
from ray_fold.inputs.names import printable

if TYPE_CHECKING:
    from ray_fold.api.thermo_results import ThermoResult


@click.command("thermo")
@click.argument("source", metavar="INPUT")
@options.model
@options.alphabet
@click.option(
    "--algorithm", help="multicanonical, tempering or exact.  [default: multicanonical on a lattice, else tempering]"
)
@click.option("--temperatures", metavar="T,T,...", help="[default: 25 around the chain's collapse]")
@click.option("--islands", metavar="MIX", help="How many independent islands, such as tempering:16.")
@options.settings
@options.effort
@options.seed
@options.name
@options.placement
@options.plot
@options.as_json
def command(source: str, as_json: bool, **chosen: Any) -> None:
    """Mean energy, heat capacity and density of states.

    Error bars come from independent islands. With no way to stop given, they sample for ten seconds.
    """
    from ray_fold.api.results import Interrupted
    from ray_fold.api.thermodynamics import thermo_each

    try:
        for result in thermo_each(source, options.given(chosen) | {"progress": True}):
            _print(result, as_json)
    except Interrupted as interruption:
        _print(interruption.result, as_json)
        click.echo(f"Saved. The same command with --name {interruption.result.run_id} carries on.", err=True)
        sys.exit(128 + interruption.signal_number)


def _print(result: "ThermoResult", as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        click.secho(f"{printable(result.name)} in {result.model}, by {result.algorithm}", bold=True)
        click.echo(f"{'T':>9}{'mean energy':>24}{'heat capacity':>24}")
        for row in result.rows():
            click.echo("{:9.4g}{:15.4f} ± {:6.4f}{:15.4f} ± {:6.4f}".format(*row.values()))
        if result.log_density and result.log_density_error and isinstance(min(result.log_density), int):
            click.echo(f"\n{'energy':>9}{'ln g':>24}")
            for energy, value in result.log_density.items():
                click.echo(f"{energy:9}{value:15.4f} ± {result.log_density_error[energy]:6.4f}")
        seed = "" if result.seed is None else f" (seed {result.seed}, {result.epochs} epochs)"
        click.echo(f"\nStored in {result.store}, as run {result.run_id}{seed}.")
    if not result.converged:
        click.echo(f"This run has not converged: give it longer. {' '.join(result.doubts)}", err=True)
