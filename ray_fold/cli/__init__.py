"""The `ray-fold` command: parse, call the Python interface, print."""

import importlib
import sys
from typing import Any

import click

from ray_fold.errors import InputError

COMMANDS = ("fold", "resume", "score", "thermo", "run", "sweep", "report", "list", "water", "secondary")
"""Each is the `command` of the module of that name, which imports nothing heavy until it runs."""


class Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return importlib.import_module(f"ray_fold.cli.{name}").command if name in COMMANDS else None

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            sys.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="ray-fold")
def main() -> None:
    """Find the lowest-energy folds of model proteins, and run the experiments around that."""
