"""What a growing chain sees from its tip: the few residues near enough to matter to the next one."""

import numpy as np

from ray_fold.kernels.compiler import subroutine
from ray_fold.models.ab.geometry import ORIGIN, Vector, along
from ray_fold.models.ab.terms import Terms

RANGE = 3.2
"""The next residue's energy is weighed against those that lie within this distance of the tip."""


def new_sight(length: int) -> np.ndarray:
    """Room for a row a residue: x, y and z from the tip, then its repulsion and attraction."""
    return np.empty((length, 5), np.float32)


@subroutine
def look_around(terms: Terms, fold: np.ndarray, index: int, sight: np.ndarray) -> int:
    """List the earlier residues that residue `index` might come near, and return their number."""
    x, y, z = fold[index - 1, 0], fold[index - 1, 1], fold[index - 1, 2]
    coefficients, count = terms.pairs[terms.kinds[index]], np.uintp(0)
    for other in range(np.uintp(index - 1)):
        # Every residue is written, and the next overwrites it unless it is near: a branch would be a coin toss.
        row = sight[count]
        row[0], row[1], row[2] = fold[other, 0] - x, fold[other, 1] - y, fold[other, 2] - z
        row[3], row[4] = coefficients[other, 0] / 6, coefficients[other, 1] / 6
        count += np.uintp(row[0] * row[0] + row[1] * row[1] + row[2] * row[2] < RANGE**2)
    return np.intp(count)  # type: ignore[return-value]


@subroutine
def bend_cost(terms: Terms, bond: Vector) -> Vector:
    """The vector whose product with the next bond is the energy of the bend between them."""
    return along(ORIGIN, bond, np.float64(terms.bend_weights[0]) if len(terms.bend_weights) else 0.0)


@subroutine
def add_pair_energies(sight: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray, energies: np.ndarray) -> None:
    """Add what the next residue would cost in each of some directions."""
    for row in sight:
        seen_x, seen_y, seen_z, repulsion, attraction = row[0], row[1], row[2], row[3], row[4]
        for choice in range(np.uintp(len(energies))):
            across, up, out = x[choice] - seen_x, y[choice] - seen_y, z[choice] - seen_z
            squared = across * across + up * up + out * out + np.float32(1e-3)
            inverse_sixth = np.float32(1) / (squared * squared * squared)
            energies[choice] += inverse_sixth * (repulsion * inverse_sixth - attraction)
