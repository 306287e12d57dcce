"""The Markov chain over lattice folds."""

import math

import numpy as np

from ray_fold.kernels.acceptance import Ensemble, accepts, log_weight
from ray_fold.kernels.compiler import inline, kernel
from ray_fold.kernels.random import Stream, bits
from ray_fold.models.hp.grid import Grid, clear, lay, read_fold
from ray_fold.models.hp.pulls import open_end_pull, open_pull, settle, shift_cells, slide


@inline
def _share(word: np.uint64, field: int, limit: int) -> int:
    """An integer below `limit`, from one of a word's three 21-bit fields."""
    return (np.int64(word >> np.uint64(21 * field)) & 0x1FFFFF) * limit >> 21  # type: ignore[return-value]


@inline
def _propose(grid: Grid, sites: np.ndarray, targets: np.ndarray, stream: Stream) -> tuple[int, int, int, bool]:
    """Draw a pull: its first residue, its way, the sites that it adds (0 if blocked) and whether it leads an end."""
    word = bits(stream)
    pick, step = _share(word, 0, 2 * len(sites)), _share(word, 1, len(grid.steps))
    first, way = pick >> 1, 2 * (pick & 1) - 1
    if np.uint64(first - way) < np.uint64(len(sites)):
        return first, way, open_pull(grid, sites, first, way, step, targets), False
    steps = step + 16 * _share(word, 2, len(grid.steps))
    return first, way, open_end_pull(grid, sites, first, way, steps, targets), True


@kernel
def sweep(
    grid: Grid,
    folds: np.ndarray,
    energies: np.ndarray,
    ensemble: Ensemble,
    stride: int,
    history: np.ndarray,
    lowest_folds: np.ndarray,
    lowest_energies: np.ndarray,
    stream: Stream,
) -> tuple[int, int]:
    """Walk each fold for `stride` attempts a column of `history`. Return the open pulls and the residues moved."""
    length = len(grid.kinds)
    sites, lowest_sites, targets = np.empty(length, np.int64), np.empty(length, np.int64), np.empty(length, np.int64)
    # An end pull that adds two sites picks two steps, so it is rarer than the inner pull that undoes it.
    log_choices = math.log(len(grid.steps)) * grid.bipartite
    opened = slid = 0
    for replica in range(len(folds)):
        energy = lowest = lay(grid, folds[replica], sites)
        weight = log_weight(ensemble, replica, float(energy))
        _copy(sites, lowest_sites)
        for sample in range(history.shape[1]):
            for _ in range(stride):
                first, way, added, leads = _propose(grid, sites, targets, stream)
                if not added:
                    continue
                moved = slide(grid, sites, first, way, added, targets)
                runs_off = (moved > 1) & (np.uint64(first + moved * way) >= np.uint64(length))
                proposed = energy + shift_cells(grid, sites, first, way, moved, targets)
                new_weight = log_weight(ensemble, replica, float(proposed))
                keep = accepts(stream, new_weight - weight + log_choices * (int(leads) - int(runs_off)))
                settle(grid, sites, first, way, moved, targets, keep)
                opened, slid = opened + 1, slid + moved
                if keep:
                    energy, weight = proposed, new_weight
                    if energy < lowest:
                        lowest = energy
                        _copy(sites, lowest_sites)
            history[replica, sample] = energy
        energies[replica], lowest_energies[replica] = energy, lowest
        read_fold(grid, sites, folds[replica])
        read_fold(grid, lowest_sites, lowest_folds[replica])
        clear(grid, sites)
    return opened, slid


@inline
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    for index in range(len(source)):
        destination[index] = source[index]
