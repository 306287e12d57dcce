"""Time to 1e-6 on shifted 30-dimensional functions in numba, beside SciPy's differential evolution and pygmo.

Each peer runs in several forms, tuned ones among them, and counts by its fastest. Nobody's compilation is timed, nor
the start of pygmo's processes; `minimize` is timed over the whole call, with its defaults and its store.
"""

import contextlib
import functools
import math
import statistics
import tempfile
import time

import cloudpickle
import numba
import numpy as np
import pygmo
import scipy.optimize

import ray_fold

SIZE, TARGET, CORES = 30, 1e-6, 2
SHIFT = np.random.default_rng(2).uniform(-0.4, 0.4, SIZE)


@numba.njit(cache=True)
def rastrigin(x):
    total = 0.0
    for index in range(SIZE):
        z = x[index] - 5.12 * SHIFT[index]
        total += z * z + 10 - 10 * math.cos(2 * math.pi * z)
    return total


@numba.njit(cache=True)
def rosenbrock(x):
    total = 0.0
    for index in range(SIZE - 1):
        z, following = x[index] - 10 * SHIFT[index] + 1, x[index + 1] - 10 * SHIFT[index + 1] + 1
        total += 100 * (following - z * z) ** 2 + (1 - z) ** 2
    return total


@numba.njit(cache=True)
def ackley(x):
    squares = cosines = 0.0
    for index in range(SIZE):
        z = x[index] - 32.768 * SHIFT[index]
        squares, cosines = squares + z * z, cosines + math.cos(2 * math.pi * z)
    return 20 + math.e - 20 * math.exp(-0.2 * math.sqrt(squares / SIZE)) - math.exp(cosines / SIZE)


FUNCTIONS = {"rastrigin": (rastrigin, 5.12), "rosenbrock": (rosenbrock, 10.0), "ackley": (ackley, 32.768)}


class PygmoProblem:
    def __init__(self, name):
        self.name = name

    def fitness(self, x):
        return (FUNCTIONS[self.name][0](x),)

    def get_bounds(self):
        return [-FUNCTIONS[self.name][1]] * SIZE, [FUNCTIONS[self.name][1]] * SIZE


def ours(name, seed, limit):
    function, reach = FUNCTIONS[name]
    with tempfile.TemporaryDirectory() as store:
        options = {"target": TARGET, "time": limit, "seed": seed, "store": store, "progress": False}
        return ray_fold.minimize(function, [(-reach, reach)] * SIZE, **options).value


@functools.cache
def by_columns(name):
    function = FUNCTIONS[name][0]
    return numba.njit(lambda columns: np.array([function(row) for row in np.ascontiguousarray(columns.T)]))


def scipy_evolution(name, seed, limit, **settings):
    """Vectorised, which for functions this cheap is faster than its pool of workers."""
    reach, end = FUNCTIONS[name][1], time.perf_counter() + limit
    return scipy.optimize.differential_evolution(
        by_columns(name),
        [(-reach, reach)] * SIZE,
        callback=lambda intermediate_result: intermediate_result.fun <= TARGET or time.perf_counter() > end,
        maxiter=10**9,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=seed,
        **settings,
    ).fun


def pygmo_archipelago(name, seed, limit, algorithm, size):
    end, search = time.perf_counter() + limit, algorithm(gen=200, ftol=0, xtol=0, memory=True, seed=seed)
    islands = pygmo.archipelago(CORES, t=pygmo.ring(), algo=search, prob=PygmoProblem(name), pop_size=size, seed=seed)
    while (lowest := np.min(islands.get_champions_f())) > TARGET and time.perf_counter() < end:
        islands.evolve()
        islands.wait_check()
    return lowest


PEERS = {
    "scipy, popsize 2, recombination 0.1": functools.partial(scipy_evolution, popsize=2, recombination=0.1),
    "scipy, popsize 3, recombination 0.9": functools.partial(scipy_evolution, popsize=3, recombination=0.9),
    "scipy, defaults": scipy_evolution,
    "pygmo sade, 20 an island": functools.partial(pygmo_archipelago, algorithm=pygmo.sade, size=20),
    "pygmo de1220, 30 an island": functools.partial(pygmo_archipelago, algorithm=pygmo.de1220, size=30),
}


def seconds_to_target(solver, name, seeds, limit):
    """The median over seeds, which is infinite if half of them miss the target."""
    solver(name, seeds, 0.01)
    times = []
    for seed in range(seeds):
        began = time.perf_counter()
        times.append(time.perf_counter() - began if solver(name, seed, limit) <= TARGET else math.inf)
        if times.count(math.inf) > seeds / 2:
            break
    return statistics.median(times)


def measure(quick: bool) -> list[dict]:
    seeds, limit = (1, 1.5) if quick else (5, 10.0)
    figures = []
    # numba names a function when it is first pickled, and pygmo's threads would race to do that.
    cloudpickle.dumps(FUNCTIONS)
    with contextlib.ExitStack() as stack:
        pygmo.mp_island.init_pool(CORES)
        stack.callback(pygmo.mp_island.shutdown_pool)
        for name in FUNCTIONS:
            seconds = seconds_to_target(ours, name, 5, limit)
            peers = {label: seconds_to_target(peer, name, seeds, limit) for label, peer in PEERS.items()}
            figures.append(
                {
                    "name": f"minimize {name} to {TARGET:g}",
                    "seconds": seconds,
                    "peer_seconds": {label: each if each < math.inf else None for label, each in peers.items()},
                    # A peer that missed the target took at least the limit.
                    "share_of_fastest_peer": seconds / min(*peers.values(), limit),
                }
            )
    return figures
