"""The statistics of comparing stochastic searches."""

from collections.abc import Mapping

import numpy as np
from scipy import special

CONFIDENCE = 0.95
RESAMPLES = 2000
FEWEST_RESAMPLED = 5
"""Limits from fewer runs would be far too narrow."""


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
    if len(costs) < FEWEST_RESAMPLED:
        return estimate, None, None
    random, ratios = np.random.default_rng(0), []
    for count in np.diff([*range(0, RESAMPLES, max(2**20 // len(costs), 1)), RESAMPLES]):
        drawn = random.integers(len(costs), size=(count, len(costs)))
        successes = reached[drawn].sum(axis=1)
        ratios.append(np.divide(costs[drawn].sum(axis=1), successes, where=successes > 0, out=np.full(count, np.inf)))
    tail = round(RESAMPLES * (1 - CONFIDENCE) / 2)
    low, high = np.sort(np.concatenate(ratios))[[tail - 1, -tail]].tolist()
    return estimate, low, high if np.isfinite(high) else None


def explained_shares(groupings: Mapping[str, np.ndarray], scores: np.ndarray) -> dict[str, float]:
    """The share of the variance of the scores' ranks that each way of grouping them explains, less chance.

    The one that explains most goes first, and the others get only what it leaves. Otherwise a grouping that merely
    goes along with it would seem to matter too.
    """
    ordered = np.sort(scores)
    left = (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")).astype(float)
    members = {name: np.unique(groups, return_inverse=True)[1] for name, groups in groupings.items()}
    shares, freedom = dict.fromkeys(groupings, 0.0), len(scores) - 1
    whole = variance = float(left.var(ddof=1))
    while fits := {name: _fit(each, left, freedom) for name, each in members.items() if each.max() < freedom}:
        name = min(fits, key=lambda name: fits[name][0])
        if fits[name][0] >= variance:
            break
        shares[name] = (variance - fits[name][0]) / whole
        variance, left = fits[name]
        freedom -= int(members.pop(name).max())
    return shares


def _fit(members: np.ndarray, values: np.ndarray, freedom: int) -> tuple[float, np.ndarray]:
    """The variance within groups that are numbered from 0, and each value less its group's mean."""
    left = values - (np.bincount(members, values) / np.bincount(members))[members]
    return float((left**2).sum() / (freedom - members.max())), left


def holm(p_values: np.ndarray, family: int) -> np.ndarray:
    """Holm's correction. Tests of the family that were not made count as showing nothing."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (family - np.arange(len(order))))
    return np.minimum(adjusted, 1)
