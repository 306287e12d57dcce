"""How far apart chromosomes are."""

import numpy as np

from ray_fold.kernels.compiler import kernel
from ray_fold.models.space import Space


def gene_distances(space: Space, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The mean difference of genes, each from 0 to 1. Angles wrap, and unordered values are the same or not."""
    span, distances = np.where(space.span > 0, space.span, 1), np.empty((len(first), len(second)))
    _mean_gaps(first / span, second / span, space.wraps, space.unordered, distances)
    return distances


@kernel
def _mean_gaps(
    first: np.ndarray, second: np.ndarray, wraps: np.ndarray, unordered: np.ndarray, distances: np.ndarray
) -> None:
    for row in range(len(first)):
        for column in range(len(second)):
            total = 0.0
            for gene in range(len(wraps)):
                gap = min(abs(first[row, gene] - second[column, gene]), 1.0)
                around = 2 * min(gap, 1 - gap) if wraps[gene] else gap
                total += np.ceil(gap) if unordered[gene] else around
            distances[row, column] = total / len(wraps)
