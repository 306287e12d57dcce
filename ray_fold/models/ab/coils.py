"""Random folds to start from: grown residue by residue, so that they avoid themselves and pack around a core."""

import functools

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.random import Stream, below, uniform
from ray_fold.models.ab.geometry import ORIGIN, Vector, along, between, get, put, unit
from ray_fold.models.ab.sight import add_pair_energies, bend_cost, look_around
from ray_fold.models.ab.terms import Terms

CHOICES = 16
"""The directions that each residue chooses among. In space there are twice as many, and the pulls are doubled."""
PULLS = (0.5, 1.0)
"""The most that a B and an A pay for a step away from the core. Each fold draws its share of that."""
TEMPERATURE = 0.4
CLASH = 4.0
"""A residue that adds more energy than this has run into the chain."""


@functools.cache
def direction_table(dimensions: int) -> np.ndarray:
    """Rows of x, y and z of random directions, and one of Gumbel noise. A residue chooses among a window of them."""
    random, table = np.random.default_rng(0), np.zeros((4, 4096), np.float32)
    directions = random.standard_normal((dimensions, table.shape[1]))
    table[:dimensions], table[3] = directions / np.linalg.norm(directions, axis=0), random.gumbel(size=table.shape[1])
    return table


@subroutine
def _choose(
    sight: np.ndarray, table: np.ndarray, lean: Vector, energies: np.ndarray, stream: Stream
) -> tuple[Vector, float]:
    """A direction, by the Boltzmann weight of its pair energy plus direction · lean; and that pair energy."""
    first = below(stream, table.shape[1] - len(energies))
    x, y, z, noise = table[0, first:], table[1, first:], table[2, first:], table[3, first:]
    for choice in range(len(energies)):
        energies[choice] = 0
    add_pair_energies(sight, x, y, z, energies)
    best, lowest = np.intp(0), np.inf
    for choice in range(np.uintp(len(energies))):
        leaning = lean[0] * x[choice] + lean[1] * y[choice] + lean[2] * z[choice]
        cost = energies[choice] + leaning - TEMPERATURE * noise[choice]
        best, lowest = (np.intp(choice), cost) if cost < lowest else (best, lowest)
    return (np.float64(x[best]), np.float64(y[best]), np.float64(z[best])), energies[best]


@subroutine
def _core_centre(fold: np.ndarray, hydrophobic: np.ndarray, end: int) -> Vector:
    """The centre of the residues before `end`, in which an A counts far more."""
    total, weights = ORIGIN, 0.0
    for index in range(end):
        weight = hydrophobic[index] + 0.05
        total, weights = along(total, get(fold, index), weight), weights + weight
    return along(ORIGIN, total, 1 / weights)


@kernel
def grow(terms: Terms, table: np.ndarray, sight: np.ndarray, folds: np.ndarray, stream: Stream) -> tuple[int, int]:
    """Fill the folds, with the first bond along +y. Return the residues tried, and those that they saw."""
    spatial, framed = len(terms.axes) - 1, len(terms.frame_weights) > 0
    energies, looks, sights = np.empty(CHOICES * spatial, np.float32), 0, 0
    for fold in folds:
        put(fold, 1, (0.0, 1.0, 0.0))
        index, tightness, traps, furthest = 2, spatial * uniform(stream), 0, 2
        while index < len(fold):
            tip, seen = get(fold, index - 1), look_around(terms, fold, index, sight)
            outward = unit(along(tip, _core_centre(fold, terms.kinds, index), -1.0))
            lean = along(
                bend_cost(terms, between(fold, index - 2, index - 1)), outward, tightness * PULLS[terms.kinds[index]]
            )
            direction, energy = _choose(sight[:seen], table, lean, energies, stream)
            looks, sights = looks + 1, sights + seen
            if energy > CLASH:
                # Retreats of 0, 1, 0, 3, 0, 1, 0, 7, … are short on average and leave a trap of any depth.
                traps += 1
                index = max(index + 1 - (traps & -traps), 2)
                continue
            if framed and index == 2:
                # Turning the second bond about the first, into the xy plane, changes no distance.
                direction = np.sqrt(max(1 - direction[1] ** 2, 0.0)), direction[1], 0.0
            put(fold, index, along(tip, direction, 1.0))
            index += 1
            if index > furthest:
                furthest, traps = index, 0
    return looks, sights
