"""The statistics of comparing stochastic searches."""

import numpy as np
from scipy import special

CONFIDENCE = 0.95
RESAMPLES = 2000


def mean_interval(values: np.ndarray, confidence: float = CONFIDENCE) -> tuple[float, float]:
    """Student's confidence limits of a mean."""
    half = special.stdtrit(len(values) - 1, (1 + confidence) / 2) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)


def expected_cost(costs: np.ndarray, reached: np.ndarray) -> tuple[float | None, float | None, float | None]:
    """The cost of reaching a target if each failed run is restarted, with bootstrap limits. None is unbounded.

    It is all that was spent, by the runs that failed too, over the number of successes.
    """
    if not reached.any():
        return None, None, None
    estimate = float(costs.sum() / reached.sum())
    if len(costs) < 2:
        return estimate, None, None
    random, ratios = np.random.default_rng(0), []
    for count in np.diff([*range(0, RESAMPLES, max(2**20 // len(costs), 1)), RESAMPLES]):
        drawn = random.integers(len(costs), size=(count, len(costs)))
        successes = reached[drawn].sum(axis=1)
        ratios.append(np.divide(costs[drawn].sum(axis=1), successes, where=successes > 0, out=np.full(count, np.inf)))
    tail = round(RESAMPLES * (1 - CONFIDENCE) / 2)
    low, high = np.sort(np.concatenate(ratios))[[tail - 1, -tail]].tolist()
    return estimate, low, high if np.isfinite(high) else None


def explained_share(groups: np.ndarray, scores: np.ndarray) -> float:
    """The share of the variance of the scores' ranks that lies between the groups, less what chance would put there."""
    ordered, members = np.sort(scores), np.unique(groups, return_inverse=True)[1]
    ranks = np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")
    means = np.bincount(members, ranks) / np.bincount(members)
    if len(means) == len(ranks):
        return 0.0
    within = ((ranks - means[members]) ** 2).sum() / (len(ranks) - len(means))
    return max(float(1 - within / ranks.var(ddof=1)), 0.0)


def holm(p_values: np.ndarray, family: int) -> np.ndarray:
    """Holm's correction. Tests of the family that were not made count as showing nothing."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (family - np.arange(len(order))))
    return np.minimum(adjusted, 1)
