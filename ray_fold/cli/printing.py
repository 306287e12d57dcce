"""Folds, as the commands print them."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from ray_fold.inputs.names import printable

if TYPE_CHECKING:
    from ray_fold.api.results import Fold, FoldResult

STOPS = {
    "target": "reached the target",
    "optimal": "met a rigorous lower bound",
    "patience": "ran out of patience",
    "interrupted": "was interrupted",
}


def print_json(record: dict[str, Any]) -> None:
    click.echo(json.dumps(record, allow_nan=False))


def print_results(results: Iterable["FoldResult"], as_json: bool) -> None:
    from ray_fold.api.results import Interrupted

    try:
        for result in results:
            print_fold(result, as_json, _run_facts(result))
    except Interrupted as interruption:
        if best := interruption.result:
            print_fold(best, as_json, _run_facts(best))
            words = ["ray-fold", "resume", best.run_id, "--store", best.store]
            click.echo(f"Saved. Carry on with: {shlex.join(words)}", err=True)
        sys.exit(128 + interruption.signal_number)


def print_fold(fold: "Fold", as_json: bool, facts: dict[str, str]) -> None:
    from ray_fold.models.hp.lattices import LATTICES
    from ray_fold.report.sketch import sketch

    if fold.protein:
        click.echo(f"{printable(fold.name)}: this is a two-letter model's fold, not a predicted structure.", err=True)
    if as_json:
        print_json(fold.to_dict())
        return
    on_lattice = fold.model in LATTICES
    lines = {"model": fold.model, "sequence": fold.sequence, "energy": f"{fold.energy:.{0 if on_lattice else 5}f}"}
    if fold.gap is not None:
        standing = "reached" if abs(fold.gap) <= 1e-4 else f"gap {fold.gap:+.{0 if on_lattice else 4}f}"
        lines["best known"] = f"{fold.best_known:.10g} ({fold.best_known_status}): {standing}"
    click.secho(printable(fold.name), bold=True)
    planar = fold.coordinates.shape[1] == 2
    if planar and (
        drawing := sketch(fold.sequence, fold.coordinates, on_lattice, shutil.get_terminal_size().columns - 4)
    ):
        colours = {
            ord(letter): click.style(letter, fg="red" if letter in "AHah" else "blue", bold=True)
            for letter in "ABHPabhp"
        }
        click.echo("\n    " + drawing.translate(colours).replace("\n", "\n    ") + "\n")
    for label, text in (lines | facts).items():
        click.echo(f"  {label:<11} {text}")


def _run_facts(result: "FoldResult") -> dict[str, str]:
    ending = STOPS.get(result.stop, f"used its {result.stop}")
    return ({"optimal": "yes, proven by a lower bound"} if result.proven_optimal else {}) | {
        "search": f"{ending} after {result.wall_seconds:.2f} s",
        "work": f"{result.epochs:,} epoch{'s' * (result.epochs != 1)}, {result.evaluations:,} evaluations",
        "stored": f"in {result.store}, as run {result.run_id}",
        "replay": result.replay,
    }
