"""The options that several commands take. The Python interface checks their values."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def _together(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, as keywords of a Python call."""
    return {name: value for name, value in options.items() if value not in (None, ())}


model = click.option("--model", help="Such as ab2d, ab3d, hp2d or hp3d. `ray-fold list models` shows all.")
alphabet = click.option("--alphabet", help="Read sequences as ab, hp or protein.  [default: by their letters]")
seed = click.option("--seed", metavar="N", help="[default: drawn, and reported]")
name = click.option("--name", help="Name the run. The same command again resumes it.")
settings = click.option(
    "--set", multiple=True, metavar="ALGORITHM.KEY=VALUE", help="A parameter, such as aco.rho=0.65."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, and nothing else.")
plot = click.option("--plot", metavar="FILE", help="Draw the result, as PNG, SVG or PDF.")
export = click.option("--export", metavar="FILE", help="Write the fold as PDB or XYZ.")

solver = _together(
    click.option("--algorithm", help="One kind on every island.  [default: a mix]"),
    click.option("--islands", metavar="MIX", help="An explicit mix, such as aco:2,afsa:2,ga:1."),
    settings,
    click.option("--params", metavar="FILE.toml", help="Parameters from a file, as a sweep writes it."),
    click.option("--topology", help="Who reads whose elites: board, ring or none.  [default: board]"),
)
effort = _together(
    click.option("--time", metavar="TIME", help="Stop after this long a search, such as 30s or 2h."),
    click.option("--epochs", metavar="N", help="Stop after N epochs."),
    click.option("--evaluations", metavar="N", help="Stop after N energies, gradients or moves."),
)
budget = _together(
    effort,
    click.option(
        "--target", metavar="E", help="Stop at this energy; or at the best known (best); or below it (record)."
    ),
    click.option("--patience", metavar="N", help="Stop after N epochs without a lower energy."),
)
placement = _together(
    click.option("--workers", metavar="N", help="Cores to use; 1 runs without Ray.  [default: all]"),
    click.option("--address", help="Join the Ray cluster at this address."),
    click.option("--store", metavar="DIR", help="A folder or URI for the results.  [default: results]"),
)
