"""Three classifiers over standardised features. Each is a few arrays, and gives the log odds of being conserved."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

PLAIN_K = 65
"""About the square root of the waters that there are to train on."""
CLIPPED_SHARE = 0.005


class Scale(NamedTuple):
    """Standardises features. It keeps them in the range that training saw, and takes the mean for an unknown."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray) -> Self:
        known = np.where(np.isnan(features).all(axis=0), 0, features)
        low, high = np.nanquantile(known, [CLIPPED_SHARE, 1 - CLIPPED_SHARE], axis=0)
        clipped = np.clip(known, low, high)
        return cls(low, high, np.nanmean(clipped, axis=0), np.where(high > low, np.nanstd(clipped, axis=0), 1))

    def apply(self, features: np.ndarray) -> np.ndarray:
        return np.nan_to_num((np.clip(features, self.low, self.high) - self.mean) / self.deviation)


class Logistic(NamedTuple):
    """Logistic regression with a ridge penalty."""

    weights: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, points: np.ndarray, conserved: np.ndarray, penalty: float = 1.0) -> Self:
        """By Newton's method. The intercept's slight penalty keeps it finite when all waters are of one class."""
        design, penalties = np.c_[points, np.ones(len(points))], np.r_[np.full(points.shape[1], penalty), 1e-2]
        weights = np.zeros(len(penalties))
        for _ in range(50):
            chances = expit(design @ weights)
            curvature = (design.T * (chances * (1 - chances))) @ design + np.diag(penalties)
            weights -= (step := np.linalg.solve(curvature, design.T @ (chances - conserved) + penalties * weights))
            if np.abs(step).max() < 1e-6:
                break
        return cls(weights[:-1], float(weights[-1]))

    def log_odds(self, points: np.ndarray) -> np.ndarray:
        return points @ self.weights + self.intercept


class Bayes(NamedTuple):
    """The discriminant Σ Cᵢ log P(xᵢ | class) + log prior, with Gaussian likelihoods: naive Bayes if all C are 1."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    prior: float

    @classmethod
    def fit(cls, points: np.ndarray, conserved: np.ndarray, weights: np.ndarray) -> Self:
        # One average water more in each class keeps a feature that is constant in it from deciding alone.
        members = np.stack([~conserved, conserved]).astype(np.float64)
        counts = members.sum(axis=1, keepdims=True) + 1
        means = members @ points / counts
        variances = (members @ points**2 + 1) / counts - means**2
        return cls(weights, means, variances, float(np.log(counts[1, 0] / counts[0, 0])))

    def evidence(self, points: np.ndarray) -> np.ndarray:
        """Each feature's log likelihood ratio."""
        displaced, conserved = -0.5 * (
            (points - self.means[:, None]) ** 2 / self.variances[:, None] + np.log(self.variances[:, None])
        )
        return conserved - displaced

    def log_odds(self, points: np.ndarray) -> np.ndarray:
        return self.evidence(points) @ self.weights + self.prior


class Neighbours(NamedTuple):
    """The vote of the k nearest known waters, with each axis stretched by its weight."""

    weights: np.ndarray
    k: int
    known: np.ndarray
    """The known waters, stretched, along the axes that have any weight."""
    conserved: np.ndarray
    families: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, conserved: np.ndarray, families: np.ndarray, weights: np.ndarray, k: int) -> Self:
        return cls(weights, k, (points * weights)[:, weights > 0].astype(np.float32), conserved, families)

    def log_odds(self, points: np.ndarray, families: np.ndarray | None = None) -> np.ndarray:
        """Given the points' families, none hears from its own."""
        from ray_fold.water.neighbours import votes

        stretched = (points * self.weights)[:, self.weights > 0]
        own = np.full(len(points), -1) if families is None else families
        return votes(stretched, own, self.known, self.families, self.conserved, int(self.k))


def log_loss(log_odds: np.ndarray, conserved: np.ndarray) -> float:
    against = np.where(conserved, -log_odds, log_odds)
    return float(np.mean(np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))))
