"""The AB energy and its gradient, for a fold in each lane."""

import numpy as np

from ray_fold.kernels.compiler import inline, kernel, subroutine
from ray_fold.kernels.lanes import (
    WIDTH,
    Axes,
    Lanes,
    at_least,
    at_most,
    component,
    floor,
    gather,
    if_less,
    load,
    load_vector,
    splat,
    sqrt,
    store,
    total,
    vector,
)
from ray_fold.models.ab.curves import KNOT_SPACING, Curves
from ray_fold.models.ab.terms import Terms

HARD_CORE = 1e-3
"""A core so small that the energy is exact for any fold worth keeping, and finite in float32 for the rest."""


@inline
def dot(first: Lanes, second: Lanes) -> Lanes:
    return total(first * second)


@inline
def bond_between(points: np.ndarray, start: int, end: int, axes: Axes) -> Lanes:
    return load_vector(points, end, axes) - load_vector(points, start, axes)


@inline
def add_bond_gradient(gradient: np.ndarray, start: int, end: int, change: Lanes, axes: Axes) -> None:
    store(gradient, start, load_vector(gradient, start, axes) - change)
    store(gradient, end, load_vector(gradient, end, axes) + change)


@inline
def _measure_row(terms: Terms, points: np.ndarray, index: int, core: float) -> None:
    """Note 1 / r², and the depth inside the core, for one bead and those after it.

    As a loop of its own this keeps the slow division off the next loop's critical path, and saves a quarter.
    """
    point = load_vector(points, index, terms.axes)
    for other in range(index + 2, len(points)):
        separation = point - load_vector(points, other, terms.axes)
        squared = dot(separation, separation)
        clamped = at_least(squared, core)
        store(terms.scratch, 2 * other, 1 / clamped)
        store(terms.scratch, 2 * other + 1, clamped - squared)


@inline
def _exact_pair(inverse: Lanes, depth: Lanes, repulsion: float, attraction: float) -> tuple[Lanes, Lanes, Lanes]:
    """Six times a pair's energy; twice what the core adds, as a straight line in r²; and −E′(r) / r."""
    inverse_fourth = inverse * inverse
    inverse_sixth = inverse_fourth * inverse
    balance = repulsion * inverse_sixth - attraction
    slope = inverse_fourth * inverse_fourth * (repulsion * inverse_sixth + balance)
    return inverse_sixth * balance, slope * depth, slope


@inline
def _tabulated_pair(inverse: Lanes, curve: np.ndarray) -> tuple[Lanes, Lanes, Lanes]:
    """The same from a quadratic spline, which is flat beyond its last knot."""
    reciprocal, last = sqrt(inverse), curve.shape[1] - 1
    place = (1 / KNOT_SPACING) / reciprocal
    knot = floor(at_most(place, last))
    offset = (place - knot) * KNOT_SPACING
    slope, half_curvature = gather(curve[1], knot), gather(curve[2], knot)
    energy = gather(curve[0], knot) + offset * (slope + offset * half_curvature)
    return 6 * energy, splat(0), (0 - slope - 2 * offset * half_curvature) * reciprocal


@inline
def _pair_energy(terms: Terms, points: np.ndarray, gradient: np.ndarray | None, core: float, curves: Curves) -> Lanes:
    axes, outside, inside = terms.axes, splat(0), splat(0)
    for index in range(len(points) - 2):
        _measure_row(terms, points, index, core)
        point, coefficients = load_vector(points, index, axes), terms.pairs[terms.kinds[index]]
        push = vector(0, 0, 0, axes)
        # An unsigned index spares numba the test for a negative one.
        for other in range(np.uintp(index + 2), np.uintp(len(points))):
            inverse, depth = load(terms.scratch, 2 * np.intp(other)), load(terms.scratch, 2 * np.intp(other) + 1)
            if curves is None:
                energy, excess, slope = _exact_pair(inverse, depth, coefficients[other, 0], coefficients[other, 1])
            else:
                energy, excess, slope = _tabulated_pair(inverse, curves[terms.kinds[index] + terms.kinds[other]])
            outside += energy
            inside += excess
            if gradient is not None:
                force = slope * (point - load_vector(points, other, axes))
                push += force
                store(gradient, other, load_vector(gradient, other, axes) + force)
        if gradient is not None:
            store(gradient, index, load_vector(gradient, index, axes) - push)
    return outside * (1 / 6) + inside * 0.5


