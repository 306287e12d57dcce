"""Within an experiment a label means one solver, or one chain, so that nobody pools two. The second is `name#2`."""

import dataclasses
import itertools
from collections.abc import Callable, Collection, Iterator

import pyarrow as pa

from ray_fold.experiments.definition import Cell

SOLVER_COLUMNS, PROBLEM_COLUMNS = ["solver", "model", "solver_id"], ["name", "model", "sequence"]
LABEL_COLUMNS = list(dict.fromkeys(SOLVER_COLUMNS + PROBLEM_COLUMNS))

Meanings = dict[tuple[str, str], str]
"""What each label stands for in each model."""


def labelled(cells: list[Cell], stored: pa.Table, say: Callable[[str], None]) -> list[Cell]:
    """The cells, under labels that mean nothing else among them or in the stored runs."""
    solvers = _solver_labels(cells, _meanings(stored, SOLVER_COLUMNS))
    for name, label in solvers.items():
        if label != name:
            say(f"{name!r} or its budget has changed, so its runs are now labelled {label!r}.")
    problems = _problem_labels(cells, _meanings(stored, PROBLEM_COLUMNS))
    if renamed := [(name, label) for (name, _, _), label in problems.items() if label != name]:
        say("Different chains share a name, so they are numbered: a second {!r} is {!r}.".format(*renamed[0]))
    return [
        dataclasses.replace(cell, solver=solvers[cell.solver], problem=cell.problem | {"name": problems[_chain(cell)]})
        for cell in cells
    ]


def _meanings(stored: pa.Table, columns: list[str]) -> Meanings:
    rows = stored.group_by(columns, use_threads=False).aggregate([]).select(columns).to_pydict().values()
    return {(label, model): meaning for label, model, meaning in zip(*rows, strict=True)}


def _solver_labels(cells: list[Cell], stored: Meanings) -> dict[str, str]:
    """A solver has one label in all models, though the default one has other islands in each."""
    ids: dict[str, dict[str, str]] = {}
    for cell in cells:
        ids.setdefault(cell.solver, {})[cell.problem["model"]] = cell.solver_id
    return {
        name: next(
            label
            for label in _candidates(name, ids)
            if all(stored.get((label, model), own) == own for model, own in ids[name].items())
        )
        for name in ids
    }


def _problem_labels(cells: list[Cell], stored: Meanings) -> dict[tuple[str, str, str], str]:
    chains = dict.fromkeys(map(_chain, cells))
    names = {name for name, _, _ in chains}
    earlier = {
        (label if label in names else label.rpartition("#")[0], model, sequence): label
        for (label, model), sequence in stored.items()
    }
    unused = {(name, model): _candidates(name, names) for name, model, _ in chains}
    return {
        chain: earlier.get(chain) or next(label for label in unused[chain[:2]] if (label, chain[1]) not in stored)
        for chain in chains
    }


def _chain(cell: Cell) -> tuple[str, str, str]:
    return cell.problem["name"], cell.problem["model"], cell.problem["sequence"]


def _candidates(name: str, reserved: Collection[str]) -> Iterator[str]:
    yield name
    yield from (label for number in itertools.count(2) if (label := f"{name}#{number}") not in reserved)
