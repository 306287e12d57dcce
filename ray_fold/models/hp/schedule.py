"""The order in which the missing residues of a fold are grown, and what each must keep in mind."""

import numpy as np

from ray_fold.kernels.compiler import subroutine
from ray_fold.kernels.random import Stream, below
from ray_fold.models.hp.grid import HYDROPHOBIC

NONE = -1

# The columns of a schedule, whose rows are the residues to grow.
RESIDUE = 0
ANCHOR = 1
"""Its neighbour in the chain that is already there."""
GOAL = 2
"""The kept residue that its stretch has to meet, or NONE in a tail."""
WAITING = 3
"""Another residue that still needs a free site beside it, or NONE."""
LEEWAY = 4
"""The bonds from it to the next H."""
COLUMNS = 5


@subroutine
def _enter(kinds: np.ndarray, row: np.ndarray, residue: int, way: int, goal: int, waiting: int) -> None:
    ahead = residue
    while 0 <= ahead < len(kinds) and kinds[ahead] != HYDROPHOBIC:
        ahead += way
    row[RESIDUE], row[ANCHOR], row[GOAL], row[WAITING] = residue, residue - way, goal, waiting
    row[LEEWAY] = abs(ahead - residue) if 0 <= ahead < len(kinds) else len(kinds)


@subroutine
def schedule_bridge(kinds: np.ndarray, low: int, high: int, rows: np.ndarray, stream: Stream) -> None:
    """Grow the residues between two, from either."""
    start, goal, way = (low, high, 1) if below(stream, 2) else (high, low, -1)
    for depth in range(len(rows)):
        _enter(kinds, rows[depth], start + way * (depth + 1), way, goal, goal)


@subroutine
def schedule_tails(kinds: np.ndarray, low: int, high: int, rows: np.ndarray, stream: Stream) -> None:
    """Grow outward from a kept stretch. The growing end changes at random, but never within a loop of P."""
    last, upward = len(kinds) - 1, below(stream, 2) == 0
    for depth in range(len(rows)):
        if kinds[high if upward else low] == HYDROPHOBIC:
            upward = below(stream, 2) == 0
        upward = low == 0 or (upward and high < last)
        if upward:
            high += 1
            _enter(kinds, rows[depth], high, 1, NONE, low if low > 0 else NONE)
        else:
            low -= 1
            _enter(kinds, rows[depth], low, -1, NONE, high if high < last else NONE)
