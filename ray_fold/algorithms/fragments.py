"""Cubic folds as rows of three-step fragments, which may overlap, and their four-term score.

Steps are numbered as the lattice numbers them: 2 × axis, plus 1 for the negative way.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, kernel, subroutine

FIRST_FRAGMENTS = [(0, 0, 0), (0, 0, 2), (0, 2, 0), (0, 2, 1), (0, 2, 2), (0, 2, 4)]
"""Every other first fragment is a rotation or a mirror image of one of these."""
FRAGMENTS = np.array(
    FIRST_FRAGMENTS
    + [
        steps
        for steps in itertools.product(range(6), repeat=3)
        if steps[0] ^ 1 != steps[1] != steps[2] ^ 1 and steps not in FIRST_FRAGMENTS
    ]
)
FIRST_COUNT = len(FIRST_FRAGMENTS)
NUMBERS = np.zeros((6, 6, 6), np.int64)
NUMBERS[tuple(FRAGMENTS.T)] = np.arange(len(FRAGMENTS))
MOVES = np.array([sign * np.eye(3, dtype=np.int64)[axis] for axis in range(3) for sign in (1, -1)])

# The grid wraps. A chain that meets its own image is only misjudged here, since the model scores what leaves.
CELLS = 2**18
OFFSETS = MOVES @ (1, 67, 67 * 61)


class Canvas(NamedTuple):
    """A chain being laid out, and the weights of its score."""

    hydrophobic: np.ndarray
    counts: np.ndarray
    """[cell] → how many P, and how many H, lie there."""
    cells: np.ndarray
    points: np.ndarray
    moments: np.ndarray
    """[residue] → up to it: the number of H, the sums of their x, y, z and r², and the overlaps."""
    contact_bound: float
    overlap_weight: float
    polar_weight: float
    spread_weight: float


def new_canvas(sequence: str, overlap_weight: float, polar_weight: float, spread_weight: float) -> Canvas:
    hydrophobic, length = np.array([letter == "H" for letter in sequence], np.int64), len(sequence)
    # A contact joins an even H to an odd one, and each has four free sides, or five at an end.
    bound = 4.0 * min(hydrophobic[::2].sum(), hydrophobic[1::2].sum()) + 2
    tables = np.zeros((CELLS, 2), np.int16), np.zeros(length, np.int64), np.zeros((length, 3), np.int64)
    return Canvas(hydrophobic, *tables, np.zeros((length, 6)), bound, overlap_weight, polar_weight, spread_weight)


@inline
def _spread(moments: np.ndarray, residue: int) -> float:
    """The sum of the H residues' squared distances from their centre."""
    squared_sum = moments[residue, 1] ** 2 + moments[residue, 2] ** 2 + moments[residue, 3] ** 2
    return moments[residue, 4] - squared_sum / max(moments[residue, 0], 1.0)


@inline
def _place(canvas: Canvas, residue: int, step: int) -> float:
    """Add a residue, and return what it adds to the score."""
    kind, moments, counts = canvas.hydrophobic[residue], canvas.moments, canvas.counts
    cell = canvas.cells[residue] = (canvas.cells[residue - 1] + OFFSETS[step]) & (CELLS - 1)
    polar = hydrophobic = 0
    for side in range(6):
        polar += counts[(cell + OFFSETS[side]) & (CELLS - 1), 0]
        hydrophobic += counts[(cell + OFFSETS[side]) & (CELLS - 1), 1]
    polar, hydrophobic = polar - 1 + canvas.hydrophobic[residue - 1], hydrophobic - canvas.hydrophobic[residue - 1]
    overlaps = counts[cell, 0] + counts[cell, 1]
    counts[cell, kind] += 1

    squared = 0
    for axis in range(3):
        coordinate = canvas.points[residue, axis] = canvas.points[residue - 1, axis] + MOVES[step, axis]
        moments[residue, 1 + axis] = moments[residue - 1, 1 + axis] + kind * coordinate
        squared += coordinate * coordinate
    moments[residue, 0] = moments[residue - 1, 0] + kind
    moments[residue, 4] = moments[residue - 1, 4] + kind * squared
    moments[residue, 5] = moments[residue - 1, 5] + overlaps
    penalties = canvas.overlap_weight * overlaps + canvas.polar_weight * (polar if kind else hydrophobic)
    return (
        penalties
        - kind * hydrophobic
        + canvas.spread_weight * (_spread(moments, residue) - _spread(moments, residue - 1))
    )


@subroutine
def lay(canvas: Canvas, position: int, fragment: int) -> float:
    """Lay a fragment after those before it, and return what it adds to the score. The last may be cut short."""
    if position == 0:
        canvas.counts[0, canvas.hydrophobic[0]] += 1
        canvas.moments[0, 0] = canvas.hydrophobic[0]
    added = canvas.contact_bound if position == 0 else 0.0
    for residue in range(3 * position + 1, min(3 * position + 4, len(canvas.cells))):
        added += _place(canvas, residue, FRAGMENTS[fragment, (residue - 1) % 3])
    return added


@subroutine
def lift(canvas: Canvas, first: int, end: int) -> None:
    """Take away the fragments at the positions from `first` up to `end`."""
    for residue in range(3 * first + (first > 0), min(3 * end + 1, len(canvas.cells))):
        canvas.counts[canvas.cells[residue], canvas.hydrophobic[residue]] -= 1


@subroutine
def score(canvas: Canvas, row: np.ndarray) -> tuple[float, bool]:
    """A row's score, and whether it avoids itself.

    The score is the contacts missing from their bound, plus the weighted overlaps, H–P contacts and spread of H.
    """
    total = 0.0
    for position in range(len(row)):
        total += lay(canvas, position, row[position])
    lift(canvas, 0, len(row))
    return total, canvas.moments[-1, 5] == 0


@kernel
def to_rows(folds: np.ndarray) -> np.ndarray:
    """Folds as fragments, each turned so that it meets +x, +y and +z in that order."""
    rows, steps = np.empty((len(folds), (folds.shape[1] + 2) // 3), np.int64), np.empty(3, np.int64)
    for number, fold in enumerate(folds):
        renamed, axes = np.full(6, -1), 0
        for bond in range(3 * rows.shape[1]):
            step = fold[min(bond, len(fold) - 1)]
            if renamed[step] < 0:
                renamed[step], renamed[step ^ 1], axes = 2 * axes, 2 * axes + 1, axes + 1
            steps[bond % 3] = renamed[step]
            if bond % 3 == 2:
                rows[number, bond // 3] = NUMBERS[steps[0], steps[1], steps[2]]
    return rows


def to_folds(rows: np.ndarray, bonds: int) -> np.ndarray:
    return np.ascontiguousarray(FRAGMENTS[rows].reshape(len(rows), -1)[:, :bonds], np.int8)
