"""Short runs of molecular dynamics, a replica in each lane. Bonds are springs, so this searches but does not sample."""

import numpy as np

from ray_fold.kernels.compiler import inline, kernel
from ray_fold.kernels.lanes import WIDTH, Axes, if_less, load, load_vector, splat, sqrt, store
from ray_fold.kernels.random import Stream, bits
from ray_fold.models.ab.energy import chain_energy, copy_out, dot, fill_lanes
from ray_fold.models.ab.relaxation import ENERGY, SCALE, Workspace
from ray_fold.models.ab.springs import add_springs, release
from ray_fold.models.ab.terms import Terms

SOFT_CORE = 0.8
FASTEST = 4.0
"""A speed limit, far above thermal speeds, that keeps a fold with overlaps from exploding."""


@inline
def _draw_velocities(velocities: np.ndarray, stream: Stream, axes: Axes) -> None:
    """Uniform, with variance 1. The first collisions make them Maxwell's."""
    for index in range(len(velocities)):
        for lane in range(WIDTH):
            word = bits(stream)
            for axis in range(len(axes)):
                velocities[index, axis, lane] = (np.int64(word & np.uint64(0xFFFF)) - 32767.5) * (12**0.5 / 65536)
                word >>= np.uint64(16)


@kernel
def run(
    terms: Terms,
    work: Workspace,
    folds: np.ndarray,
    energies: np.ndarray,
    temperatures: np.ndarray,
    steps: int,
    stream: Stream,
    stiffness: float,
    tick: float,
) -> None:
    """Draw fresh velocities, and take leapfrog steps. `energies` are set to the potential at the end."""
    axes, points, gradient, velocities = terms.axes, work.points, work.gradient, work.trial
    for first in range(0, len(folds), WIDTH):
        fill_lanes(folds, first, points, axes)
        _draw_velocities(velocities, stream, axes)
        for lane in range(WIDTH):
            release(work.tensions, lane)
            work.status[SCALE, lane] = temperatures[min(first + lane, len(folds) - 1)]
        scale = sqrt(load(work.status, SCALE))
        for step in range(steps + 1):
            energy = chain_energy(terms, points, gradient, SOFT_CORE, None)
            store(
                work.status,
                ENERGY,
                energy + add_springs(terms, points, gradient, work.tensions, stiffness, splat(0))[0],
            )
            kick = tick if step else tick / 2
            for index in range(len(points) if step < steps else 0):
                velocity = scale * load_vector(velocities, index, axes) - kick * load_vector(gradient, index, axes)
                velocity *= if_less(dot(velocity, velocity), FASTEST**2, 1, 0.1)
                store(velocities, index, velocity)
                store(points, index, load_vector(points, index, axes) + tick * velocity)
            scale = splat(1)
        for lane in range(min(WIDTH, len(folds) - first)):
            energies[first + lane] = work.status[ENERGY, lane]
            copy_out(points, lane, folds[first + lane], axes)
