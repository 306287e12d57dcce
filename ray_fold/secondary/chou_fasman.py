"""Chou and Fasman's rules: nucleate helices and strands, extend them, settle overlaps, then place turns."""

from collections.abc import Iterator

import numpy as np

from ray_fold.secondary.residues import PROPENSITIES, TURN_FREQUENCIES

HELIX, STRAND, COIL = range(3)
NUCLEUS = {HELIX: (4, 6), STRAND: (3, 5)}
"""So many formers among so many residues start a segment."""

LEAST_MEAN = {HELIX: 103, STRAND: 105}
LEAST_TURN_PROBABILITY = 7.5e-5
TETRAPEPTIDE = 4
NEUTRAL = 100
# In whole hundredths, as published, so that a tie is exactly a tie.
HUNDREDTHS = np.rint(100 * PROPENSITIES).astype(int)


def assign(codes: np.ndarray) -> np.ndarray:
    """Each residue's state. Turns count as coil."""
    propensities = HUNDREDTHS[codes].T
    helix, strand = _segments(propensities, HELIX), _segments(propensities, STRAND)
    states = np.where(helix, HELIX, np.where(strand, STRAND, COIL))
    for start, end in _runs(helix & strand):
        states[start:end] = propensities[:COIL, start:end].sum(axis=1).argmax()
    states[_turns(codes, propensities)] = COIL
    return states


def _segments(propensities: np.ndarray, state: int) -> np.ndarray:
    """Where extended nuclei of this state lie, if they favour it enough, and more than its rival."""
    own, rival = propensities[state], propensities[HELIX + STRAND - state]
    formers, width = NUCLEUS[state]
    member = _covered(_window_sums(own > NEUTRAL, width) >= formers, width, len(own)).tolist()
    # A segment takes in the next residue while the tetrapeptide at that end averages at least 1.
    favourable = np.flatnonzero(_window_sums(own, TETRAPEPTIDE) >= TETRAPEPTIDE * NEUTRAL).tolist()
    for start in favourable:
        member[start + 3] |= member[start + 2]
    for start in reversed(favourable):
        member[start] |= member[start + 1]
    accepted = np.zeros(len(own), dtype=bool)
    for start, end in _runs(np.array(member)):
        accepted[start:end] = own[start:end].sum() > max(LEAST_MEAN[state] * (end - start), rival[start:end].sum())
    return accepted


def _turns(codes: np.ndarray, propensities: np.ndarray) -> np.ndarray:
    helix, strand, turn = (_window_sums(row, TETRAPEPTIDE) for row in propensities)
    places = [TURN_FREQUENCIES[codes[place : place + len(turn)], place] for place in range(TETRAPEPTIDE)]
    likely = np.prod(places, axis=0) > LEAST_TURN_PROBABILITY
    favoured = (turn > TETRAPEPTIDE * NEUTRAL) & (turn > helix) & (turn > strand)
    return _covered(likely & favoured, TETRAPEPTIDE, len(codes))


def _window_sums(values: np.ndarray, width: int) -> np.ndarray:
    totals = np.concatenate([[0], values.cumsum()])
    return totals[width:] - totals[:-width]


def _covered(starts: np.ndarray, width: int, length: int) -> np.ndarray:
    """The residues that lie in a window which starts at one of `starts`."""
    covered = np.zeros(length, dtype=bool)
    covered[np.flatnonzero(starts)[:, None] + np.arange(width)] = True
    return covered


def _runs(flags: np.ndarray) -> Iterator[tuple[int, int]]:
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return zip(edges[::2], edges[1::2], strict=True)
