"""Random numbers inside kernels: SplitMix64 (Steele, Lea and Flood 2014), one word of state."""

import numpy as np

from ray_fold.kernels.compiler import inline

Stream = np.ndarray


def new_stream(random: np.random.Generator) -> Stream:
    """A stream for one kernel call. Drawing its seed keeps `random` the only state that an island has to save."""
    return np.array([random.bit_generator.random_raw()], dtype=np.uint64)


@inline
def bits(stream: Stream) -> np.uint64:
    """64 random bits."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = stream[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@inline
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    return float(np.int64(bits(stream) >> np.uint64(11))) * 2.0**-53


@inline
def below(stream: Stream, limit: int) -> int:
    """An integer in [0, limit), for a limit far under 2³²."""
    return int(np.int64(bits(stream) >> np.uint64(33)) * limit >> 31)


@inline
def weighted(stream: Stream, weights: np.ndarray) -> int:
    """An index, drawn in proportion to its weight. At least one weight must be positive."""
    total = 0.0
    for weight in weights:
        total += weight
    remaining, chosen = uniform(stream) * total, 0
    for index in range(len(weights)):
        if weights[index] > 0:
            chosen = index
            remaining -= weights[index]
            if remaining < 0:
                break
    return chosen