@inline
def _bend_energy(terms: Terms, points: np.ndarray, gradient: np.ndarray | None) -> Lanes:
    axes, beads, energy = terms.axes, terms.bends, splat(0)
    for bend in range(len(beads)):
        start, end, later_start, later_end = beads[bend, 0], beads[bend, 1], beads[bend, 2], beads[bend, 3]
        bond = bond_between(points, start, end, axes)
        weighted = terms.bend_weights[bend] * bond_between(points, later_start, later_end, axes)
        energy += dot(bond, weighted)
        if gradient is not None:
            add_bond_gradient(gradient, start, end, weighted, axes)
            add_bond_gradient(gradient, later_start, later_end, terms.bend_weights[bend] * bond, axes)
    return energy


@inline
def _frame_energy(terms: Terms, points: np.ndarray, gradient: np.ndarray | None) -> Lanes:
    """−Σ cos(azimuth) / 4 from the second bond on, with the cheaper azimuth for every bond after that."""
    axes, energy = terms.axes, splat(0)
    for index in range(1, len(terms.frame_weights)):
        start, end = terms.bonds[index, 0], terms.bonds[index, 1]
        bond = bond_between(points, start, end, axes)
        x, y = component(bond, 0), component(bond, 1)
        # The small term keeps a bond along z, which has no azimuth, from dividing by zero.
        inverse = 1 / (x * x + y * y + 1e-9)
        factor = if_less(x, 0, 1 if index == 1 else -1, 1) * terms.frame_weights[index] * sqrt(inverse)
        energy -= x * factor
        if gradient is not None:
            add_bond_gradient(gradient, start, end, y * inverse * factor * vector(0 - y, x, 0, axes), axes)
    return energy


@subroutine
def chain_energy(terms: Terms, points: np.ndarray, gradient: np.ndarray | None, core: float, curves: Curves) -> Lanes:
    """The energy of chains with unit bonds. `gradient`, if given, is set to its gradient in the points.

    Below a squared distance of `core` a pair's energy goes on as a straight line in r².
    """
    if gradient is not None:
        for index in range(len(points)):
            store(gradient, index, vector(0, 0, 0, terms.axes))
    energy = _pair_energy(terms, points, gradient, core, curves) + _bend_energy(terms, points, gradient)
    return energy + _frame_energy(terms, points, gradient) + terms.constant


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
def fill_lanes(folds: np.ndarray, first: int, points: np.ndarray, axes: Axes) -> None:
    """Fill the lanes from `folds[first:]`, repeating the last fold if they run out."""
    for lane in range(WIDTH):
        copy_in(folds[min(first + lane, len(folds) - 1)], points, lane, axes)


@subroutine
def make_rigid(terms: Terms, points: np.ndarray) -> None:
    """Give every bond unit length, and put the first two in the fixed frame if there is one."""
    axes, framed = terms.axes, len(terms.frame_weights) > 0
    previous, point = load_vector(points, 0, axes), vector(0, 0, 0, axes)
    store(points, 0, point)
    for index in range(1, len(points)):
        current = load_vector(points, index, axes)
        bond, previous = current - previous, current
        if framed and index == 1:
            bond = vector(0, 1, 0, axes)
        if framed and index == 2:
            bond *= vector(1, 1, 0, axes)
        bond += vector(1e-15, 0, 0, axes)
        point += bond * (1 / sqrt(dot(bond, bond)))
        store(points, index, point)


@kernel
def score(terms: Terms, folds: np.ndarray, points: np.ndarray, gradient: np.ndarray | None, out: np.ndarray) -> None:
    """The energies of a batch, into `out`, a float32 array of whole rows of lanes."""
    for first in range(0, len(folds), WIDTH):
        fill_lanes(folds, first, points, terms.axes)
        make_rigid(terms, points)
        store(out, first // WIDTH, chain_energy(terms, points, gradient, HARD_CORE, None))
