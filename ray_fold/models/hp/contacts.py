"""The H–H contacts of folds: how many there are, and which they are."""

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.models.hp.grid import EMPTY, HYDROPHOBIC, Grid, cell, clear, lay, put

# A cell can tell this many H residues apart. In a longer chain they share labels, which blurs a distance a little.
LABELS = 255


@kernel
def score(grid: Grid, folds: np.ndarray, energies: np.ndarray) -> None:
    sites = np.empty(len(grid.kinds), np.int64)
    for row in range(len(folds)):
        energies[row] = lay(grid, folds[row], sites)
        clear(grid, sites)


@subroutine
def _mark_contacts(grid: Grid, fold: np.ndarray, core: np.ndarray, words: np.ndarray) -> None:
    """Set a bit for each pair of neighbouring H residues, bonded or not."""
    labels, site, count = min(len(core), LABELS), 0, 0
    for residue in range(len(grid.kinds)):
        if residue:
            site += grid.steps[fold[residue - 1]]
        if grid.kinds[residue] == HYDROPHOBIC:
            for step in grid.steps:
                label = cell(grid, site + step)
                bit = count * labels + max(label - 1, 0)
                words[bit >> 6] |= np.uint64(label != EMPTY) << np.uint64(bit & 63)
            put(grid, site, count % LABELS + 1)
            core[count] = site
            count += 1
    clear(grid, core)


@kernel
def contact_sets(grid: Grid, folds: np.ndarray, hydrophobic: int) -> np.ndarray:
    """Each fold's contacts as a row of bits."""
    core = np.empty(hydrophobic, np.int64)
    sets = np.zeros((len(folds), hydrophobic * min(hydrophobic, LABELS) // 64 + 1), np.uint64)
    for row in range(len(folds)):
        _mark_contacts(grid, folds[row], core, sets[row])
    return sets
