import numba
import numpy as np

from ray_fold.kernels.boards import SIDE, load, meet, shifts, size, store


@numba.njit
def every_operation(boards, out):
    first, second = load(boards, 0), load(boards, 1)
    store(out, 0, first & ~second | second & ~first)
    for row, moved in enumerate(shifts(first)):
        store(out, 1 + row, moved)
    return size(first), meet(first, second)


def test_boards_agree_with_arrays_of_booleans():
    random = np.random.default_rng(0)
    for density in np.r_[0, 1, random.uniform(0, 0.15, 50), random.random(20)]:
        first, second = sites = random.random((2, SIDE, SIDE)) < density
        out = np.empty((5, SIDE), np.uint16)
        boards = np.packbits(sites, axis=2, bitorder="little").view(np.uint16)[..., 0].copy()
        assert every_operation(boards, out) == (first.sum(), (first & second).any())

        found = np.unpackbits(out.view(np.uint8), axis=1, bitorder="little").reshape(-1, SIDE, SIDE)
        np.testing.assert_array_equal(found[0], first ^ second)
        rolled = [np.roll(first, by, axis) for by, axis in [(1, 1), (-1, 0), (-1, 1), (1, 0)]]
        np.testing.assert_array_equal(found[1:], rolled)
