"""Which algorithm runs on each island, and with which parameters."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ray_fold.algorithms import ALGORITHMS, built_in
from ray_fold.algorithms.base import Algorithm
from ray_fold.algorithms.external import OwnAlgorithm, adopt_algorithm, load_algorithm, own_name
from ray_fold.errors import InputError, unknown
from ray_fold.inputs.validation import validated
from ray_fold.islands.plan import IslandPlan
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.problem import Chain, Problem

DEFAULT_ISLANDS = 8
MOST_ISLANDS = 4096

# Chosen by measurement, and ordered so that two workers get even shares. Larger runs repeat them.
OFF_LATTICE_MIX = "aco:1,afsa:1,ga:6"
THREADING_MIX = "aco-afsa:1,threading:6,regrowth:1"
REGROWTH_MIX = "regrowth:6,threading:1,aco-afsa:1"
SQUARE_MIX = "foresight:5,threading:1,regrowth:1,aco-afsa:1"
OBJECTIVE_MIX = "ga:4,aco:2,afsa:2"
THREADED_BELOW = {"hp3d": 140, "hp-fcc": 450}
"""The length from which regrowth usually beats threading. On a plane the best core is often too ragged to thread."""

Settings = Mapping[str, Mapping[str, Any]]
"""Algorithm → parameter → value."""

Choice = str | OwnAlgorithm
"""One of our algorithms by its name, or a user's that is already loaded. Planning from these never runs any code."""


@dataclass(frozen=True)
class OwnIslandPlan(IslandPlan):
    """It travels with its code, since a worker cannot import the class or its parameters."""

    own: OwnAlgorithm

    def __reduce__(self) -> tuple[Any, ...]:
        return _own_island, (self.own, self.parameters.model_dump())


def _own_island(own: OwnAlgorithm, values: dict[str, Any]) -> OwnIslandPlan:
    return OwnIslandPlan(own.name, own.algorithm, own.algorithm.Parameters(**values), own)


def choose(given: Any) -> Choice:
    """An algorithm as a user names it: ours, `module:name`, `path.py:name`, or a class."""
    if isinstance(given, type):
        return adopt_algorithm(given)
    if isinstance(given, str) and given.strip():
        if given.strip().endswith(".py"):
            raise InputError(f"Name the class too, as in {given.strip()}:MyAlgorithm.")
        return load_algorithm(given.strip()) if ":" in given else canonical(given)
    if not isinstance(given, OwnAlgorithm):
        raise InputError("Give an algorithm's name, module:name, path.py:name, or a class.")
    return given


def choose_mix(given: Any) -> list[Choice]:
    """The islands that a user asked for: as text, or as a count for each algorithm."""
    if not isinstance(given, str | Mapping):
        raise InputError("Write the islands as aco:2,afsa:2.")
    kinds = parse_mix(given) if isinstance(given, str) else _repeated(list(given.items()))
    choices = {kind: choose(kind) for kind in dict.fromkeys(kinds)}
    return [choices[kind] for kind in kinds]


def parse_mix(text: str) -> list[str]:
    """`aco:2,mine.py:DE` → aco, aco, mine.py:DE. Nothing is loaded."""
    counts = []
    for part in text.split(","):
        counted = re.fullmatch(r"(.*):\s*(-?\d{0,9})\s*", part)
        name, count = (counted[1], int(counted[2].rstrip("-") or 0)) if counted else (part, 1)
        counts.append((name.strip() if ":" in name or ".py" in name else canonical(name), count))
    return _repeated(counts)


def _repeated(counts: list[tuple[Any, Any]]) -> list[Any]:
    whole = all(kind != "" and isinstance(count, int) and count > 0 for kind, count in counts)
    if not (counts and whole and sum(count for _, count in counts) <= MOST_ISLANDS):
        raise InputError(f"Write the islands as aco:2,afsa:2, from 1 to {MOST_ISLANDS} in all.")
    return [kind for kind, count in counts for _ in range(count)]


def format_mix(names: Sequence[str]) -> str:
    return ",".join(f"{name}:{len(list(run))}" for name, run in itertools.groupby(names))


def canonical(name: str) -> str:
    """The name under which an algorithm's settings are kept."""
    plain = name.strip().lower().replace("_", "-")
    return plain if plain in ALGORITHMS else own_name(name.strip().rpartition(":")[2])


def name_of(choice: Choice) -> str:
    return choice if isinstance(choice, str) else choice.name


