"""The AB energy and its gradient, for a fold in each lane."""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, kernel, subroutine
from ray_fold.kernels.lanes import (
    WIDTH,
    Axes,
    Lanes,
    component,
    if_less,
    load_vector,
    splat,
    sqrt,
    store,
    total,
    vector,
)
from ray_fold.models.ab.definition import Variant

HARD_CORE = 1e-3
"""A core so small that the energy is exact for any fold worth keeping, and finite in float32 for the rest."""


class Terms(NamedTuple):
    """A variant and a sequence, as kernels read them."""

    axes: Axes
    hydrophobic: np.ndarray
    pairs: np.ndarray
    """[kind of one residue, other residue] → 24 × (repulsion, attraction): the gradient's own factor."""
    constant: float
    neighbours: float
    second_neighbours: float
    framed: bool


def tabulate(variant: Variant, hydrophobic: np.ndarray) -> Terms:
    coefficients = 24 * np.array([variant.repulsion, variant.attraction], np.float32).T
    return Terms(
        tuple(range(variant.dimensions)),
        hydrophobic,
        np.ascontiguousarray(coefficients[hydrophobic + np.arange(2)[:, None]]),
        variant.joint * (len(hydrophobic) - 2),
        variant.neighbours,
        variant.second_neighbours,
        variant.framed,
    )


@inline
def dot(first: Lanes, second: Lanes) -> Lanes:
    return total(first * second)


@inline
def bond_at(points: np.ndarray, index: int, axes: Axes) -> Lanes:
    return load_vector(points, index + 1, axes) - load_vector(points, index, axes)


@inline
def add_bond_gradient(gradient: np.ndarray, index: int, change: Lanes, axes: Axes) -> None:
    store(gradient, index, load_vector(gradient, index, axes) - change)
    store(gradient, index + 1, load_vector(gradient, index + 1, axes) + change)


@inline
def pair_energy(terms: Terms, points: np.ndarray, gradient: np.ndarray | None, core: float) -> Lanes:
    """Below a squared distance of `core` a pair's energy goes on as a straight line in r²."""
    axes, count = terms.axes, np.uintp(len(points))
    outside, inside = splat(0), splat(0)
    for index in range(len(points) - 2):
        point, coefficients = load_vector(points, index, axes), terms.pairs[terms.hydrophobic[index]]
        push = vector(0, 0, 0, axes)
        for other in range(np.uintp(index + 2), count):
            separation = point - load_vector(points, other, axes)
            squared = dot(separation, separation)
            clamped = if_less(core, squared, squared, core)
            inverse = 1 / clamped
            inverse_fourth = inverse * inverse
            inverse_sixth = inverse_fourth * inverse
            balance = coefficients[other, 0] * inverse_sixth - coefficients[other, 1]
            outside += inverse_sixth * balance
            slope = inverse_fourth * inverse_fourth * (coefficients[other, 0] * inverse_sixth + balance)
            inside += slope * (clamped - squared)
            if gradient is not None:
                force = slope * separation
                push += force
                store(gradient, other, load_vector(gradient, other, axes) + force)
        if gradient is not None:
            store(gradient, index, load_vector(gradient, index, axes) - push)
    return outside * (1 / 6) + inside * 0.5


@inline
def bend_energy(points: np.ndarray, gradient: np.ndarray | None, gap: int, weight: float, axes: Axes) -> Lanes:
    """weight × Σ bond[i] · bond[i + gap]"""
    energy = splat(0)
    for index in range(len(points) - 1 - gap if weight else 0):
        bond, later = bond_at(points, index, axes), bond_at(points, index + gap, axes)
        energy += dot(bond, later)
        if gradient is not None:
            add_bond_gradient(gradient, index, weight * later, axes)
            add_bond_gradient(gradient, index + gap, weight * bond, axes)
    return weight * energy


@inline
def frame_energy(points: np.ndarray, gradient: np.ndarray | None, axes: Axes) -> Lanes:
    """Σ (1 − cos azimuth) / 4, with the cheaper azimuth for every bond after the second."""
    cosines = component(bond_at(points, 1, axes), 0)
    if gradient is not None:
        add_bond_gradient(gradient, 1, vector(-0.25, 0, 0, axes), axes)
    for index in range(2, len(points) - 1):
        bond = bond_at(points, index, axes)
        x, y = component(bond, 0), component(bond, 1)
        # The small term keeps a bond along z, which has no azimuth, from dividing by zero.
        inverse = 1 / (x * x + y * y + 1e-9)
        signed = if_less(x, 0, -1, 1) * sqrt(inverse)
        cosines += x * signed
        if gradient is not None:
            add_bond_gradient(gradient, index, 0.25 * y * inverse * signed * vector(0 - y, x, 0, axes), axes)
    return 0.25 * (len(points) - 2 - cosines)


@subroutine
def chain_energy(terms: Terms, points: np.ndarray, gradient: np.ndarray | None, core: float) -> Lanes:
    """The energy of chains with unit bonds. `gradient`, if given, is set to its gradient in the points."""
    axes = terms.axes
    if gradient is not None:
        for index in range(len(points)):
            store(gradient, index, vector(0, 0, 0, axes))
    energy = pair_energy(terms, points, gradient, core) + terms.constant
    energy += bend_energy(points, gradient, 1, terms.neighbours, axes)
    energy += bend_energy(points, gradient, 2, terms.second_neighbours, axes)
    if len(axes) == 3 and terms.framed and len(points) > 2:
        energy += frame_energy(points, gradient, axes)
    return energy


@inline
def copy_in(fold: np.ndarray, points: np.ndarray, lane: int, axes: Axes) -> None:
    for index in range(len(fold)):
        for axis in range(len(axes)):
            points[index, axis, lane] = fold[index, axis]


@inline
def copy_out(points: np.ndarray, lane: int, fold: np.ndarray, axes: Axes) -> None:
    for index in range(len(fold)):
        for axis in range(len(axes)):
            fold[index, axis] = points[index, axis, lane]


@subroutine
def load_rigid(terms: Terms, folds: np.ndarray, first: int, points: np.ndarray) -> None:
    """Fill the lanes from `folds[first:]`, repeating the last, with every bond set to unit length."""
    axes = terms.axes
    for lane in range(WIDTH):
        copy_in(folds[min(first + lane, len(folds) - 1)], points, lane, axes)
    previous, point = load_vector(points, 0, axes), vector(0, 0, 0, axes)
    store(points, 0, point)
    for index in range(1, len(points)):
        current = load_vector(points, index, axes)
        bond, previous = current - previous, current
        if terms.framed and index == 1:
            bond = vector(0, 1, 0, axes)
        if terms.framed and index == 2:
            bond *= vector(1, 1, 0, axes)
        bond += vector(1e-15, 0, 0, axes)
        point += bond / sqrt(dot(bond, bond))
        store(points, index, point)


@kernel
def score(terms: Terms, folds: np.ndarray, points: np.ndarray, gradient: np.ndarray | None, out: np.ndarray) -> None:
    """The energies of a batch, into `out`, a float32 array of whole rows of lanes."""
    for first in range(0, len(folds), WIDTH):
        load_rigid(terms, folds, first, points)
        store(out, first // WIDTH, chain_energy(terms, points, gradient, HARD_CORE))
