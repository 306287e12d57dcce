"""A sweep's search space, derived from the algorithms' own parameters, and the solver at each point of it."""

import types
import typing
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from pydantic.fields import FieldInfo

from ray_fold.algorithms.external import seen_from
from ray_fold.api.options import Solver
from ray_fold.api.rows import parameters_of
from ray_fold.errors import InputError, unknown
from ray_fold.islands.mix import canonical, choice_of, choose_mix, class_of, format_mix, name_of, origin_of
from ray_fold.islands.plan import Plan, Topology

Point = dict[str, Any]
"""Values under keys like `aco.rho`, `islands.aco` (a weight) and `topology`."""


def search_space(algorithm: Any) -> dict[str, BaseDistribution]:
    """What a sweep of this algorithm or mix tries. Change it, and pass it to `sweep` as `space`.

    >>> space = search_space("aco") | {"aco.rho": (0.5, 0.9)}
    """
    choices = choose_mix(algorithm if isinstance(algorithm, str | Mapping) else {algorithm: 1})
    if len(kinds := dict.fromkeys(map(name_of, choices))) > 1:
        weights = {f"islands.{name}": IntDistribution(0, len(choices)) for name in kinds}
        return {**weights, "topology": CategoricalDistribution(get_args(Topology))}
    fields = class_of(choices[0]).Parameters.model_fields
    derived = {f"{name_of(choices[0])}.{key}": _distribution(field) for key, field in fields.items()}
    return {key: distribution for key, distribution in derived.items() if distribution}


def _kind(field: FieldInfo) -> Any:
    optional = get_origin(field.annotation) in (types.UnionType, typing.Union)
    return get_args(field.annotation)[0] if optional else field.annotation


def _extra(field: FieldInfo) -> dict[str, Any]:
    return field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}


def _distribution(field: FieldInfo) -> BaseDistribution | None:
    tried, kind = _extra(field).get("search", True), _kind(field)
    if isinstance(tried, tuple):
        return _between(tried[0], tried[1], kind, _extra(field).get("log", False))
    if tried and (kind is bool or get_origin(kind) is Literal):
        return CategoricalDistribution(get_args(kind) or (False, True))
    return None


def _between(low: Any, high: Any, kind: Any, log: bool) -> BaseDistribution:
    return (IntDistribution if kind is int else FloatDistribution)(low, high, log=log and low > 0)


