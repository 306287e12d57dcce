"""Between folds and their angles: a turn a joint in the plane, a torsion and a bend a joint in space."""

import math
from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.random import Stream, uniform, weighted
from ray_fold.models.ab.geometry import UP, Vector, along, between, cross, get, inner, put, turned, unit
from ray_fold.models.ab.sight import add_pair_energies, bend_cost, look_around
from ray_fold.models.ab.terms import Terms

BLIND = -1
"""In place of a number of residues seen, where the energy has no say."""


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


class Ant(NamedTuple):
    """How the missing angles are chosen: by weight × exp(−greed × added energy). The rest is scratch space."""

    weights: np.ndarray
    greed: float
    sight: np.ndarray
    candidates: np.ndarray
    """[x, y, z or energy; bin]."""
    odds: np.ndarray


def new_ant(weights: np.ndarray, greed: float, sight: np.ndarray) -> Ant:
    weights, bins = np.ascontiguousarray(weights, np.float64), weights.shape[1]
    return Ant(weights, float(greed), sight, np.empty((4, bins), np.float32), np.empty(bins))


@subroutine
def _choose(ant: Ant, gene: int, seen: int, lean: Vector, direction: Vector, axis: Vector, stream: Stream) -> float:
    """Choose the angle by which to turn the next bond about `axis`, among one in each bin."""
    weights, energies = ant.weights[gene], ant.candidates[3]
    width = 2 * math.pi / len(weights)
    first = -math.pi + uniform(stream) * width
    if seen == BLIND:
        return first + width * weighted(stream, weights)
    candidate = turned(direction, axis, math.cos(first), math.sin(first))
    cosine, sine, lowest = math.cos(width), math.sin(width), np.inf
    for choice in range(len(weights)):
        ant.candidates[0, choice], ant.candidates[1, choice], ant.candidates[2, choice] = candidate
        energies[choice], candidate = inner(lean, candidate), turned(candidate, axis, cosine, sine)
    add_pair_energies(ant.sight[:seen], ant.candidates[0], ant.candidates[1], ant.candidates[2], energies)
    for energy in energies:
        lowest = min(lowest, energy)
    for choice in range(len(weights)):
        ant.odds[choice] = weights[choice] * math.exp(max(ant.greed * (lowest - energies[choice]), -60))
    return first + width * weighted(stream, ant.odds)


@kernel
def grow(terms: Terms, ant: Ant, genes: np.ndarray, stream: Stream, folds: np.ndarray) -> tuple[int, int]:
    """Build folds from their angles, with the first bond along +y and the second in the xy plane.

    Return the residues that looked around, and those that they saw.
    """
    planar, looks, sights = len(terms.axes) == 2, 0, 0
    for row, fold in enumerate(folds):
        direction, normal = (0.0, 1.0, 0.0), UP
        put(fold, 1, direction)
        for index in range(2, len(fold)):
            gene, seen = index - 2 if planar else 2 * index - 3, BLIND
            bend, torsion = genes[row, gene], 0.0 if planar else genes[row, gene - 1]
            if ant.greed and math.isnan(bend + torsion):
                seen = look_around(terms, fold, index, ant.sight)
                looks, sights = looks + 1, sights + seen
            lean = bend_cost(terms, direction)
            if not planar:
                if index == 2:
                    torsion = 0.0 if abs(torsion) < math.pi / 2 else math.pi
                elif math.isnan(torsion):
                    # A torsion moves nothing until the bond is bent, so judge it at a bend from the trail.
                    tentative = _choose(ant, gene, BLIND, lean, direction, normal, stream)
                    bent = turned(direction, normal, math.cos(tentative), math.sin(tentative))
                    torsion = _choose(ant, gene - 1, seen, lean, bent, direction, stream)
                normal = unit(turned(normal, direction, math.cos(torsion), math.sin(torsion)))
            if math.isnan(bend):
                bend = _choose(ant, gene, seen, lean, direction, normal, stream)
            direction = unit(turned(direction, normal, math.cos(bend), math.sin(bend)))
            put(fold, index, along(get(fold, index - 1), direction, 1.0))
    return looks, sights
