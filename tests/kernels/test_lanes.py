import numba
import numpy as np

from ray_fold.kernels import lanes
from ray_fold.kernels.lanes import component, floor, gather, if_less, load, load_vector, sqrt, store, total, vector


@numba.njit
def mixed_arithmetic(numbers, vectors, table, axes, out_numbers, out_vectors):
    number, point = load(numbers, 1), load_vector(vectors, 1, axes)
    store(out_vectors, 0, if_less(number, 2, point * number - 1, vector(1, number, 3, axes) / point))
    store(out_numbers, 0, sqrt(total(point * point)) + component(point, 2))
    store(out_numbers, 1, gather(table, floor(number)))


def test_lanes_agree_with_numpy_in_two_and_three_dimensions():
    random = np.random.default_rng(0)
    for axes in ((0, 1), (0, 1, 2)):
        numbers, vectors = lanes.empty(2), lanes.empty(2, len(axes))
        numbers[:], vectors[:] = random.uniform(0, 4, numbers.shape), random.uniform(1, 2, vectors.shape)
        table, out_numbers, out_vectors = np.float32([5, 6, 7, 8]), lanes.empty(2), lanes.empty(1, len(axes))
        mixed_arithmetic(numbers, vectors, table, axes, out_numbers, out_vectors)

        number, point = numbers[1], vectors[1]
        built = np.stack([np.ones_like(number), number, np.full_like(number, 3)])[: len(axes)]
        np.testing.assert_allclose(out_vectors[0], np.where(number < 2, point * number - 1, built / point), atol=1e-6)
        np.testing.assert_allclose(out_numbers[0], np.linalg.norm(point, axis=0) + point[2:].sum(axis=0), rtol=1e-6)
        np.testing.assert_array_equal(out_numbers[1], table[number.astype(int)])


def test_lanes_are_aligned():
    assert all(lanes.empty(rows, 3).ctypes.data % 64 == 0 for rows in range(1, 20))
