"""Pheromone on pairs of fragments, and the two ways in which ants follow it.

A table over all pairs of (position, fragment) would take 23 MB at 48 residues, and grow with the length squared.
But it is only a sum of deposits, each on every pair of one row. So the latest rows are kept with their strengths,
and the table's entries are summed when needed.
"""

import math
from typing import NamedTuple

import numpy as np

from ray_fold.algorithms.fragments import FIRST_COUNT, Canvas, lay, lift, score
from ray_fold.kernels.acceptance import accepts
from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.random import Stream, below, weighted


class Pheromone(NamedTuple):
    rows: np.ndarray
    strengths: np.ndarray
    floor: float
    """What lies on every pair."""


@subroutine
def attraction(pheromone: Pheromone, row: np.ndarray, known: int, position: int, out: np.ndarray) -> int:
    """Set each fragment's mean pheromone at `position` with the others in `row[:known]`; return how many fit there."""
    others = known - (position < known)
    for fragment in range(len(out)):
        out[fragment] = pheromone.floor
    for deposit in range(len(pheromone.rows)):
        laid, shared = pheromone.rows[deposit], 0
        for other in range(known):
            shared += other != position and laid[other] == row[other]
        out[laid[position]] += pheromone.strengths[deposit] * (shared / others if others else 1.0)
    return FIRST_COUNT if position == 0 else len(out)


@kernel
def perturb(
    canvas: Canvas,
    pheromone: Pheromone,
    rows: np.ndarray,
    steps: int,
    changes: int,
    temperature: float,
    keep_last: bool,
    stream: Stream,
    scores: np.ndarray,
    found: np.ndarray,
    odds: np.ndarray,
) -> None:
    """Walk each row by Metropolis, redrawing up to `changes` neighbouring fragments from the pheromone at each step.

    Its row of `found` is overwritten by the best self-avoiding row that it passes, or with `keep_last` the last.
    """
    positions = rows.shape[1]
    for ant in range(len(rows)):
        row, lowest = rows[ant], np.inf
        scores[ant], trial = score(canvas, row)[0], row.copy()
        for _ in range(steps):
            first = below(stream, positions)
            end = min(first + 1 + below(stream, changes), positions)
            for position in range(first, end):
                trial[position] = weighted(stream, odds[: attraction(pheromone, trial, positions, position, odds)])
            value, valid = score(canvas, trial)
            accepted = accepts(stream, (scores[ant] - value) / temperature)
            if valid and (accepted if keep_last else value < lowest):
                lowest = value
                for position in range(positions):
                    found[ant, position] = trial[position]
            if accepted:
                scores[ant] = value
            for position in range(first, end):
                row[position] = trial[position] = trial[position] if accepted else row[position]


@kernel
def construct(
    canvas: Canvas,
    pheromone: Pheromone,
    rows: np.ndarray,
    greed: float,
    stream: Stream,
    scores: np.ndarray,
    found: np.ndarray,
    odds: np.ndarray,
) -> None:
    """Build each row anew, by pheromone × exp(−greed × added score). One that avoids itself is copied to `found`."""
    added = np.empty(len(odds))
    for ant in range(len(rows)):
        row, scores[ant] = rows[ant], 0.0
        for position in range(len(row)):
            choices, least = odds[: attraction(pheromone, row, position, position, odds)], np.inf
            for fragment in range(len(choices)):
                added[fragment] = lay(canvas, position, fragment)
                least = min(least, added[fragment])
                lift(canvas, position, position + 1)
            for fragment in range(len(choices)):
                choices[fragment] *= math.exp(greed * (least - added[fragment]))
            row[position] = weighted(stream, choices)
            scores[ant] += lay(canvas, position, row[position])
        lift(canvas, 0, len(row))
        for position in range(len(row) if canvas.moments[-1, 5] == 0 else 0):
            found[ant, position] = row[position]
