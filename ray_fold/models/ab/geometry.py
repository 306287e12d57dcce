"""Vectors of three numbers, for the kernels that work on one fold at a time. A planar fold has z = 0."""

import math

import numpy as np

from ray_fold.kernels.compiler import subroutine
from ray_fold.kernels.random import Stream, uniform

Vector = tuple[float, float, float]
ORIGIN, UP = (0.0, 0.0, 0.0), (0.0, 0.0, 1.0)


@subroutine
def get(fold: np.ndarray, index: int) -> Vector:
    return np.float64(fold[index, 0]), np.float64(fold[index, 1]), np.float64(fold[index, 2])


@subroutine
def put(fold: np.ndarray, index: int, point: Vector) -> None:
    fold[index, 0], fold[index, 1], fold[index, 2] = point


@subroutine
def along(start: Vector, direction: Vector, distance: float) -> Vector:
    return start[0] + distance * direction[0], start[1] + distance * direction[1], start[2] + distance * direction[2]


@subroutine
def between(fold: np.ndarray, start: int, end: int) -> Vector:
    return along(get(fold, end), get(fold, start), -1.0)


@subroutine
def inner(first: Vector, second: Vector) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@subroutine
def squared_distance(first: Vector, second: Vector) -> float:
    separation = along(first, second, -1.0)
    return inner(separation, separation)


@subroutine
def cross(first: Vector, second: Vector) -> Vector:
    return (
        first[1] * second[2] - first[2] * second[1],
        first[2] * second[0] - first[0] * second[2],
        first[0] * second[1] - first[1] * second[0],
    )


@subroutine
def unit(direction: Vector) -> Vector:
    squared = inner(direction, direction)
    return along(ORIGIN, direction, 1 / math.sqrt(squared)) if squared > 1e-20 else (1.0, 0.0, 0.0)


@subroutine
def turned(direction: Vector, axis: Vector, cosine: float, sine: float) -> Vector:
    """Rodrigues' rotation about a unit axis."""
    parallel = along(ORIGIN, axis, inner(axis, direction) * (1 - cosine))
    return along(along(parallel, direction, cosine), cross(axis, direction), sine)


@subroutine
def random_direction(stream: Stream, planar: bool) -> Vector:
    while True:
        point = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1, 0.0 if planar else 2 * uniform(stream) - 1
        if inner(point, point) < 1:
            return unit(point)
