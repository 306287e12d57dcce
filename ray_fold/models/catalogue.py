"""The benchmark instances and their best-known energies. They serve display and `--target`; no search reads them."""

import csv
import functools
import importlib.resources
from typing import NamedTuple

TUNED_ON: frozenset[tuple[str, str]] = frozenset()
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


def named(name: str) -> Benchmark | None:
    """The first instance of this name, in any letter case."""
    return next((each for each in benchmarks() if each.name == name.lower()), None)


def record_for(model: str, sequence: str) -> Benchmark | None:
    """The record of a sequence, under whatever name it came. Only the fixed frame tells a chain from its reverse."""
    readings = {sequence} if model == "ab3d-labframe" else {sequence, sequence[::-1]}
    return next((each for each in benchmarks() if each.model == model and each.sequence in readings), None)
