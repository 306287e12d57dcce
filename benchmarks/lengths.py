"""Every algorithm on every model, on random chains of three lengths: what it reaches, and how it keeps a time limit."""

import random
import tempfile
from collections.abc import Iterator

import ray_fold
from ray_fold.api import listing

LENGTHS = (25, 100, 1000)
SECONDS = 1.0


def figures(algorithm: str | None, model: str, length: int, store: str) -> dict:
    sequence = "".join(random.Random(length).choices("AB", k=length))
    result = ray_fold.fold(sequence, model=model, algorithm=algorithm, time=SECONDS, seed=1, workers=1, store=store)
    return {
        "name": f"{algorithm or 'default'} {model} {length}",
        "energy": round(result.energy, 2),
        "evaluations_a_second": round(result.evaluations / result.wall_seconds),
        "seconds_over": round(max(result.wall_seconds - SECONDS, 0), 3),
    }


def measure(quick: bool) -> Iterator[dict]:
    pairs = [(None, model["name"]) for model in listing.models()]
    if not quick:
        pairs += [(each["name"], model) for each in listing.algorithms() for model in each["models"]]
    with tempfile.TemporaryDirectory() as store:
        for algorithm, model in pairs:
            yield from (figures(algorithm, model, length, store) for length in LENGTHS)
