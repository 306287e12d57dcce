"""An experiment as its file states it, checked whole before anything runs."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from ray_fold.api.options import Budget, Options, Placement, Seed, Solver, one_or_many
from ray_fold.errors import InputError
from ray_fold.experiments.identity import digest, problem_columns, solver_id
from ray_fold.inputs.validation import validated
from ray_fold.islands.plan import Plan
from ray_fold.islands.stopping import Stop
from ray_fold.models.chains import Alphabet, read_chains
from ray_fold.models.objective.problem import Objective
from ray_fold.models.problem import Chain, Problem

MOST_RUNS = 1_000_000

Many = Annotated[list[Any], BeforeValidator(one_or_many)]


class ExperimentFile(Budget):
    name: str = Field(min_length=1)
    seeds: list[Seed] | int = 1
    """The seeds themselves, or how many."""
    seed: Seed = 1
    """The first of so many seeds."""
    problems: Annotated[Many, Field(min_length=1)]
    solvers: dict[str, dict[str, Any]] = Field({"default": {}}, min_length=1)

    @field_validator("seeds")
    @classmethod
    def _some_seeds(cls, seeds: list[int] | int) -> list[int] | int:
        if not 0 < (seeds if isinstance(seeds, int) else len(seeds)) <= MOST_RUNS:
            raise ValueError(f"give from 1 to {MOST_RUNS:,} seeds, as a number or a list")
        return seeds


class ProblemTable(Options):
    inputs: Annotated[Many, Field(min_length=1)]
    model: str | None = None
    alphabet: Alphabet = "auto"


@dataclass(frozen=True)
class Cell:
    """One solver on one problem."""

    solver: str
    solver_id: str
    problem: dict[str, str]
    plan: Plan
    stop: Stop


@dataclass(frozen=True)
class Experiment:
    name: str
    seeds: Sequence[int]
    cells: list[Cell]


def define(document: Mapping[str, Any], file: Path | None) -> Experiment:
    folder = file.parent if file else Path()
    with _naming(file):
        stated = validated(ExperimentFile, {"name": file.stem, **document} if file else document)
    seeds = range(stated.seed, stated.seed + stated.seeds) if isinstance(stated.seeds, int) else sorted({*stated.seeds})
    problems: dict[str, tuple[Problem, Stop]] = {}
    for number, table in enumerate(stated.problems):
        with _naming(file, f"problems[{number}]"):
            group = validated(ProblemTable, table if isinstance(table, Mapping) else {"inputs": table})
            for problem in read_problems([_beside(folder, each) for each in group.inputs], group.model, group.alphabet):
                problems[digest(problem_columns(problem))] = problem, stated.stop(problem)
    if (count := len(problems) * len(stated.solvers) * len(seeds)) > MOST_RUNS:
        raise InputError(f"An experiment may have {MOST_RUNS:,} runs, but this one has {count:,}.")
    cells = []
    for name, table in stated.solvers.items():
        with _naming(file, f"solvers.{name}"):
            solver = validated(Solver, {key: _files_beside(folder, key, value) for key, value in table.items()})
            for problem, stop in problems.values():
                plan = solver.plan(problem, 0)
                cells.append(Cell(name, solver_id(plan, stated), problem_columns(problem), plan, stop))
    return Experiment(stated.name, seeds, cells)


def read_problems(inputs: Iterable[Any], model: str | None, alphabet: Alphabet) -> list[Problem]:
    """The chains of each INPUT. From Python an input may also be an `Objective`."""
    problems: list[Problem] = []
    for source in inputs:
        if isinstance(source, str | Path):
            problems += read_chains(source, model, alphabet)
        elif isinstance(source, Chain | Objective):
            problems.append(source)
        else:
            raise InputError(f"inputs cannot hold {source!r}: give a benchmark's name, a sequence or a file.")
    return problems


def require_portable(problems: Iterable[Problem], placement: Placement) -> None:
    for problem in problems if placement.workers != 1 else ():
        if isinstance(problem, Objective) and (fault := problem.travel_fault()):
            raise InputError(f"{problem.name} cannot be sent to workers ({fault}). Use workers=1.")


@contextlib.contextmanager
def _naming(file: Path | None, key: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        where = ", ".join(filter(None, [str(file or ""), key]))
        raise InputError(f"{where}: {error}" if where else str(error)) from error.__cause__


def _beside(folder: Path, name: Any) -> Any:
    """A file is looked for beside the experiment's own, and then in the current folder."""
    with contextlib.suppress(OSError):
        if isinstance(name, str) and (folder / name).is_file():
            return str(folder / name)
    return name


def _files_beside(folder: Path, key: str, value: Any) -> Any:
    if key == "islands" and isinstance(value, Mapping):
        return {_files_beside(folder, key, kind): count for kind, count in value.items()}
    if key in ("algorithm", "islands") and isinstance(value, str):
        return re.sub(r"[^,\s][^,]*\.py(?=:)", lambda file: _beside(folder, file[0]), value)
    return _beside(folder, value) if key == "params" else value
