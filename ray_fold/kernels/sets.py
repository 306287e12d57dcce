"""Sets held as rows of bits."""

from typing import Any

import numpy as np
from numba import types

from ray_fold.kernels.compiler import inline, kernel
from ray_fold.kernels.lanes import intrinsic


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _context, builder, _signature, values: builder.ctpop(values[0])


@kernel
def jaccard_distances(first: np.ndarray, second: np.ndarray, ignored: int) -> np.ndarray:
    """For each row of `first` and each of `second`, the share of their union that only one has; 0 if it is empty.

    `ignored` members, which every set has, do not count towards the union.
    """
    distances = np.empty((len(first), len(second)))
    for row in range(len(first)):
        for column in range(len(second)):
            differing, either = 0, -ignored
            for word in range(first.shape[1]):
                differing += count_bits(first[row, word] ^ second[column, word])
                either += count_bits(first[row, word] | second[column, word])
            distances[row, column] = differing / max(either, differing, 1)
    return distances


@intrinsic
def _trailing_zeros(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], context.get_constant(types.boolean, True))

    return types.int64(types.uint64), generate


@inline
def lowest_member(members: np.uint64) -> tuple[int, np.uint64]:
    """The lowest member of a set of one word, which is not empty, and the set without it."""
    return _trailing_zeros(members), members & members - np.uint64(1)
