"""Sets held as rows of bits."""

from typing import Any

import numpy as np
from numba import types

from ray_fold.kernels.compiler import kernel
from ray_fold.kernels.lanes import intrinsic


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _context, builder, _signature, values: builder.ctpop(values[0])


@kernel
def jaccard_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each row of `first` and each of `second`, the share of their union that only one has; 0 if it is empty."""
    distances = np.empty((len(first), len(second)))
    for row in range(len(first)):
        for column in range(len(second)):
            differing = either = 0
            for word in range(first.shape[1]):
                differing += _count_bits(first[row, word] ^ second[column, word])
                either += _count_bits(first[row, word] | second[column, word])
            distances[row, column] = differing / max(either, 1)
    return distances
