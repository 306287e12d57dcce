"""Bursts of molecular dynamics, a fold in each lane. They cross low barriers, and so reach low minima."""

import math

import numpy as np

from ray_fold.kernels.compiler import inline, kernel
from ray_fold.kernels.lanes import WIDTH, Axes, if_less, load_vector, splat, store
from ray_fold.kernels.random import Stream, uniform
from ray_fold.models.ab.energy import chain_energy, copy_out, dot, fill_lanes
from ray_fold.models.ab.relaxation import SOFT_CORE, Workspace
from ray_fold.models.ab.springs import add_springs, release
from ray_fold.models.ab.terms import Terms

STIFFNESS = 80.0
TICK = 0.05
FASTEST = 4.0
"""A speed limit, far above thermal speeds, that keeps a fold with overlaps from exploding."""


@inline
def _draw_velocities(velocities: np.ndarray, lane: int, temperature: float, stream: Stream, axes: Axes) -> None:
    """Uniform, with the temperature as their variance. The first collisions make them Maxwell's."""
    width = math.sqrt(12 * temperature)
    for index in range(len(velocities)):
        for axis in range(len(axes)):
            velocities[index, axis, lane] = width * (uniform(stream) - 0.5)


@kernel
def run(terms: Terms, work: Workspace, folds: np.ndarray, temperatures: np.ndarray, steps: int, stream: Stream) -> None:
    """Give each fold velocities for its temperature, and take leapfrog steps."""
    axes, points, gradient, velocities = terms.axes, work.points, work.gradient, work.trial
    for first in range(0, len(folds), WIDTH):
        fill_lanes(folds, first, points, axes)
        for lane in range(WIDTH):
            release(work.tensions, lane)
            _draw_velocities(velocities, lane, temperatures[min(first + lane, len(folds) - 1)], stream, axes)
        for step in range(steps):
            chain_energy(terms, points, gradient, SOFT_CORE, None)
            add_springs(terms, points, gradient, work.tensions, STIFFNESS, splat(0))
            kick = TICK if step else TICK / 2
            for index in range(len(points)):
                velocity = load_vector(velocities, index, axes) - kick * load_vector(gradient, index, axes)
                velocity *= if_less(dot(velocity, velocity), FASTEST**2, 1, 0.1)
                store(velocities, index, velocity)
                store(points, index, load_vector(points, index, axes) + TICK * velocity)
        for lane in range(min(WIDTH, len(folds) - first)):
            copy_out(points, lane, folds[first + lane], axes)
