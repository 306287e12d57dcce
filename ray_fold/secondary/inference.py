"""Running the networks over many chains, so that no chain's result depends on the others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ray_fold.secondary import networks
from ray_fold.secondary.networks import WIDENING_STEPS, Weights
from ray_fold.secondary.residues import OUTSIDE, STATES, composition

TOLERANCE = 0.005
"""A chain has converged once no probability in it moves by this much in a round."""

DAMPING = 0.7
"""A round goes this share of the way. Neighbours that all go the whole way at once overshoot, and oscillate."""

MOST_ROUNDS = 20
STACK_PLACES = 2048
LENGTH_GRAIN = 8


def log_posteriors(method: str, weights: Weights, chains: Sequence[np.ndarray]) -> np.ndarray:
    """A row for each residue of the chains of codes, one chain after another."""
    # Once glibc has freed a large block, it keeps smaller ones for reuse, which saves a page fault for each page.
    np.empty(2**24, dtype=np.uint8)
    starts = np.cumsum([0, *map(len, chains)])
    found = np.empty((starts[-1], len(STATES)), np.float32)
    for members, codes in _stacks(chains):
        last = networks.plain(np, weights, codes) if method == "mlp" else _converge(weights, codes)[-1]
        rows, places = np.nonzero(codes != OUTSIDE)
        found[starts[members][rows] + places] = last[rows, places]
    return found


def named_steps(weights: Weights, chain: np.ndarray) -> dict[str, np.ndarray]:
    """One chain's log posteriors after each step of `bayes`."""
    [(_, codes)] = _stacks([chain])
    steps = [step[0, : len(chain)] for step in _converge(weights, codes)]
    rounds = (f"feedback {number + 1}" for number in range(len(steps) - len(WIDENING_STEPS)))
    return dict(zip((*WIDENING_STEPS, *rounds), steps, strict=True))


def _converge(weights: Weights, codes: np.ndarray) -> list[np.ndarray]:
    """The posterior after each step. A chain that has converged stays as it is while the others go on."""
    steps = list(networks.widen(np, weights, codes, composition(codes)))
    widened, moving = steps[-1], np.arange(len(codes))
    for _ in range(MOST_ROUNDS):
        before = steps[-1][moving]
        aim = networks.feed_back(np, weights, codes[moving], widened[moving], before)
        steps.append(steps[-1].copy())
        steps[-1][moving] = after = networks.normalised(np, before + DAMPING * (aim - before))
        shifts = np.abs(np.exp(after) - np.exp(before)) * (codes[moving] != OUTSIDE)[..., None]
        if not len(moving := moving[shifts.max(axis=(1, 2)) >= TOLERANCE]):
            break
    return steps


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
