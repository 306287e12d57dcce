"""How well predictions agree with labels. Unlabelled residues count for nothing."""

from collections.abc import Sequence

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


def segment_overlap(labels: np.ndarray, states: np.ndarray, lengths: Sequence[int]) -> float:
    """The 1999 form of SOV, from 0 to 1, over chains of these lengths. An unlabelled residue ends a segment."""
    ends = np.cumsum(lengths)
    labels, states = (np.insert(each, ends, UNLABELLED) for each in (labels, states))
    true, predicted = _segments(labels), _segments(np.where(labels == UNLABELLED, UNLABELLED, states))
    # Two segments of one state share one stretch of residues, over which neither's number changes.
    agreeing = (labels == states) & (labels != UNLABELLED)
    _, firsts, shared = np.unique((true + predicted)[agreeing], return_index=True, return_counts=True)
    owners, sizes = true[agreeing][firsts], np.bincount(true, labels != UNLABELLED)
    own, other = sizes[owners], np.bincount(predicted)[predicted[agreeing][firsts]]
    spanned = own + other - shared
    allowance = np.min([spanned - shared, shared, own // 2, other // 2], axis=0)
    total = sizes @ np.maximum(np.bincount(owners, minlength=len(sizes)), 1)
    return float(own @ ((shared + allowance) / spanned) / total)


def _segments(states: np.ndarray) -> np.ndarray:
    """For each residue, the number of the run of equal states that it lies in."""
    return np.cumsum(np.diff(states, prepend=states[0]) != 0)
