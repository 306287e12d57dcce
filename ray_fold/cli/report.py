from typing import Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_json


@click.command("report")
@click.argument("location", required=False, metavar="[STORE]")
@click.option("--store", hidden=True)
@click.option("--out", metavar="FILE.html", help="The page.  [default: report.html]")
@click.option("--only", multiple=True, metavar="NAME", help="An experiment or sweep to include.  [default: all]")
@click.option("--csv", metavar="FILE.csv", help="Also write the summary table as CSV.")
@click.option("--latex", metavar="FILE.tex", help="Also write the summary table as LaTeX.")
@click.option("--plot", metavar="FILE", help="Also draw each experiment and sweep for a paper: PNG, SVG or PDF.")
@click.option("--chart", metavar="KIND", help="What --plot draws: convergence or success.  [default: convergence]")
@options.as_json
def command(location: str | None, store: str | None, as_json: bool, **chosen: Any) -> None:
    """Write one HTML page of a store's tables, tests and charts.

    STORE is a folder or URI, by default `results`. The page needs no other file and no network.
    """
    from ray_fold.experiments.reporting import write_report

    for path in write_report(location or store or "results", **options.given(chosen)):
        if as_json:
            print_json({"file": str(path)})
        else:
            click.echo(path)
