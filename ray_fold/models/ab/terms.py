"""A variant and a sequence, laid out as the tables that kernels read."""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels import lanes
from ray_fold.kernels.lanes import Axes
from ray_fold.models.ab.definition import Variant


class Terms(NamedTuple):
    """Beads, the bonds between them, and what each pair and each bend costs.

    The beads are usually just the chain's residues. Locally enhanced sampling adds copies of some.
    """

    axes: Axes
    kinds: np.ndarray
    """The row of `pairs` for each bead."""
    pairs: np.ndarray
    """[kind of one bead, other bead] → 24 × (repulsion, attraction), which is the gradient's own factor."""
    bonds: np.ndarray
    """The two beads of each bond."""
    bends: np.ndarray
    """The four beads of two bonds, whose cosine counts by `bend_weights`."""
    bend_weights: np.ndarray
    frame_weights: np.ndarray
    """In the fixed frame, the weight of each bond's azimuth. Otherwise empty."""
    constant: float
    scratch: np.ndarray


def tabulate(variant: Variant, hydrophobic: np.ndarray, first: int = 0, end: int = 0, copies: int = 1) -> Terms:
    """The terms of a chain whose residues from `first` up to `end` are there `copies` times, one after another.

    The copies are blind to each other, and each counts for its share: the rest of the chain feels their mean.
    """
    length, span = len(hydrophobic), end - first
    paths = [
        np.r_[:first, first + copy * span : end + copy * span, end + (copies - 1) * span : length + (copies - 1) * span]
        for copy in range(copies)
    ]
    residues = np.r_[:first, np.tile(np.arange(first, end), copies), end:length]
    coefficients = 24 * np.array([variant.repulsion, variant.attraction]).T
    if copies == 1:
        kinds, pairs = hydrophobic, coefficients[hydrophobic + np.arange(2)[:, None]]
    else:
        shares = np.zeros((len(residues),) * 2)
        for path in paths:
            shares[np.ix_(path, path)] += np.triu(np.ones((length, length)), 2) / copies
        kinds = np.arange(len(residues))
        pairs = shares[:, :, None] * coefficients[hydrophobic[residues] + hydrophobic[residues, None]]

    bonds, bond_shares = _shared([np.c_[path[:-1], path[1:]] for path in paths])
    gaps = [(gap, weight) for gap, weight in ((1, variant.neighbours), (2, variant.second_neighbours)) if weight]
    bends, bend_weights = np.empty((0, 4), np.int64), np.empty(0)
    for gap, weight in gaps:
        rows, shares = _shared([np.c_[path[: -1 - gap], path[1:-gap], path[gap:-1], path[1 + gap :]] for path in paths])
        bends, bend_weights = np.r_[bends, rows], np.r_[bend_weights, weight * shares]
    return Terms(
        tuple(range(variant.dimensions)),
        kinds,
        np.ascontiguousarray(pairs, np.float32),
        bonds,
        bends,
        bend_weights.astype(np.float32),
        (0.25 * bond_shares if variant.framed else np.empty(0)).astype(np.float32),
        (0.25 if variant.framed else variant.joint) * (length - 2),
        lanes.empty(2 * len(residues)),
    )


def _shared(each_copy: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows among those of all copies, in order, and the share of the copies that has each."""
    if len(each_copy) == 1:
        return each_copy[0], np.ones(len(each_copy[0]))
    rows, counts = np.unique(np.concatenate(each_copy), axis=0, return_counts=True)
    return np.ascontiguousarray(rows), counts / len(each_copy)
