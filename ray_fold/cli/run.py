import sys
from typing import TYPE_CHECKING, Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_json

if TYPE_CHECKING:
    from ray_fold.experiments.results import ExperimentResult


@click.command("run")
@click.argument("experiment", metavar="EXPERIMENT.toml")
@click.option("--dry-run", is_flag=True, help="Check the file, and show what is left to do.")
@click.option("--name", help="The experiment's name.")
@click.option("--seeds", metavar="N", help="Runs of each solver on each problem.")
@click.option("--seed", metavar="N", help="The first of the seeds.  [default: 1]")
@options.budget
@options.placement
@options.as_json
def command(experiment: str, as_json: bool, **chosen: Any) -> None:
    """Run problems × solvers × seeds. Run it again to resume.

    Only the runs that the store lacks are done. An option overrides the file's key of the same name. If a run fails,
    the others go on, and the exit status is 1.
    """
    from ray_fold.api.results import Interrupted
    from ray_fold.experiments.running import run

    try:
        result = run(experiment, progress=True, **options.given(chosen))
    except Interrupted as interruption:
        _print(interruption.result, as_json)
        sys.exit(128 + interruption.signal_number)
    _print(result, as_json)
    sys.exit(bool(result.failed))


def _print(result: "ExperimentResult", as_json: bool) -> None:
    rows = result.plan if result.dry_run else result.summary
    if as_json:
        for row in rows:
            print_json(row)
    elif rows:
        click.echo(result.table.text())
    advice = " The same command does the rest." if result.missing and not result.dry_run else ""
    click.echo("\n".join([*result.notes, result.status + advice]), err=True)
