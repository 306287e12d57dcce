"""Evaluations a second of the innermost kernels, on one core."""

import math
import timeit
from collections.abc import Iterator

import numba
import numpy as np

from ray_fold.kernels import lanes
from ray_fold.kernels.acceptance import canonical
from ray_fold.kernels.lanes import store
from ray_fold.models.ab.energy import HARD_CORE, chain_energy, fill_lanes
from ray_fold.models.chains import read_chains

BATCH = 1024


@numba.njit
def scalar_energies(angles, hydrophobic, out):
    """The `ab2d` energy as one would first write it: a float64 loop over folds, from their angles."""
    length = len(hydrophobic)
    x, y = np.zeros(length), np.zeros(length)
    for fold in range(len(angles)):
        x[1], heading, energy = 1.0, 0.0, 0.0
        for index in range(2, length):
            heading += angles[fold, index - 2]
            x[index], y[index] = x[index - 1] + math.cos(heading), y[index - 1] + math.sin(heading)
            energy += (1 - math.cos(angles[fold, index - 2])) / 4
        for one in range(length):
            for other in range(one + 2, length):
                both = hydrophobic[one] + hydrophobic[other]
                inverse_sixth = 1 / ((x[one] - x[other]) ** 2 + (y[one] - y[other]) ** 2) ** 3
                energy += 4 * inverse_sixth * (inverse_sixth - (1.0 if both == 2 else 0.5 if both == 0 else -0.5))
        out[fold] = energy


@numba.njit
def lane_energies(terms, rows, gradient, out):
    """The kernel as searches run it, on folds that are already in lanes."""
    for row in range(len(rows)):
        store(out, row, chain_energy(terms, rows[row], gradient, HARD_CORE, None))


@numba.njit
def into_lanes(folds, rows, axes):
    for row in range(len(rows)):
        fill_lanes(folds, row * lanes.WIDTH, rows[row], axes)


def millions_a_second(call, count):
    call()
    return round(count / min(timeit.repeat(call, number=5, repeat=15)) * 5 / 1e6, 2)


def ab_figures(name, model_name):
    model, random = read_chains(name, model_name)[0].build(), np.random.default_rng(0)
    folds, shape = model.relax(model.random(BATCH, random), random).folds, (model.length, model.variant.dimensions)
    rows, gradient, out = (
        lanes.empty(BATCH // lanes.WIDTH, *shape),
        lanes.empty(*shape),
        lanes.empty(BATCH // lanes.WIDTH),
    )
    into_lanes(folds, rows, model.terms.axes)
    calls = {
        "energy": lambda: lane_energies(model.terms, rows, None, out),
        "energy_from_python": lambda: model.score(folds),
        "energy_and_gradient": lambda: lane_energies(model.terms, rows, gradient, out),
    }
    if model.planar:
        angles, energies = model.genes(folds), np.empty(BATCH)
        calls["scalar_energy"] = lambda: scalar_energies(angles, model.hydrophobic, energies)
    rates = {label: millions_a_second(call, BATCH) for label, call in calls.items()}
    return {"name": f"{name} {model_name}, millions a second", "lanes": lanes.WIDTH, **rates}


def hp_figures(name):
    model, random = read_chains(name)[0].build(), np.random.default_rng(0)
    replicas, ensemble = model.relax(model.random(5, random), random), canonical(np.linspace(*model.temperatures, 5))
    rate = millions_a_second(lambda: model.sweep(replicas, ensemble, 1, 50_000, random), 5 * 50_000)
    return {"name": f"{name} {model.name}, millions a second", "pull_attempts": rate}


def measure(quick: bool) -> Iterator[dict]:
    yield ab_figures("fib21", "ab2d")
    yield hp_figures("harvard-1")
    if not quick:
        yield from (
            ab_figures(*each) for each in (("fib13", "ab2d"), ("fib55", "ab2d"), ("fib21", "ab3d"), ("fib55", "ab3d"))
        )
        yield hp_figures("s1-10")
