"""From histograms to the density of states, and from that to averages at any temperature."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax


class Density(NamedTuple):
    """ln g at some energies, up to a constant."""

    energies: np.ndarray
    logs: np.ndarray

    def averages(self, temperatures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean energy, and the heat capacity: the energy's variance over T²."""
        shares = softmax(self.logs - self.energies / temperatures[:, None], axis=1)
        means = shares @ self.energies
        return means, (shares * (self.energies - means[:, None]) ** 2).sum(axis=1) / temperatures**2


def combine(stages: list[dict[str, Any]], bin_width: float) -> Density:
    """The density most likely to have given all the stages' histograms (Ferrenberg and Swendsen's method)."""
    bins, places = np.unique(np.concatenate([stage["bins"] for stage in stages]), return_inverse=True)
    energies, visits = bins * bin_width, np.bincount(places, np.concatenate([stage["counts"] for stage in stages]))
    log_weights, shares = [], []
    for stage in stages:
        knots = stage["lowest"] + stage["width"] * np.arange(len(stage["bias"]))
        betas, replicas = np.unique(stage["betas"], return_counts=True)
        log_weights.append(-np.outer(betas, energies) - np.interp(energies, knots, stage["bias"]))
        shares.append(replicas / replicas.sum() * stage["counts"].sum() / visits.sum())
    mixture = _solve_mixture(np.concatenate(log_weights), np.concatenate(shares), visits / visits.sum())
    return Density(energies, np.log(visits) - mixture)


def _solve_mixture(log_weights: np.ndarray, shares: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """ln Σ share × weight / Z at each energy, with each ensemble's Z set so that it explains its share of visits."""
    base = log_weights + np.log(shares)[:, None]

    def misfit(free_energies: np.ndarray) -> tuple[float, np.ndarray]:
        terms = base + free_energies[:, None]
        return logsumexp(terms, axis=0) @ visits - shares @ free_energies, softmax(terms, axis=0) @ visits - shares

    def curvature(free_energies: np.ndarray) -> np.ndarray:
        owners = softmax(base + free_energies[:, None], axis=0)
        # The last term pins the constant that all free energies may share.
        return np.diag(owners @ visits) - (owners * visits) @ owners.T + 1 / len(shares) ** 2

    guess = -logsumexp(log_weights + np.log(visits), axis=1)
    solution = minimize(misfit, guess, jac=True, hess=curvature, method="trust-exact", options={"gtol": 1e-8})
    return logsumexp(base + solution.x[:, None], axis=0)
