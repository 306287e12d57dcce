"""The benchmark instances and their best-known energies. They serve display and `--target`; no search reads them."""

import csv
import functools
import importlib.resources
from typing import NamedTuple

_TUNED_ON = {
    "ab2d": "fib21 fib34 fib55",
    "ab3d": "fib21 fib34 fib55",
    "ab3d-labframe": "1edn 2h3s 1are 2kgu 1tz4 1tz5 1agt 1crn 2kap fib55",
    "hp2d": "s1-7 s1-8 s1-9 s1-10 s1-11",
    "hp3d": "harvard-1 harvard-2 harvard-3 harvard-4 harvard-5 harvard-6 harvard-7 harvard-8 harvard-9 harvard-10 "
    "long-46 long-58 long-64 long-67 long-88 long-103 long-124 long-136",
    "hp-fcc": "harvard-1 harvard-3 harvard-7 f90-1 fcc-s1 fcc-r1",
}
TUNED_ON = frozenset((name, model) for model, names in _TUNED_ON.items() for name in names.split())
"""The (name, model) of each instance that the shipped defaults were tuned on. Reports say so."""


class Benchmark(NamedTuple):
    name: str
    model: str
    sequence: str
    best_known: float
    published: float | None
    status: str
    """`proven` optimal, `fold checked` by recomputing its energy, or only `quoted`."""
    source: str


@functools.cache
def benchmarks() -> tuple[Benchmark, ...]:
    text = importlib.resources.files("ray_fold.models").joinpath("benchmarks.csv").read_text(encoding="utf-8")
    return tuple(
        Benchmark(name, model, sequence, float(best), float(published) if published else None, status, source)
        for name, model, sequence, best, published, status, source in list(csv.reader(text.splitlines()))[1:]
    )


@functools.cache
def _by_name() -> dict[str, Benchmark]:
    return {each.name: each for each in reversed(benchmarks())}


@functools.cache
def _by_sequence() -> dict[tuple[str, str], Benchmark]:
    return {(each.model, each.sequence): each for each in reversed(benchmarks())}


def named(name: str) -> Benchmark | None:
    """The first instance of this name, in any letter case."""
    return _by_name().get(name.lower())


def record_for(model: str, sequence: str) -> Benchmark | None:
    """The record of a sequence, under whatever name it came. Only the fixed frame tells a chain from its reverse."""
    other_reading = sequence if model == "ab3d-labframe" else sequence[::-1]
    return _by_sequence().get((model, sequence)) or _by_sequence().get((model, other_reading))
