"""An experiment as its file states it, checked whole before anything runs."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ray_fold.algorithms.external import beside, classes_beside
from ray_fold.api.options import Budget, ChosenAlphabet, Options, Placement, Seed, Solver, one_or_many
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
    model: str | None = None
    alphabet: ChosenAlphabet = "auto"
    """This and the model are for the problems that do not state their own."""
    solvers: dict[str, Any] = Field({"default": {}}, min_length=1)
    """Each a table, or only its algorithm or islands."""

    @field_validator("seeds")
    @classmethod
    def _some_seeds(cls, seeds: list[int] | int) -> list[int] | int:
        if not 0 < (seeds if isinstance(seeds, int) else len(seeds)) <= MOST_RUNS:
            raise ValueError(f"give from 1 to {MOST_RUNS:,} seeds, as a number or a list")
        return seeds

    @model_validator(mode="after")
    def _plain_in_meaning(self) -> Self:
        if isinstance(self.seeds, list) and "seed" in self.model_fields_set:
            raise ValueError("seed is the first of a number of seeds, but seeds is a list")
        for name in self.solvers:
            if not name.strip() or name in Solver.model_fields:
                raise ValueError(f"A solver cannot be called {name!r}. Begin each with its name, as in [solvers.mine]")
        return self


class ProblemTable(Options):
    inputs: Annotated[Many, Field(min_length=1)]
    model: str | None = None
    alphabet: ChosenAlphabet = "auto"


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
            for problem in _problems(table, stated, folder):
                problems[digest(problem_columns(problem))] = problem, stated.stop(problem)
    if (count := len(problems) * len(stated.solvers) * len(seeds)) > MOST_RUNS:
        raise InputError(f"An experiment may have {MOST_RUNS:,} runs, but this one has {count:,}.")
    cells = []
    for name, table in stated.solvers.items():
        with _naming(file, f"solvers.{name}"):
            solver = _solver(table, folder)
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


def is_mix(given: Any) -> bool:
    """Whether it states islands, as `aco:2` does, and not one algorithm."""
    return isinstance(given, Mapping) or bool(isinstance(given, str) and re.search(r",|:\s*-?\d+\s*$", given))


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


def _solver(table: Any, folder: Path) -> Solver:
    stated = dict(table) if isinstance(table, Mapping) else {"islands" if is_mix(table) else "algorithm": table}
    _refuse_general_keys(stated, Solver)
    finders = {"algorithm": classes_beside, "islands": classes_beside, "params": beside}
    return validated(Solver, stated | {key: finders[key](folder, stated[key]) for key in finders.keys() & stated})


def _problems(table: Any, experiment: ExperimentFile, folder: Path) -> list[Problem]:
    stated = dict(table) if isinstance(table, Mapping) else {"inputs": table}
    _refuse_general_keys(stated, ProblemTable)
    group = validated(ProblemTable, {"model": experiment.model, "alphabet": experiment.alphabet} | stated)
    return read_problems([beside(folder, each) for each in group.inputs], group.model, group.alphabet)


def _refuse_general_keys(table: Mapping[str, Any], schema: type[Options]) -> None:
    """In TOML, a key that is added at the end of the file lands in its last table."""
    for key in sorted(table.keys() & ExperimentFile.model_fields.keys() - schema.model_fields.keys()):
        raise InputError(f"{key} is for the whole experiment. Put it at the top, before the first [table].")
