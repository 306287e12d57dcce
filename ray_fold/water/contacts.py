"""Which atoms lie near which points, and sums over them."""

import numpy as np
from scipy.spatial import KDTree


class Contacts:
    """Every pair of a point and an atom within reach, as columns. Time and memory are linear in the points."""

    def __init__(self, points: np.ndarray, atoms: np.ndarray, reach: float) -> None:
        pairs = KDTree(points).sparse_distance_matrix(KDTree(atoms), reach, output_type="ndarray")
        self.point, self.atom, self.distance = (np.ascontiguousarray(pairs[column]) for column in "ijv")
        self.points, self.reach = len(points), reach

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each point, the sum of its pairs' values."""
        return np.bincount(self.point, values, self.points).astype(np.float64)

    def mean(self, values: np.ndarray, weights: np.ndarray, otherwise: np.ndarray | float = 0.0) -> np.ndarray:
        weight = self.total(weights)
        return np.divide(self.total(values * weights), weight, np.full(self.points, otherwise), where=weight > 0)

    def nearest(self, chosen: np.ndarray, rank: int = 0) -> np.ndarray:
        """The distance to the nearest of the chosen pairs, or to the next nearest, and so on; at most the reach."""
        point, distance = self.point[chosen], self.distance[chosen]
        order = np.lexsort((distance, point))
        places = np.arange(len(order)) - np.searchsorted(point[order], point[order])
        found, wanted = np.full(self.points, self.reach), order[places == rank]
        found[point[wanted]] = distance[wanted]
        return found


def within(points: np.ndarray, atoms: np.ndarray, reach: float) -> np.ndarray:
    """Whether each point has an atom within reach."""
    return KDTree(atoms).query(points, distance_upper_bound=reach + 1e-9)[0] < np.inf
