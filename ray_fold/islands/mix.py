"""Which algorithm runs on each island, and with which parameters."""

import itertools
from collections.abc import Mapping
from typing import Any

from ray_fold.algorithms import ALGORITHMS, built_in
from ray_fold.algorithms.base import Algorithm
from ray_fold.errors import InputError, unknown
from ray_fold.inputs.validation import validated
from ray_fold.islands.plan import IslandPlan
from ray_fold.models.problem import Problem

DEFAULT_ISLANDS = 8
MOST_ISLANDS = 4096

DEFAULT_MIXES = {
    "ab": "aco:1,afsa:1,ga:3,basin-hopping:3",
    "hp": "aco:1,afsa:1,ga:1,tempering:5",
}
"""By model, or else by family. Chosen by measurement; larger runs repeat them."""

Settings = Mapping[str, Mapping[str, Any]]
"""Algorithm → parameter → value."""


def parse_mix(text: str) -> list[str]:
    """`aco:2,ga` → aco, aco, ga."""
    names: list[str] = []
    for part in text.replace(" ", "").split(","):
        name, _, count = part.rpartition(":")
        if not (name and count.lstrip("-").isdecimal()):
            name, count = part, "1"
        if not name or len(count) > 6 or not 0 < int(count) <= MOST_ISLANDS - len(names):
            raise InputError(
                f"Cannot read the islands {text!r}: write them as aco:2,afsa:2, from 1 to {MOST_ISLANDS} in all."
            )
        names += [canonical(name)] * int(count)
    return names


def format_mix(names: list[str]) -> str:
    return ",".join(f"{name}:{len(list(run))}" for name, run in itertools.groupby(names))


def canonical(name: str) -> str:
    return name.lower().replace("_", "-")


def default_mix(problem: Problem, algorithm: str | None, workers: int) -> list[str]:
    """The same islands on up to eight workers, so that the result is too; beyond that, one a worker."""
    pattern = (
        [canonical(algorithm)]
        if algorithm
        else parse_mix(DEFAULT_MIXES.get(problem.model) or DEFAULT_MIXES[problem.family])
    )
    names = list(itertools.islice(itertools.cycle(pattern), min(max(DEFAULT_ISLANDS, workers), MOST_ISLANDS)))
    return sorted(names, key=pattern.index)


def suits(algorithm: type[Algorithm], model: str, family: str) -> bool:
    return model in algorithm.suits or family in algorithm.suits


def plan_islands(problem: Problem, names: list[str], settings: Settings) -> tuple[IslandPlan, ...]:
    plans = {name: _plan_island(problem, name, settings) for name in dict.fromkeys(names)}
    used = {*plans, *(name for plan in plans.values() for name in plan.algorithm.inherits)}
    for name in settings.keys() - used:
        # A file of parameters may cover more algorithms than one run uses, but none of it may be wrong.
        _parameters(name, built_in(name), settings[name])
    if settings and not used & settings.keys():
        raise InputError(f"The parameters are for {', '.join(settings)}, but the islands are {format_mix(names)}.")
    return tuple(plans[name] for name in names)


def _plan_island(problem: Problem, name: str, settings: Settings) -> IslandPlan:
    algorithm = built_in(name)
    if not suits(algorithm, problem.model, problem.family):
        others = ", ".join(each for each in ALGORITHMS if suits(built_in(each), problem.model, problem.family))
        raise InputError(
            f"{name} does not suit {problem.model}; it runs on {', '.join(algorithm.suits)}. These do: {others}."
        )
    values: dict[str, Any] = {}
    for source in algorithm.inherits:
        _parameters(source, built_in(source), settings.get(source, {}))
        values |= settings.get(source, {})
    return IslandPlan(name, algorithm, _parameters(name, algorithm, {**values, **settings.get(name, {})}))


def _parameters(name: str, algorithm: type[Algorithm], values: Mapping[str, Any]) -> Any:
    known = algorithm.Parameters.model_fields
    for key in values.keys() - known.keys():
        raise unknown("parameter", f"{name}.{key}", (f"{name}.{each}" for each in known))
    return validated(algorithm.Parameters, values, prefix=f"{name}.")
