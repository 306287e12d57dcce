"""Folds as chromosomes of relative turns, and back."""

import math

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.random import Stream, weighted
from ray_fold.models.hp.grid import EMPTY, Grid, around, cell, clear, put, touching, vacancies
from ray_fold.models.hp.lattices import Turns

# A turn that the trail rules out is still taken where it is the only way on.
LEAST_WEIGHT = 1e-100


@subroutine
def _first_frame(turns: Turns, fold: np.ndarray) -> int:
    """Of the frames that face along the first bond, the one in which the first bend has the lowest number."""
    bend = 0
    while bend < len(fold) - 1 and fold[bend] == fold[0]:
        bend += 1
    best = -1
    for frame in range(len(turns.step)):
        if turns.step[frame, 0] == fold[0] and (best < 0 or _reads_lower(turns, fold, bend, frame, best)):
            best = frame
    return best


@subroutine
def _reads_lower(turns: Turns, fold: np.ndarray, start: int, frame: int, rival: int) -> bool:
    for step in fold[start:]:
        turn, other = turns.turn[frame, step], turns.turn[rival, step]
        if turn != other:
            return turn < other
        frame, rival = turns.frame[frame, turn], turns.frame[rival, turn]
    return False


@kernel
def read_turns(turns: Turns, folds: np.ndarray, genes: np.ndarray) -> None:
    for row in range(len(folds)):
        frame = _first_frame(turns, folds[row])
        for bond in range(1, folds.shape[1]):
            genes[row, bond - 1] = turn = turns.turn[frame, folds[row, bond]]
            frame = turns.frame[frame, turn]


@subroutine
def _is_open(grid: Grid, site: int, residue: int) -> bool:
    """Whether a residue can take this site and leave room for the next."""
    return cell(grid, site) == EMPTY and (residue == len(grid.kinds) - 1 or vacancies(grid, around(grid, site)) > 0)


@kernel
def grow(
    grid: Grid, turns: Turns, genes: np.ndarray, trail: np.ndarray, greed: float, folds: np.ndarray, stream: Stream
) -> tuple[int, int]:
    """Grow a self-avoiding fold from each chromosome. Return the turns that were taken, and those that were chosen."""
    length, choices = len(grid.kinds), turns.step.shape[1]
    sites, frames, odds = np.empty(length, np.int64), np.empty(length, np.int64), np.empty(choices)
    appeal = np.empty(choices + 2)
    for contacts in range(len(appeal)):
        appeal[contacts] = math.exp(min(max(greed, -30.0), 30.0) * contacts)
    taken = chosen = 0
    for row in range(len(folds)):
        sites[0], sites[1], frames[1], folds[row, 0] = 0, grid.steps[0], 0, 0
        put(grid, sites[0], grid.kinds[0])
        put(grid, sites[1], grid.kinds[1])
        residue, furthest, traps = 2, 0, 0
        while residue < length:
            head, frame, gene = sites[residue - 1], frames[residue - 1], genes[row, residue - 2]
            # The genes, the trail or greed led into the last trap, so the way round it is blind.
            guided = residue > furthest
            turn = int(gene) if guided and 0 <= gene < choices else -1
            if turn < 0 or not _is_open(grid, head + grid.steps[turns.step[frame, turn]], residue):
                total = 0.0
                for option in range(choices):
                    site = head + grid.steps[turns.step[frame, option]]
                    odds[option] = _is_open(grid, site, residue)
                    if guided:
                        contacts = touching(grid.kinds[residue], around(grid, site))
                        odds[option] *= max(trail[residue - 2, option], LEAST_WEIGHT) * appeal[contacts]
                    total += odds[option]
                turn, chosen = weighted(stream, odds) if total > 0 else -1, chosen + 1
            if turn < 0:
                # Retreats of 2, 3, 2, 5, 2, 3, 2, 9, … are short on average and leave a trap of any depth.
                traps, furthest = traps + 1, max(furthest, residue)
                back = max(residue - 1 - (traps & -traps), 2)
                clear(grid, sites[back:residue])
                residue = back
                continue
            folds[row, residue - 1], frames[residue] = turns.step[frame, turn], turns.frame[frame, turn]
            sites[residue] = head + grid.steps[turns.step[frame, turn]]
            put(grid, sites[residue], grid.kinds[residue])
            residue, taken = residue + 1, taken + 1
        clear(grid, sites)
    return taken, chosen
