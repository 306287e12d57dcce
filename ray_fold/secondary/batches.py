"""Labelled chains as an endless supply of training batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ray_fold.secondary.chains import UNLABELLED, LabelledChain
from ray_fold.secondary.networks import STRIDES
from ray_fold.secondary.residues import COMPOSITION_SIZE, OUTSIDE, UNKNOWN, composition, encode

BATCH_PIECES, PIECE_PLACES = 4, 512
GAP = max(STRIDES)
"""No network hears across this many empty places."""

CUT_MARGIN = 8
"""A cut looks like a chain's end, so residues this near to one are not learned from."""

HIDDEN_SHARE = 0.02
"""This share of residues is shown as X, which teaches X and hinders learning chains by heart."""


class Places(NamedTuple):
    """Chains laid end to end with gaps between, or pieces of that."""

    codes: np.ndarray
    composition: np.ndarray
    labels: np.ndarray


def lay_out(chains: Sequence[LabelledChain], generator: np.random.Generator) -> Places:
    size = sum(len(chain.sequence) + GAP for chain in chains)
    places = Places(
        np.full(size, OUTSIDE, dtype=np.uint8),
        np.zeros((size, COMPOSITION_SIZE), dtype=np.float16),
        np.full(size, UNLABELLED, dtype=np.uint8),
    )
    start = 0
    for index in generator.permutation(len(chains)):
        codes = encode(chains[index].sequence)
        here = slice(start, start + len(codes))
        places.codes[here], places.labels[here] = codes, chains[index].labels
        places.composition[here] = composition(codes[None])[0]
        start = here.stop + GAP
    return places


def batches(places: Places, generator: np.random.Generator) -> Iterator[Places]:
    """Each pass cuts the chains at new places, and deals the pieces in a new order."""
    starts = _piece_starts(len(places.codes), generator)
    while True:
        rows = np.array([next(starts) for _ in range(BATCH_PIECES)])[:, None] + np.arange(PIECE_PLACES)
        batch = Places(*(array.take(rows, axis=0, mode="wrap") for array in places))
        batch.labels[:, :CUT_MARGIN] = batch.labels[:, -CUT_MARGIN:] = UNLABELLED
        batch.codes[(generator.random(rows.shape) < HIDDEN_SHARE) & (batch.codes != OUTSIDE)] = UNKNOWN
        yield batch


def _piece_starts(size: int, generator: np.random.Generator) -> Iterator[int]:
    while True:
        yield from generator.permutation(np.arange(0, size, PIECE_PLACES)) + generator.integers(PIECE_PLACES)