def choice_of(island: IslandPlan) -> Choice:
    return island.own if isinstance(island, OwnIslandPlan) else island.name


def origin_of(choice: Choice) -> str:
    """How a command names the algorithm."""
    return choice if isinstance(choice, str) else choice.origin or choice.name


def class_of(choice: Choice) -> type[Algorithm]:
    return built_in(choice) if isinstance(choice, str) else choice.algorithm


def code_digests(islands: Sequence[IslandPlan]) -> dict[str, str]:
    """What identifies the code of each user's algorithm among the islands."""
    return {island.name: island.own.digest for island in islands if isinstance(island, OwnIslandPlan)}


def choose_again(names: Sequence[str], digests: Mapping[str, str], given: Iterable[Choice]) -> list[Choice]:
    """The islands of a stored run. A store holds no code, so the user has to name their own again."""
    own = {choice.name: choice for choice in given if isinstance(choice, OwnAlgorithm)}
    for name, digest in digests.items():
        if name not in own:
            raise InputError(f"This run uses your own algorithm {name!r}. Name it again: --algorithm path.py:Class.")
        if own[name].digest != digest:
            raise InputError(f"The code of {name!r} has changed since this run began, so the run cannot go on.")
    return [own[name] if name in digests else name for name in names]


def default_mix(problem: Problem, algorithm: Choice | None, workers: int) -> list[Choice]:
    """The same islands on up to eight workers, so that the result is too; beyond that, one a worker."""
    pattern = [algorithm] if algorithm else choose_mix(_usual_mix(problem))
    choices = list(itertools.islice(itertools.cycle(pattern), min(max(DEFAULT_ISLANDS, workers), MOST_ISLANDS)))
    return sorted(choices, key=pattern.index)


def _usual_mix(problem: Problem) -> str:
    if not isinstance(problem, Chain):
        return OBJECTIVE_MIX
    if problem.model == "hp2d":
        return SQUARE_MIX
    if problem.model in LATTICES:
        return THREADING_MIX if len(problem.sequence) < THREADED_BELOW.get(problem.model, 0) else REGROWTH_MIX
    return OFF_LATTICE_MIX


def suits(algorithm: type[Algorithm], model: str, family: str) -> bool:
    return not algorithm.suits or model in algorithm.suits or family in algorithm.suits


def plan_islands(problem: Problem, choices: Sequence[Choice], settings: Settings) -> tuple[IslandPlan, ...]:
    plans = {choice: _plan_island(problem, choice, settings) for choice in dict.fromkeys(choices)}
    names = [plan.name for plan in plans.values()]
    if len(set(names)) < len(names):
        raise InputError(f"Two different algorithms are both called {max(names, key=names.count)!r}. Rename one.")
    used = {*names, *(name for plan in plans.values() for name in plan.algorithm.inherits)}
    for name in settings.keys() - used:
        if name not in ALGORITHMS:
            raise unknown("algorithm", name, dict.fromkeys([*names, *ALGORITHMS]))
        # A file of parameters may cover more algorithms than one run uses, but none of it may be wrong.
        _parameters(name, built_in(name), settings[name])
    if settings and not used & settings.keys():
        mix = format_mix([*map(name_of, choices)])
        raise InputError(f"The parameters are for {', '.join(settings)}, but the islands are {mix}.")
    return tuple(plans[choice] for choice in choices)


def _plan_island(problem: Problem, choice: Choice, settings: Settings) -> IslandPlan:
    name, algorithm = name_of(choice), class_of(choice)
    if not suits(algorithm, problem.model, problem.family):
        others = ", ".join(each for each in ALGORITHMS if suits(built_in(each), problem.model, problem.family))
        raise InputError(
            f"{name} does not suit {problem.model}; it runs on {', '.join(algorithm.suits)}. These do: {others}."
        )
    values: dict[str, Any] = {}
    for source in algorithm.inherits:
        _parameters(source, built_in(source), settings.get(source, {}))
        values |= settings.get(source, {})
    plan = name, algorithm, _parameters(name, algorithm, {**values, **settings.get(name, {})})
    return IslandPlan(*plan) if isinstance(choice, str) else OwnIslandPlan(*plan, choice)


def _parameters(name: str, algorithm: type[Algorithm], values: Mapping[str, Any]) -> Any:
    known = algorithm.Parameters.model_fields
    for key in values.keys() - known.keys():
        raise unknown("parameter", f"{name}.{key}", (f"{name}.{each}" for each in known))
    return validated(algorithm.Parameters, values, prefix=f"{name}.")
