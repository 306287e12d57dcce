"""`fold` and `resume`."""

import functools
import os
import shlex
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, overload

import numpy as np
from pydantic import BeforeValidator, Field

from ray_fold.api.options import (
    Budget,
    ChosenAlgorithm,
    ChosenAlphabet,
    Options,
    Placement,
    RunOptions,
    one_or_many,
)
from ray_fold.api.outputs import numbered_outputs
from ray_fold.api.results import FoldResult, Interrupted
from ray_fold.api.rows import outcome_of
from ray_fold.api.runs import RUN_TABLES, Run, named_run_id, new_run_id, require_run
from ray_fold.api.session import Session
from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike
from ray_fold.inputs.validation import validated
from ray_fold.islands.mix import OwnIslandPlan, format_mix
from ray_fold.islands.plan import IslandPlan
from ray_fold.islands.search import Search
from ray_fold.models import catalogue
from ray_fold.models.chains import read_chains
from ray_fold.models.fold_files import read_starts
from ray_fold.models.problem import Chain
from ray_fold.models.structure_files import SUFFIXES
from ray_fold.report import FIGURE_SUFFIXES


class Presentation(Options):
    plot: Path | None = None
    export: Path | None = None
    progress: bool | None = None
    """Whether to show progress on standard error; by default, if it is a terminal or a notebook."""


class ResumeOptions(Budget, Placement, Presentation):
    algorithm: Annotated[list[ChosenAlgorithm], BeforeValidator(one_or_many)] = Field(default_factory=list)
    """The user's own algorithms in the run, named again."""


class FoldOptions(RunOptions, Presentation):
    model: str | None = None
    alphabet: ChosenAlphabet = "auto"
    start: Path | None = None


@overload
def fold(inputs: PathLike, **options: Any) -> FoldResult: ...
@overload
def fold(inputs: Sequence[PathLike], **options: Any) -> list[FoldResult]: ...
def fold(inputs: PathLike | Sequence[PathLike], **options: Any) -> FoldResult | list[FoldResult]:
    """Find the lowest-energy fold of a benchmark, a sequence or a file; or, given a list, of every chain in it.

    The keywords are the options of `ray-fold fold`: model, algorithm, islands, set, params, topology, time,
    epochs, evaluations, target, patience, seed, name, workers, address, store, start, plot, export, alphabet;
    and progress. Ctrl-C saves the run, and raises `Interrupted` with the best result so far.

    >>> fold("fib21", algorithm="aco-afsa", set={"aco.rho": 0.65}, time="5s").energy  # doctest: +SKIP
    """
    if isinstance(inputs, str | os.PathLike):
        [result] = fold_each([inputs], options, only_one=True)
        return result
    return list(fold_each(inputs, options))


def resume(run_id: str, **options: Any) -> FoldResult:
    """Carry an interrupted or finished run on. Budgets are totals; with none, the run's own still hold.

    The keywords are time, epochs, evaluations, target, patience, workers, address, store, plot, export and progress;
    and algorithm, to name your own again.
    """
    [result] = resume_each(run_id, options)
    return result


def fold_each(inputs: Sequence[PathLike], given: dict[str, Any], only_one: bool = False) -> Iterator[FoldResult]:
    """Each chain's result as soon as it is known, before Ray shuts down. All are checked before the first search."""
    options = validated(FoldOptions, given)
    chains = [chain for source in inputs for chain in read_chains(source, options.model, options.alphabet)]
    if only_one and len(chains) > 1:
        raise InputError(f"{inputs[0]} holds {len(chains)} chains. Pass it in a list, to get a list of results.")
    outputs = _outputs(options, [chain.name for chain in chains], [*inputs, options.start])
    stops, starts = [options.stop(chain) for chain in chains], _starts(options.start, chains)
    for chain in {chain.model: chain for chain in chains}.values():
        options.plan(chain, 0)
    with Session(options, options.progress) as session:
        session.store.check_writable(*RUN_TABLES)
        for place, (chain, stop, start) in enumerate(zip(chains, stops, starts, strict=True)):
            run_id = named_run_id(options.name, place, len(chains)) if options.name else new_run_id()
            planner = functools.partial(options.plan, chain, start=start)
            with session.open_run("fold", run_id, planner, options.seed, stop) as run:
                result = _finish(session, run, *outputs[place], options.start)
            yield result


def resume_each(run_id: str, given: dict[str, Any]) -> Iterator[FoldResult]:
    options = validated(ResumeOptions, given)
    [outputs] = _outputs(options, [run_id])
    with Session(options, options.progress) as session:
        require_run(session.store, run_id)
        session.store.check_writable(*RUN_TABLES)
        with session.store.lock("run", run_id):
            run = Run.load(session.store, run_id, own=options.algorithm)
            if not options.is_empty:
                run.extend(options.stop(run.search.plan.problem))
            result = _finish(session, run, *outputs, None)
        yield result


def _outputs(
    options: Presentation, names: list[str], inputs: Sequence[PathLike | None] = ()
) -> list[tuple[Path | None, Path | None]]:
    plots = numbered_outputs(options.plot, FIGURE_SUFFIXES, names, inputs)
    return list(zip(plots, numbered_outputs(options.export, SUFFIXES, names, inputs), strict=True))


def _starts(path: Path | None, chains: list[Chain]) -> Sequence[np.ndarray | None]:
    if path is None:
        return [None] * len(chains)
    return [
        np.stack([model.from_coordinates(each.coordinates) for each in folds])
        for model, folds in zip(map(Chain.build, chains), read_starts(path, chains), strict=True)
    ]


def _finish(session: Session, run: Run, plot: Path | None, export: Path | None, start: Path | None) -> FoldResult:
    session.carry_out(run, run.save)
    if run.search.ledger.best is None:
        raise Interrupted(session.signal_number or signal.SIGINT, None)
    result = FoldResult(
        **outcome_of(run.id, run.search), store=session.store.location, replay=_replay(run.search, start)
    )
    if plot:
        result.plot(plot)
    if export:
        result.export(export)
    if session.signal_number is not None:
        raise Interrupted(session.signal_number, result)
    return result


def _as_typed(island: IslandPlan) -> str:
    """A class from a script or a notebook has no file that a command could name, until the user saves it in one."""
    if isinstance(island, OwnIslandPlan):
        return island.own.origin or f"FILE.py:{island.algorithm.__name__}"
    return island.name


def _replay(search: Search, start: Path | None) -> str:
    plan, chain = search.plan, search.plan.problem
    assert isinstance(chain, Chain)
    benchmark = catalogue.named(chain.name)
    words = ["ray-fold", "fold", chain.name if benchmark and benchmark.sequence == chain.sequence else chain.sequence]
    words += ["--model", chain.model, "--islands", format_mix([*map(_as_typed, plan.islands)])]
    words += ["--seed", str(plan.seed), "--epochs", str(search.ledger.epochs)]
    words += ["--topology", plan.topology] * (plan.topology != "board")
    words += ["--start", str(start or "FILE")] * (plan.start is not None)
    for name, parameters in {island.name: island.parameters for island in plan.islands}.items():
        usual = type(parameters)(preset=parameters.preset).model_dump() | {"preset": "strong"}
        for key, value in parameters.model_dump().items():
            words += ["--set", f"{name}.{key}={value}"] * (value != usual[key])
    return shlex.join(words)
