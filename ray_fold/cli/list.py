from typing import Any

import click

from ray_fold.cli import options
from ray_fold.cli.printing import print_json

TOPICS = ("models", "algorithms", "benchmarks")


@click.command("list")
@click.argument("topic", required=False, type=click.Choice(TOPICS, case_sensitive=False))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.as_json
def command(topic: str | None, names: tuple[str, ...], as_json: bool) -> None:
    """List models, algorithms with their parameters, and benchmarks.

    Give names to see only those, such as `list algorithms aco`, or `list algorithms path.py:Class` for your own.
    """
    from ray_fold.api import listing

    for each in [topic] if topic else TOPICS:
        records = getattr(listing, each)(names)
        if as_json:
            for record in records:
                print_json({"kind": each.removesuffix("s")} | record)
        else:
            {"models": _print_models, "algorithms": _print_algorithms, "benchmarks": _print_benchmarks}[each](records)


def _print_table(title: str, columns: list[str], rows: list[list[Any]]) -> None:
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    table = Table(*columns, title=title, title_justify="left", title_style="bold", box=None)
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    console.print(table, "")


def _print_models(models: list[dict[str, Any]]) -> None:
    _print_table("Models", ["name", "description", "default islands"], [list(model.values()) for model in models])


def _print_algorithms(algorithms: list[dict[str, Any]]) -> None:
    models = list(dict.fromkeys(model for algorithm in algorithms for model in algorithm["models"]))
    matrix = [[each["name"], *("yes" if model in each["models"] else "-" for model in models)] for each in algorithms]
    _print_table("Algorithms, and the models that they suit", ["", *models], matrix)
    for each in algorithms:
        rows = [list(parameter.values()) for parameter in each["parameters"]]
        _print_table(
            f"{each['name']}: {each['summary']}", ["parameter", "default", "paper", "allowed", "meaning"], rows
        )


def _print_benchmarks(benchmarks: list[dict[str, Any]]) -> None:
    rows = [
        [
            each["name"],
            each["model"],
            len(each["sequence"]),
            f"{each['best_known']:.10g}",
            each["status"],
            each["source"],
        ]
        for each in benchmarks
    ]
    _print_table("Benchmarks", ["name", "model", "length", "best known", "standing", "source"], rows)
