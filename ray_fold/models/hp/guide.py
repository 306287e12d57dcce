"""How a partial fold is judged: by its contacts, less a charge for those that it is likely to miss later.

The charge stands on a guess at the finished core, a ball of about the right volume. Each search draws another.
"""

import math
from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.kernels.random import Stream, uniform
from ray_fold.models.hp.grid import HYDROPHOBIC
from ray_fold.models.hp.lattices import Lattice

SQUASH = 0.5
"""The most, as a log, by which the ball's squared length along an axis is scaled."""
BOX_SCALE = 1.35
"""This gives a box about the volume of the ball."""


class Guide(NamedTuple):
    """Charges are in contacts."""

    dimensions: int
    radius: float
    stray: float
    """How far, along each axis, the ball's centre may lie from that of the old fold's H."""
    boxiness: float
    """0 for a round ball and 1 for a box."""
    pull: float
    """The charge for each unit by which an H lies outside the ball."""
    push: float
    """That for a P inside it."""
    cover: float
    """That for a P beside an H."""
    habit: float
    """That for an H on its old site, without which the search often grows the old fold again."""
    merges: bool
    """Whether partial folds that differ only in where their P lie count as one."""
    skew: float
    """The share by which covering an even H costs more, and an odd H less. The scarcer kind limits the contacts."""


def core_radius(lattice: Lattice, hydrophobic: int) -> float:
    volume = hydrophobic * abs(np.linalg.det(lattice.basis))
    return float((volume / np.pi * (0.75 if lattice.dimensions == 3 else 1)) ** (1 / lattice.dimensions))


@subroutine
def place_ball(guide: Guide, points: np.ndarray, weights: np.ndarray, scales: np.ndarray, stream: Stream) -> None:
    """Draw the ball near the points' weighted centre: make its own centre their origin, and set its scales."""
    product = 1.0
    for axis in range(guide.dimensions):
        total = weight = 0.0
        for residue in range(len(points)):
            total, weight = total + weights[residue] * points[residue, axis], weight + weights[residue]
        centre = total / max(weight, 1) + guide.stray * (2 * uniform(stream) - 1)
        for residue in range(len(points)):
            points[residue, axis] -= centre
        scales[axis] = math.exp(SQUASH * (2 * uniform(stream) - 1))
        product *= scales[axis]
    for axis in range(guide.dimensions):
        scales[axis] /= product ** (1 / guide.dimensions)


@inline
def height(guide: Guide, points: np.ndarray, residue: int, scales: np.ndarray) -> float:
    """How far a residue lies outside the ball; negative inside."""
    squared = largest = 0.0
    for axis in range(3):
        term = points[np.uint64(residue), axis] ** 2 * scales[axis]
        squared, largest = squared + term, max(largest, term)
    return math.sqrt(squared + guide.boxiness * (BOX_SCALE * largest - squared)) - guide.radius


@inline
def charges(
    guide: Guide, residue: int, kind: int, neighbours: int, above: float, leeway: float, stayed: bool
) -> tuple[float, float]:
    """A residue's lasting charge, and for a P one that holds for this step only: for leading the next H astray."""
    astray = guide.pull * max(above - leeway, 0.0)
    skew = guide.skew * (1 - 2 * (residue & 1))
    if kind == HYDROPHOBIC:
        return astray + (1 + skew) * guide.cover * (neighbours & 15) + guide.habit * stayed, 0.0
    return guide.push * min(max(-above, 0.0), 1.0) + (1 - skew) * guide.cover * (neighbours >> 4), astray
