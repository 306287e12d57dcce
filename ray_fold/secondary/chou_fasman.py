"""Chou and Fasman's rules: nucleate helices and strands, extend them, settle overlaps, then place turns."""

from collections.abc import Sequence

import numpy as np

from ray_fold.secondary.residues import OUTSIDE, PROPENSITIES, TURN_FREQUENCIES

HELIX, STRAND, COIL = range(3)
NUCLEUS = {HELIX: (4, 6), STRAND: (3, 5)}
"""So many formers among so many residues start a segment."""

LEAST_MEAN = {HELIX: 103, STRAND: 105}
LEAST_TURN_PROBABILITY = 7.5e-5
TETRAPEPTIDE = 4
NEUTRAL = 100
# In whole hundredths, as published, so that a tie is exactly a tie.
HUNDREDTHS = np.rint(100 * PROPENSITIES).astype(int)


def assign(chains: Sequence[np.ndarray]) -> np.ndarray:
    """The state of each residue of the chains of codes, one chain after another. Turns count as coil."""
    # All chains are done at once, with a place between them that no window may cover.
    gap = np.array([OUTSIDE], np.uint8)
    codes = np.concatenate([part for chain in chains for part in (chain, gap)])
    propensities = HUNDREDTHS[codes].T
    helix, strand = _segments(codes, propensities, HELIX), _segments(codes, propensities, STRAND)
    both = helix & strand
    states = np.where(helix, HELIX, np.where(strand, STRAND, COIL))
    states[both & (_run_sums(both, propensities[STRAND] - propensities[HELIX]) > 0)] = STRAND
    states[_turns(codes, propensities)] = COIL
    return states[codes != OUTSIDE]


def _segments(codes: np.ndarray, propensities: np.ndarray, state: int) -> np.ndarray:
    """Where extended nuclei of this state lie, if they favour it enough, and more than its rival."""
    own, rival = propensities[state], propensities[HELIX + STRAND - state]
    formers, width = NUCLEUS[state]
    nuclei = (_window_sums(own > NEUTRAL, width) >= formers) & _unbroken(codes, width)
    # A segment takes in the next residue while the tetrapeptide at that end averages at least 1.
    favourable = (_window_sums(own, TETRAPEPTIDE) >= TETRAPEPTIDE * NEUTRAL) & _unbroken(codes, TETRAPEPTIDE)
    member = _extended(_covered(nuclei, width, len(codes)), favourable)
    member = _extended(member[::-1], favourable[::-1])[::-1]
    return member & (_run_sums(member, own - LEAST_MEAN[state]) > 0) & (_run_sums(member, own - rival) > 0)


def _extended(member: np.ndarray, favourable: np.ndarray) -> np.ndarray:
    """The members, and all that follow one through the ends of favourable windows."""
    places, passable = np.arange(len(member)), member.copy()
    passable[TETRAPEPTIDE - 1 :] |= favourable
    last_member, last_barrier = (np.maximum.accumulate(np.where(each, places, -1)) for each in (member, ~passable))
    return last_member > last_barrier


def _turns(codes: np.ndarray, propensities: np.ndarray) -> np.ndarray:
    helix, strand, turn = (_window_sums(row, TETRAPEPTIDE) for row in propensities)
    places = [TURN_FREQUENCIES[codes[place : place + len(turn)], place] for place in range(TETRAPEPTIDE)]
    likely = np.prod(places, axis=0) > LEAST_TURN_PROBABILITY
    favoured = (turn > TETRAPEPTIDE * NEUTRAL) & (turn > helix) & (turn > strand)
    return _covered(likely & favoured & _unbroken(codes, TETRAPEPTIDE), TETRAPEPTIDE, len(codes))


def _window_sums(values: np.ndarray, width: int) -> np.ndarray:
    totals = np.concatenate([[0], values.cumsum()])
    return totals[width:] - totals[:-width]


def _unbroken(codes: np.ndarray, width: int) -> np.ndarray:
    return _window_sums(codes == OUTSIDE, width) == 0


def _covered(starts: np.ndarray, width: int, length: int) -> np.ndarray:
    """The residues that lie in a window which starts at one of `starts`."""
    covered = np.zeros(length, dtype=bool)
    covered[np.flatnonzero(starts)[:, None] + np.arange(width)] = True
    return covered


def _run_sums(flags: np.ndarray, values: np.ndarray) -> np.ndarray:
    """At each place, the sum of the values over its run of equal flags."""
    runs = np.cumsum(np.diff(flags, prepend=False))
    return np.bincount(runs, values)[runs]
