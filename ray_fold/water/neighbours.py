"""The vote of each point's nearest neighbours, which an evolution asks for a thousand times over."""

import numpy as np

from ray_fold.kernels.compiler import inline, kernel

MOST_GUESSES = 40
AXES_AT_ONCE = 4
FAR = np.float32(1e30)


@inline
def _count(distances: np.ndarray, limit: np.float32) -> np.float32:
    total = np.float32(0)
    for index in range(len(distances)):
        total += np.float32(1) if distances[index] <= limit else np.float32(0)
    return total


@inline
def _reach(distances: np.ndarray, k: int, guess: np.float32) -> np.float32:
    """The distance that takes in k, and any tied with the last. Counting vectorises, where sorting does not."""
    low, high = np.float32(0), np.float32(0.5) * FAR
    for _ in range(MOST_GUESSES):
        count = _count(distances, guess)
        if count == k:
            return guess
        low, high = (guess, high) if count < k else (low, guess)
        guess = min(np.float32(0.5) * (low + high), np.float32(2) * guess)
    return high


@inline
def _measure(point: np.ndarray, columns: np.ndarray, handicaps: np.ndarray, distances: np.ndarray) -> None:
    """Squared distances, a few axes in each pass over them."""
    for other in range(len(distances)):
        distances[other] = handicaps[other]
    for first in range(0, len(point), AXES_AT_ONCE):
        a, b, c, d = point[first], point[first + 1], point[first + 2], point[first + 3]
        along_a, along_b, along_c, along_d = columns[first], columns[first + 1], columns[first + 2], columns[first + 3]
        for other in range(len(distances)):
            gaps = along_a[other] - a, along_b[other] - b, along_c[other] - c, along_d[other] - d
            distances[other] += gaps[0] * gaps[0] + gaps[1] * gaps[1] + gaps[2] * gaps[2] + gaps[3] * gaps[3]


@kernel
def _votes(
    points: np.ndarray, families: np.ndarray, columns: np.ndarray, known: np.ndarray, ayes: int, k: int
) -> np.ndarray:
    distances, handicaps = np.empty(len(known), np.float32), np.empty(len(known), np.float32)
    odds, guess = np.empty(len(points)), np.float32(1e-3 + np.square(columns).sum() / len(known) / 2)
    for row in range(len(points)):
        if row == 0 or families[row] != families[row - 1]:
            for other in range(len(known)):
                handicaps[other] = FAR if known[other] == families[row] else 0
        _measure(points[row], columns, handicaps, distances)
        reach = _reach(distances, k, guess)
        odds[row] = np.log((_count(distances[:ayes], reach) + 1) / (_count(distances[ayes:], reach) + 1))
    return odds


def votes(
    points: np.ndarray, families: np.ndarray, known: np.ndarray, known_families: np.ndarray, labels: np.ndarray, k: int
) -> np.ndarray:
    """The log odds of a true label among each point's k nearest `known` rows, but for those of its own family."""
    if known.shape != (len(labels), points.shape[1]):
        raise ValueError(
            f"{len(labels)} labels and {points.shape[1]} axes do not fit known rows of shape {known.shape}"
        )
    order, padding = np.argsort(~labels, kind="stable"), ((0, 0), (0, -points.shape[1] % AXES_AT_ONCE))
    rows, columns = (
        np.array(each, np.float32, order="C") for each in (np.pad(points, padding), np.pad(known[order], padding).T)
    )
    return _votes(rows, families.copy(), columns, known_families[order], int(labels.sum()), k)
