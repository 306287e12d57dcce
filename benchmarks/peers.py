"""The solvers that one would otherwise pick from PyPI, each set up as well as we know how.

The general optimisers get a compiled `ab2d` energy with its exact gradient, over the bonds' headings. Each peer
returns the lowest energy that it found and its seconds, stopping at the record or at the time limit.
"""

import contextlib
import math
import multiprocessing
import queue
import time

import numba
import numpy as np
import prospr
import pygmo
import scipy.optimize
from sko.AFSA import AFSA


@numba.njit(fastmath=True, cache=True)
def energy_and_gradient(headings, hydrophobic):
    """The core is softened below a distance of 0.8, which no minimum reaches and which helps line searches."""
    length, cosines, sines = len(hydrophobic), np.cos(headings), np.sin(headings)
    x, y, pull_x, pull_y = np.zeros((4, length))
    x[1:], y[1:] = np.cumsum(cosines), np.cumsum(sines)
    energy, gradient = 0.0, np.zeros(length - 1)
    for one in range(length):
        for other in range(one + 2, length):
            both, across, up = hydrophobic[one] + hydrophobic[other], x[other] - x[one], y[other] - y[one]
            attraction, squared = 1.0 if both == 2 else 0.5 if both == 0 else -0.5, across * across + up * up
            clamped = max(squared, 0.64)
            sixth = 1 / clamped**3
            slope = 12 * sixth * (attraction - 2 * sixth) / clamped
            energy += 4 * sixth * (sixth - attraction) + slope * (squared - clamped)
            pull_x[other], pull_x[one] = pull_x[other] + 2 * slope * across, pull_x[one] - 2 * slope * across
            pull_y[other], pull_y[one] = pull_y[other] + 2 * slope * up, pull_y[one] - 2 * slope * up
    for bond in range(length - 2, -1, -1):
        gradient[bond] += pull_y[bond + 1] * cosines[bond] - pull_x[bond + 1] * sines[bond]
        pull_x[bond], pull_y[bond] = pull_x[bond] + pull_x[bond + 1], pull_y[bond] + pull_y[bond + 1]
        if bond:
            turn = headings[bond] - headings[bond - 1]
            energy += (1 - math.cos(turn)) / 4
            gradient[bond] += math.sin(turn) / 4
            gradient[bond - 1] -= math.sin(turn) / 4
    return energy, gradient


class OverError(Exception):
    pass


class Race:
    """The energy of one run, which ends the run at the record or at the time limit. It is also a pygmo problem."""

    def __init__(self, record, limit):
        self.hydrophobic = np.array([letter == "A" for letter in record.sequence], np.int64)
        self.size, self.target, self.lowest = len(record.sequence) - 1, record.best_known + 1e-4, math.inf
        energy_and_gradient(np.zeros(self.size), self.hydrophobic)
        self.began, self.limit = time.perf_counter(), limit

    def __deepcopy__(self, memo):
        return self

    def __call__(self, headings):
        energy, self.slope = energy_and_gradient(headings, self.hydrophobic)
        self.lowest = min(self.lowest, energy)
        if self.lowest <= self.target or time.perf_counter() - self.began > self.limit:
            raise OverError
        return energy, self.slope

    def fitness(self, headings):
        return self(headings)[:1]

    def gradient(self, headings):
        return energy_and_gradient(headings, self.hydrophobic)[1]

    def get_bounds(self):
        return [-3 * np.pi] * self.size, [3 * np.pi] * self.size


def racing(search):
    def run(record, seed, limit):
        race, random = Race(record, limit), np.random.default_rng(seed)
        try:
            while True:
                search(race, random)
        except OverError:
            return race.lowest, time.perf_counter() - race.began

    return run


@racing
def scipy_basinhopping(race, random):
    def step(headings):
        """Reverse, swing or redraw a stretch of bonds: far better here than SciPy's own uniform step."""
        first, headings, kind = random.integers(race.size - 1), headings.copy(), random.random()
        stretch = slice(first, first + random.integers(2, 7))
        if kind < 0.35:
            headings[stretch] = headings[stretch][::-1]
        elif kind < 0.7:
            headings[first:] += random.uniform(-np.pi, np.pi)
        else:
            headings[first : first + 3] += random.uniform(-2, 2, len(headings[first : first + 3]))
        return headings

    start, local = np.cumsum(random.uniform(-1.5, 1.5, race.size)), {"method": "L-BFGS-B", "jac": True}
    scipy.optimize.basinhopping(
        race, start, 10**9, 0.2, minimizer_kwargs=local, take_step=step, niter_success=1000, rng=random
    )


@racing
def pygmo_basin_hopping(race, random):
    local, seed = pygmo.nlopt("lbfgs"), int(random.integers(2**31))
    local.ftol_abs = 1e-6
    pygmo.algorithm(pygmo.mbh(local, stop=300, perturb=0.05, seed=seed)).evolve(pygmo.population(race, 1, seed=seed))


@racing
def scikit_opt_afsa(race, random):
    """Its fish start in the unit cube, which is scaled to a turn a joint. Its crowding needs a positive cost."""
    np.random.seed(random.integers(2**31))
    school = AFSA(
        lambda turns: 100 + race(np.cumsum(2 * np.pi * turns - np.pi))[0], race.size, 20, 150, 20, 1.0, 0.3, 0.96
    )
    school.run()


def _prospr_search(record, exact, found):
    width = 50
    while True:
        protein = prospr.Protein(record.sequence, dim=int(record.model[2]))
        prospr.depth_first_bnb(protein, "reach_prune") if exact else prospr.beam_search(protein, width)
        found.put(protein.score)
        width *= 2


def prospr_search(exact):
    """Its searches cannot be interrupted, so each runs in a process that is ended at the limit."""

    def run(record, seed, limit):
        context, lowest = multiprocessing.get_context("fork"), 0
        found = context.Queue()
        process = context.Process(target=_prospr_search, args=(record, exact, found))
        process.start()
        began = time.perf_counter()
        with contextlib.suppress(queue.Empty):
            while lowest > record.best_known:
                lowest = min(lowest, found.get(timeout=max(began + limit - time.perf_counter(), 0)))
        seconds = time.perf_counter() - began
        process.kill()
        return lowest, seconds

    return run


PEERS = {
    "ab": {
        "SciPy basinhopping": scipy_basinhopping,
        "pygmo mbh": pygmo_basin_hopping,
        "scikit-opt AFSA": scikit_opt_afsa,
    },
    "hp": {"prospr beam search": prospr_search(exact=False), "prospr branch and bound": prospr_search(exact=True)},
}
