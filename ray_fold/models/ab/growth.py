"""Between folds and their angles: a turn a joint in the plane, a torsion and a bend a joint in space."""

import math

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.random import Stream, uniform, weighted
from ray_fold.models.ab.geometry import UP, Vector, along, between, cross, get, inner, put, turned, unit
from ray_fold.models.ab.terms import Terms

SIGHT = 100
"""An ant weighs the energy with this many residues behind it, so that building a chain takes linear time."""


@kernel
def to_angles(folds: np.ndarray, planar: bool, genes: np.ndarray) -> None:
    for row, fold in enumerate(folds):
        direction, normal = unit(between(fold, 0, 1)), UP
        for joint in range(len(fold) - 2):
            following = unit(between(fold, joint + 1, joint + 2))
            axis = cross(direction, following)
            if planar:
                genes[row, joint] = math.atan2(axis[2], inner(direction, following))
            else:
                previous, normal = normal, unit(axis) if inner(axis, axis) > 1e-12 else normal
                # A turn to the right about the previous normal is a torsion of π, which is all the first joint has.
                genes[row, 2 * joint] = math.atan2(inner(cross(previous, normal), direction), inner(previous, normal))
                genes[row, 2 * joint + 1] = math.acos(min(max(inner(direction, following), -1.0), 1.0))
            direction = following


@subroutine
def _added_energy(terms: Terms, fold: np.ndarray, index: int, direction: Vector) -> float:
    """The pair energy that residue `index` adds if it follows the one before in `direction`."""
    x, y, z = along(get(fold, index - 1), direction, 1.0)
    coefficients, energy = terms.pairs[terms.kinds[index]], 0.0
    for other in range(np.uintp(max(index - SIGHT, 0)), np.uintp(index - 1)):
        squared = (x - fold[other, 0]) ** 2 + (y - fold[other, 1]) ** 2 + (z - fold[other, 2]) ** 2 + 1e-3
        inverse_sixth = 1 / (squared * squared * squared)
        energy += inverse_sixth * (coefficients[other, 0] * inverse_sixth - coefficients[other, 1])
    return energy / 6


@subroutine
def _choose(
    terms: Terms,
    fold: np.ndarray,
    index: int,
    direction: Vector,
    axis: Vector,
    weights: np.ndarray,
    greed: float,
    odds: np.ndarray,
    stream: Stream,
) -> float:
    """Choose the angle by which to turn the next bond about `axis`, among one in each bin."""
    width = 2 * math.pi / len(weights)
    first = -math.pi + uniform(stream) * width
    if greed == 0:
        return first + width * weighted(stream, weights)
    candidate, cosine, sine = (
        turned(direction, axis, math.cos(first), math.sin(first)),
        math.cos(width),
        math.sin(width),
    )
    stiffness = terms.bend_weights[0] if len(terms.bend_weights) else 0.0
    previous, lowest = between(fold, index - 2, index - 1), np.inf
    for choice in range(len(weights)):
        odds[choice] = _added_energy(terms, fold, index, candidate) + stiffness * inner(previous, candidate)
        lowest = min(lowest, odds[choice])
        candidate = turned(candidate, axis, cosine, sine)
    for choice in range(len(weights)):
        odds[choice] = weights[choice] * math.exp(greed * max(lowest - odds[choice], -60 / greed))
    return first + width * weighted(stream, odds)


@kernel
def grow(
    terms: Terms, genes: np.ndarray, planar: bool, weights: np.ndarray, greed: float, stream: Stream, folds: np.ndarray
) -> None:
    """Build folds from their angles, with the first bond along +y and the second in the xy plane."""
    odds = np.empty(weights.shape[1])
    for row, fold in enumerate(folds):
        direction, normal = (0.0, 1.0, 0.0), UP
        put(fold, 1, direction)
        for index in range(2, len(fold)):
            gene = index - 2 if planar else 2 * index - 3
            bend = genes[row, gene]
            if not planar:
                torsion = genes[row, gene - 1]
                if index == 2:
                    torsion = 0.0 if abs(torsion) < math.pi / 2 else math.pi
                elif math.isnan(torsion):
                    # A torsion moves nothing until the bond is bent, so judge it at a bend from the trail.
                    tentative = _choose(terms, fold, index, direction, normal, weights[gene], 0.0, odds, stream)
                    bent = turned(direction, normal, math.cos(tentative), math.sin(tentative))
                    torsion = _choose(terms, fold, index, bent, direction, weights[gene - 1], greed, odds, stream)
                normal = unit(turned(normal, direction, math.cos(torsion), math.sin(torsion)))
            if math.isnan(bend):
                bend = _choose(terms, fold, index, direction, normal, weights[gene], greed, odds, stream)
            direction = unit(turned(direction, normal, math.cos(bend), math.sin(bend)))
            put(fold, index, along(get(fold, index - 1), direction, 1.0))
