"""Rigid bonds, and the fixed frame, as springs under tension: an augmented Lagrangian."""

import math
from typing import NamedTuple

import numpy as np

from ray_fold.kernels import lanes
from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.kernels.lanes import Lanes, if_less, load, load_vector, splat, sqrt, store, vector
from ray_fold.models.ab.energy import add_bond_gradient, bond_between, dot
from ray_fold.models.ab.geometry import along, between, get, inner, put
from ray_fold.models.ab.terms import Terms

TIGHTENING_SWEEPS = 12
MOST_TENSION = 25.0
"""Well above any in a real minimum. In a knot tensions would grow without end, and the energy with them."""


class Tensions(NamedTuple):
    """The Lagrange multipliers: one a bond, and a vector for each of the two bonds that the frame holds."""

    bonds: np.ndarray
    frame: np.ndarray


def slack(terms: Terms) -> Tensions:
    return Tensions(lanes.empty(len(terms.bonds)), lanes.empty(2, len(terms.axes)))


@inline
def release(tensions: Tensions, lane: int) -> None:
    for index in range(len(tensions.bonds)):
        tensions.bonds[index, lane] = 0
    for axis in range(tensions.frame.shape[1]):
        tensions.frame[0, axis, lane] = tensions.frame[1, axis, lane] = 0


@subroutine
def tighten(terms: Terms, fold: np.ndarray) -> None:
    """Bring the bonds near unit length by moving each one's own ends (SHAKE), so that no whole tail shifts."""
    for _ in range(TIGHTENING_SWEEPS):
        for index in range(len(terms.bonds)):
            start, end = terms.bonds[index, 0], terms.bonds[index, 1]
            bond = between(fold, start, end)
            share = 0.7 * (1 - 1 / math.sqrt(inner(bond, bond) + 1e-12))
            put(fold, start, along(get(fold, start), bond, share))
            put(fold, end, along(get(fold, end), bond, -share))


@subroutine
def add_springs(
    terms: Terms, points: np.ndarray, gradient: np.ndarray, tensions: Tensions, stiffness: float, uptake: Lanes
) -> tuple[Lanes, Lanes]:
    """Add the constraints to the gradient. Return their energy, and the part of it that is strain in the springs.

    First a share `uptake` of each spring's load passes into its tension, which lets the spring return to rest.
    """
    axes, energy, strain, shift = terms.axes, splat(0), splat(0), uptake * stiffness
    for index in range(len(terms.bonds)):
        start, end = terms.bonds[index, 0], terms.bonds[index, 1]
        bond = bond_between(points, start, end, axes)
        length = sqrt(dot(bond, bond) + 1e-12)
        stretch = length - 1
        tension = load(tensions.bonds, index) + shift * stretch
        tension = if_less(tension * tension, MOST_TENSION**2, tension, 0.5 * tension)
        store(tensions.bonds, index, tension)
        energy += tension * stretch
        strain += stretch * stretch
        add_bond_gradient(gradient, start, end, (tension + stiffness * stretch) / length * bond, axes)
    for index in range(min(2, len(terms.frame_weights))):
        astray = bond_between(points, index, index + 1, axes) * vector(1 - index, 0, 1, axes)
        pull = load_vector(tensions.frame, index, axes) + shift * astray
        store(tensions.frame, index, pull)
        energy += dot(pull, astray)
        strain += dot(astray, astray)
        add_bond_gradient(gradient, index, index + 1, pull + stiffness * astray, axes)
    strain *= 0.5 * stiffness
    return energy + strain, strain
