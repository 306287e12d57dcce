"""A sweep as the user states it, checked whole before anything runs."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import optuna
from pydantic import Field, InstanceOf

from ray_fold.api.options import (
    Budget,
    ChosenAlphabet,
    ChosenTopology,
    Placement,
    Seconds,
    Seed,
    Settings,
    Solver,
    one_or_many,
)
from ray_fold.api.outputs import checked_output, slug
from ray_fold.errors import InputError
from ray_fold.experiments.definition import Many, is_mix, read_problems, require_portable
from ray_fold.experiments.identity import digest, problem_columns, solver_id
from ray_fold.experiments.tuning.space import Space, search_space
from ray_fold.inputs.validation import validated
from ray_fold.islands.mix import choose
from ray_fold.models.problem import Problem

DEFAULT_EPOCHS = 40
"""About a quarter of a second for eight islands."""
DEFAULT_HEATS = 9


class SweepOptions(Budget, Placement):
    trials: Annotated[int, Field(ge=1, le=10_000)] = 40
    timeout: Seconds | None = None
    study: str | None = Field(None, min_length=1)
    seeds: Annotated[int, Field(ge=1, le=1000)] | None = None
    seed: Annotated[Seed, Field(lt=2**62)] | None = None
    holdout: Many = Field(default_factory=list)
    model: str | None = None
    alphabet: ChosenAlphabet = "auto"
    islands: Any = None
    topology: ChosenTopology | None = None
    set: Settings = Field(default_factory=dict)
    params: Path | None = None
    out: Path | None = None
    space: dict[str, Any] | None = None
    sampler: InstanceOf[optuna.samplers.BaseSampler] | None = None
    pruner: InstanceOf[optuna.pruners.BasePruner] | None = None
    progress: bool | None = None


class SweepDefinition:
    def __init__(self, algorithm: Any, inputs: Any, given: Mapping[str, Any]) -> None:
        options = validated(SweepOptions, given)
        if not (options.time or options.epochs or options.evaluations):
            options = options.model_copy(update={"epochs": DEFAULT_EPOCHS})
        self.options = options
        self.out = options.out and checked_output(options.out, [".toml"])
        self.problems, self.held_out = self._read(one_or_many(inputs)), self._read(options.holdout)
        if not self.problems:
            raise InputError("Give at least one input to tune on.")
        require_portable([*self.problems, *self.held_out], options)
        self.space = self._space(algorithm)
        plans = [self.space.start.plan(problem, 0) for problem in (*self.problems, *self.held_out)]
        if len({solver_id(plan, options) for plan in plans}) > 1:
            raise InputError("These inputs have different default mixes. Name the mix to tune, as in aco:4,ga:4.")
        tuned_on = {_chain_key(problem) for problem in self.problems}
        for plan in plans:
            options.stop(plan.problem)
        for problem in self.held_out:
            if _chain_key(problem) in tuned_on:
                raise InputError(f"{problem.name} cannot be held out, since it is also tuned on.")
        self.seeds = options.seeds or math.ceil(DEFAULT_HEATS / len(self.problems))
        self.identity: dict[str, Any] = {
            "inputs": digest([*map(problem_columns, self.problems)]),
            "algorithm, settings or budget": solver_id(plans[0], options),
            "space": digest({key: repr(each) for key, each in self.space.distributions.items()}),
            "seeds": self.seeds,
            "sampler": options.sampler and type(options.sampler).__name__,
            "pruner": options.pruner and type(options.pruner).__name__,
        }
        self.name = options.study or self._default_name(one_or_many(inputs))

    def _read(self, inputs: list[Any]) -> list[Problem]:
        problems = read_problems(inputs, self.options.model, self.options.alphabet)
        return list({_chain_key(problem): problem for problem in problems}.values())

    def _space(self, algorithm: Any) -> Space:
        options, space = self.options, self.options.space
        if is_mix(algorithm):
            if options.islands:
                raise InputError("Give the mix once: as what is tuned, or as the islands.")
            chosen: dict[str, Any] = {"islands": algorithm}
        elif algorithm == "mix":
            chosen = {"islands": options.islands}
        else:
            choice = choose(algorithm)
            chosen = {"islands": options.islands} if options.islands else {"algorithm": choice}
            space = search_space(choice) if space is None else space
        start = validated(Solver, chosen | {"topology": options.topology, "set": options.set, "params": options.params})
        pinned = [f"{name}.{key}" for name, values in options.set.items() for key in values]
        return Space(start, start.plan(self.problems[0], 0), space, pinned + ["topology"] * bool(options.topology))

    def _default_name(self, inputs: list[Any]) -> str:
        """After the algorithms and the chains, or the one file that holds them."""
        is_file = len(inputs) == 1 and isinstance(inputs[0], str | Path) and len(self.problems) > 1
        names = [Path(inputs[0]).name.partition(".")[0]] if is_file else [problem.name for problem in self.problems]
        full = "-".join([*self.space.counts, *names]).lower()
        return full if full == slug(full) else f"{slug(full)[:31].rstrip('-')}-{digest(full)[:8]}"


def _chain_key(problem: Problem) -> tuple[str, str]:
    columns = problem_columns(problem)
    return columns["model"], columns["sequence"]
