"""How well predictions agree with labels. Unlabelled residues count for nothing."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from ray_fold.secondary.chains import UNLABELLED
from ray_fold.secondary.residues import STATES

CALIBRATION_BINS = 10


def confusion(labels: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Counts of residues, a row for each label and a column for each predicted state."""
    size = len(STATES)
    return np.bincount(labels * size + states, minlength=size * size)[: size * size].reshape(size, size)


def matthews(counts: np.ndarray) -> list[float]:
    """For each state against the others, the correlation of labels and predictions; 0 if either never varies."""
    total, true, predicted = float(counts.sum()), counts.sum(axis=1), counts.sum(axis=0)
    spread = np.sqrt((total - true) * true * (total - predicted) * predicted)
    return ((total * counts.diagonal() - true * predicted) / np.maximum(spread, 1)).tolist()


def log_loss(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean of −ln p of the true state."""
    [kept] = np.nonzero(labels != UNLABELLED)
    return float(-np.log(np.maximum(probabilities[kept, labels[kept]], 1e-12), dtype=float).mean())


def calibration_error(labels: np.ndarray, states: np.ndarray, confidence: np.ndarray) -> float:
    """The gap between confidence and accuracy in equal bins of confidence, averaged over residues."""
    kept = labels != UNLABELLED
    bins = np.minimum((confidence[kept] * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, weights=((labels == states) - confidence)[kept])).sum() / kept.sum())


def segment_overlap(chains: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    """The 1999 form of SOV, from 0 to 1, over all chains' (labels, states). An unlabelled residue ends a segment."""
    score, total = 0.0, 0
    for labels, states in chains:
        predicted = _segments(np.where(labels == UNLABELLED, UNLABELLED, states).tolist())
        for true in dict.fromkeys(_segments(labels.tolist())):
            if (label := labels[true.start]) != UNLABELLED:
                partners = dict.fromkeys(predicted[place] for place in true if states[place] == label)
                score += len(true) * sum(_overlap(true, partner) for partner in partners)
                total += len(true) * max(1, len(partners))
    return score / total


def _segments(states: Sequence[int]) -> list[range]:
    """For each residue, the run of equal states that it lies in."""
    segments: list[range] = []
    for _, run in itertools.groupby(states):
        length = len(list(run))
        segments += [range(len(segments), len(segments) + length)] * length
    return segments


def _overlap(true: range, predicted: range) -> float:
    shared = min(true.stop, predicted.stop) - max(true.start, predicted.start)
    spanned = len(true) + len(predicted) - shared
    allowance = min(spanned - shared, shared, len(true) // 2, len(predicted) // 2)
    return (shared + allowance) / spanned
