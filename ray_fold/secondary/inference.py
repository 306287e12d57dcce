"""Running the networks over many chains, so that no chain's result depends on the others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ray_fold.secondary import networks
from ray_fold.secondary.networks import Weights
from ray_fold.secondary.residues import OUTSIDE, composition

TOLERANCE = 0.005
"""A chain has converged once no probability in it moves by this much in a round."""

DAMPING = 0.7
"""A round goes this share of the way. Neighbours that all go the whole way at once overshoot, and oscillate."""

MOST_ROUNDS = 20
STACK_PLACES = 2048
LENGTH_GRAIN = 8


def log_posteriors(
    method: str, weights: Weights, chains: Sequence[np.ndarray], every_step: bool = False
) -> list[np.ndarray]:
    """For each chain of codes, an array (steps, residues, states) with every step, or with only the last."""
    # Once glibc has freed a large block, it keeps smaller ones for reuse, which saves a page fault for each page.
    np.empty(2**24, dtype=np.uint8)
    found = {}
    for members, codes in _stacks(chains):
        if method == "mlp":
            steps, taken = [networks.plain(np, weights, codes)], np.ones(len(codes), dtype=int)
        else:
            steps, taken = _converge(weights, codes)
        for row, member in enumerate(members):
            kept = steps[0 if every_step else taken[row] - 1 : taken[row]]
            found[member] = np.array([step[row, : len(chains[member])] for step in kept])
    return [found[member] for member in range(len(chains))]


def _converge(weights: Weights, codes: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The posterior after each step, and how many of the steps each chain needed."""
    steps = list(networks.widen(np, weights, codes, composition(codes)))
    widened, inside = steps[-1], (codes != OUTSIDE)[..., None]
    taken, moving = np.full(len(codes), len(steps)), np.ones(len(codes), dtype=bool)
    for _ in range(MOST_ROUNDS):
        aim = networks.feed_back(np, weights, codes, widened, steps[-1])
        steps.append(networks.normalised(np, steps[-1] + DAMPING * (aim - steps[-1])))
        taken += moving
        moving &= (np.abs(np.exp(steps[-1]) - np.exp(steps[-2])) * inside).max(axis=(1, 2)) >= TOLERANCE
        if not moving.any():
            break
    return steps, taken


def _stacks(chains: Sequence[np.ndarray]) -> Iterator[tuple[list[int], np.ndarray]]:
    """Chains of about one length as rows of codes, with their indices, in stacks that fit the processor's cache.

    NumPy multiplies a stack row by row, and a row's padding depends only on its own length. So a chain gives the
    same bits whatever it is stacked with.
    """
    by_length = defaultdict(list)
    for index, chain in enumerate(chains):
        by_length[len(chain) + -len(chain) % LENGTH_GRAIN].append(index)
    for length, indices in by_length.items():
        height = max(1, STACK_PLACES // length)
        for start in range(0, len(indices), height):
            members = indices[start : start + height]
            codes = np.full((len(members), length), OUTSIDE, dtype=np.uint8)
            for row, member in zip(codes, members, strict=True):
                row[: len(chains[member])] = chains[member]
            yield members, codes
