"""Expected CPU seconds to the best-known energy on one core, with default settings, beside peers from PyPI.

The expected time is the seconds of all runs, failed ones included, over the runs that got there. With no hit it is
a lower bound. Nobody's compilation is timed.
"""

import functools
import tempfile
from collections.abc import Iterator

import ray_fold
from benchmarks import peers
from ray_fold.models import catalogue
from ray_fold.models.chains import read_chains

BESIDE_PEERS = [("fib13", "ab2d"), ("fib21", "ab2d"), ("s1-1", "hp2d"), ("s1-4", "hp2d"), ("harvard-1", "hp3d")]
ALONE = [
    ("fib34", "ab2d"),
    *((name, "ab3d") for name in ("fib21", "fib34")),
    *((name, "ab3d-labframe") for name in ("1edn", "2h3s", "1are", "2kgu", "1tz4")),
    *((f"harvard-{number}", "hp3d") for number in range(2, 11)),
    ("long-46", "hp3d"),
    *((f"s1-{number}", "hp2d") for number in range(7, 12)),
]


def ours(record, seed, limit):
    with tempfile.TemporaryDirectory() as store:
        options = {"target": "best", "time": limit, "seed": seed, "workers": 1, "store": store, "progress": False}
        result = ray_fold.fold(record.name, model=record.model, **options)
    # Wall time on one core takes in the loop between the islands, which their own CPU time leaves out.
    return result.energy, result.wall_seconds


def expected_seconds(solver, record, seeds, limit):
    runs = [solver(record, seed, limit) for seed in range(1, seeds + 1)]
    hits = sum(energy <= record.best_known + 1e-4 for energy, _ in runs)
    seconds = sum(seconds for _, seconds in runs) / max(hits, 1)
    return {"seconds": float(f"{seconds:.3g}"), "hits": f"{hits}/{seeds}", "lowest": round(min(runs)[0], 4)}


def measure(quick: bool) -> Iterator[dict]:
    for name, model in BESIDE_PEERS + ([] if quick else ALONE):
        record = catalogue.record_for(model, read_chains(name)[0].sequence)
        solvers = {"ray-fold": functools.partial(expected_seconds, ours, seeds=10, limit=60)}
        for label, peer in peers.PEERS[model[:2]].items() if (name, model) in BESIDE_PEERS else ():
            solvers[label] = functools.partial(expected_seconds, peer, seeds=2 if quick else 3, limit=1 if quick else 5)
        for label, solver in solvers.items():
            yield {"name": f"{name} {model}", "solver": label, **solver(record)}
