"""How unlike two folds are, by the pairs of residues that touch."""

import numpy as np

from ray_fold.kernels.compiler import kernel
from ray_fold.kernels.sets import jaccard_distances

TOUCHING = 1.45
"""Midway between the first shell of neighbours, at 1.12, and the second."""


@kernel
def _contact_sets(folds: np.ndarray) -> np.ndarray:
    count, length = folds.shape[:2]
    sets = np.zeros((count, length * length // 128 + 1), np.uint64)
    for row in range(count):
        fold, place = folds[row], np.uint64(0)
        for one in range(length):
            x, y, z = fold[one, 0], fold[one, 1], fold[one, 2]
            for other in range(np.uintp(one + 2), np.uintp(length)):
                squared = (x - fold[other, 0]) ** 2 + (y - fold[other, 1]) ** 2 + (z - fold[other, 2]) ** 2
                sets[row, place >> np.uint64(6)] |= np.uint64(squared < TOUCHING**2) << (place & np.uint64(63))
                place += np.uint64(1)
    return sets


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return jaccard_distances(_contact_sets(first), _contact_sets(second), 0)
