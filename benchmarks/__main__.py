"""Run the benchmarks, one after another, and print each figure as a line of JSON."""

import importlib
import json
from pathlib import Path

import click

NAMES = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "def measure(" in path.read_text())


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--full", is_flag=True, help="All instances, seeds and time limits: hours, not minutes.")
def main(names: tuple[str, ...], full: bool) -> None:
    """Run the named benchmarks, or all. Nothing else should be running."""
    for name in names or NAMES:
        for figure in importlib.import_module(f"benchmarks.{name}").measure(quick=not full):
            click.echo(json.dumps({"benchmark": name} | figure))


if __name__ == "__main__":
    main()
