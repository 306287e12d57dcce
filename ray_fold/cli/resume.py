from typing import Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_results


@click.command("resume")
@click.argument("run_id")
@click.option("--algorithm", multiple=True, metavar="path.py:NAME", help="Your own algorithm in the run, named again.")
@options.budget
@options.placement
@options.plot
@options.export
@options.as_json
def command(run_id: str, as_json: bool, **chosen: Any) -> None:
    """Carry an interrupted or finished fold on.

    Budgets are totals for the whole run, and replace its earlier ones. With none, those still hold.
    """
    from ray_fold.api.folding import resume_each

    print_results(resume_each(run_id, options.given(chosen) | {"progress": True}), as_json)