class Space:
    """The solvers that a sweep may try, around the one that it starts from."""

    def __init__(self, start: Solver, plan: Plan, given: Mapping[str, Any] | None, pinned: Sequence[str]) -> None:
        self.start, self.plan = start, plan
        self.choices = {island.name: choice_of(island) for island in plan.islands}
        self.counts = Counter(island.name for island in plan.islands)
        self.origin: Point = {"topology": plan.topology} | {f"islands.{name}": n for name, n in self.counts.items()}
        self.fields: dict[str, FieldInfo] = {}
        for island in plan.islands:
            for key, field in island.algorithm.Parameters.model_fields.items():
                self.fields[f"{island.name}.{key}"] = field
                self.origin[f"{island.name}.{key}"] = getattr(island.parameters, key)
        if given is None:
            given = search_space({self.choices[name]: count for name, count in self.counts.items()})
        stated = dict(self._dimension(key, value) for key, value in given.items())
        self.distributions = {key: each for key, each in stated.items() if key not in pinned}
        if not self.distributions:
            raise InputError("There is nothing to tune: no parameter has a range to search, or all of them are set.")
        for key, each in self.distributions.items():
            for value in getattr(each, "choices", None) or (each.low, each.high):  # type: ignore[attr-defined]
                self.solver({key: value}).plan(plan.problem, 0)

    def _dimension(self, key: str, given: Any) -> tuple[str, BaseDistribution]:
        name, _, parameter = key.rpartition(".")
        if key not in self.origin and (name or len(self.counts) == 1):
            key = f"{canonical(name) if name else next(iter(self.counts))}.{parameter}"
        if key not in self.origin:
            raise unknown("parameter", key, self.origin)
        field = self.fields.get(key)
        try:
            match given:
                case BaseDistribution():
                    return key, given
                case list():
                    return key, CategoricalDistribution(given)
                case (int() | float() as low, int() | float() as high):
                    log = bool(field and _extra(field).get("log"))
                    return key, _between(low, high, _kind(field) if field else int, log)
        except ValueError as error:
            raise InputError(f"The space of {key} cannot be {given!r}: {error}") from error
        raise InputError(f"The space of {key} must be (low, high), a list of choices or an Optuna distribution.")

    def first_point(self) -> Point:
        """The starting values, but for those that lie outside the space."""
        return {key: self.origin[key] for key, each in self.distributions.items() if _holds(each, self.origin[key])}

    def solver(self, point: Point) -> Solver:
        settings = {name: dict(values) for name, values in self.start.set.items()}
        for key in filter(point.__contains__, self.fields):
            name, _, parameter = key.rpartition(".")
            settings.setdefault(name, {})[parameter] = point[key]
        changes: dict[str, Any] = {"topology": point.get("topology", self.start.topology)}
        if (counts := self._counts_at(point)) != self.counts:
            changes |= {"algorithm": None, "islands": [self.choices[name] for name in counts.elements()]}
            wanted = {source for name in counts for source in (name, *class_of(self.choices[name]).inherits)}
            settings = {name: values for name, values in settings.items() if name in wanted}
        return self.start.model_copy(update=changes | {"set": settings})

    def _counts_at(self, point: Point) -> Counter[str]:
        weights = {name: point.get(f"islands.{name}", count) for name, count in self.counts.items()}
        return apportion(weights, self.counts.total())

    def parameters_at(self, point: Point) -> Point:
        """Everything that is searched, with the weights of a mix as the islands that they stand for."""
        values = {key: point.get(key, self.origin[key]) for key in self.distributions if not key.startswith("islands.")}
        mixed = len(values) < len(self.distributions)
        return ({"islands": format_mix([*self._counts_at(point).elements()])} if mixed else {}) | values

    def keywords(self, point: Point) -> dict[str, Any]:
        """The whole solver, as `fold` takes it."""
        solver, plan = self._whole(point)
        checked = parameters_of(plan)
        settings = {
            name: {key: checked.get(name, values)[key] for key, value in values.items() if value is not None}
            for name, values in solver.set.items()
        }
        choices = list(map(choice_of, plan.islands))
        named = all(isinstance(choice, str) for choice in choices)
        islands = format_mix(list(map(name_of, choices))) if named else dict(Counter(choices))
        chosen = {"algorithm": solver.algorithm} if solver.algorithm else {"islands": islands}
        return {**chosen, "topology": plan.topology, "set": settings}

    def params_file(self, point: Point, folder: Path) -> dict[str, Any]:
        """The same, as `--params` reads it from a file in that folder."""
        solver, plan = self._whole(point)
        origins = [seen_from(folder, origin_of(choice_of(island))) for island in plan.islands]
        chosen = {"algorithm": origins[0]} if solver.algorithm else {"islands": format_mix(origins)}
        return {**chosen, "topology": plan.topology, **self.keywords(point)["set"]}

    def _whole(self, point: Point) -> tuple[Solver, Plan]:
        """With every searched parameter stated, so that a later change of the defaults leaves it as it is."""
        solver = self.solver({key: self.origin[key] for key in self.distributions} | point)
        return solver, solver.plan(self.plan.problem, 0)


def apportion(weights: Mapping[str, float], total: int) -> Counter[str]:
    """Share the islands out by weight (Sainte-Laguë). Their number stays the same, and so does the cost."""
    weights = weights if any(weights.values()) else dict.fromkeys(weights, 1)
    counts = Counter(dict.fromkeys(weights, 0))
    for _ in range(total):
        counts[max(weights, key=lambda name: weights[name] / (2 * counts[name] + 1))] += 1
    return +counts


def _holds(distribution: Any, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    if value is None or not distribution.low <= value <= distribution.high:
        return False
    steps = (value - distribution.low) / distribution.step if distribution.step else 0
    return abs(steps - round(steps)) < 1e-8
