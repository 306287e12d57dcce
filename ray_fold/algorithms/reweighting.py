"""From histograms to the density of states, and from that to averages at any temperature."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

FEW_BINS, POOLED = 400, 8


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
    portions = np.concatenate(shares)
    base = np.concatenate(log_weights) + np.log(portions)[:, None]
    mixture, _ = _mixture(base, _free_energies(base, portions, visits / visits.sum()))
    return Density(energies, np.log(visits) - mixture)


def _mixture(base: np.ndarray, free_energies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ln Σ share × weight / Z at each energy, and each ensemble's part of that sum."""
    terms = base + free_energies[:, None]
    largest = terms.max(axis=0)
    # The floor keeps the products below clear of denormal numbers, which are very slow.
    parts = np.exp(np.maximum(terms - largest, -100))
    totals = parts.sum(axis=0)
    return largest + np.log(totals), parts / totals


def _free_energies(base: np.ndarray, shares: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """−ln Z of each ensemble, set so that it explains its share of the visits."""
    if len(visits) > FEW_BINS:
        # The way from a poor guess takes dozens of steps, which cost far less on pooled bins.
        edges = np.arange(0, len(visits), POOLED)
        pooled = np.add.reduceat(visits, edges)
        guess = _free_energies(np.add.reduceat(base * visits, edges, axis=1) / pooled, shares, pooled)
    else:
        guess = np.log(shares) - logsumexp(base + np.log(visits), axis=1)

    def misfit(free_energies: np.ndarray) -> tuple[float, np.ndarray]:
        mixture, parts = _mixture(base, free_energies)
        return mixture @ visits - shares @ free_energies, parts @ visits - shares

    def curvature(free_energies: np.ndarray) -> np.ndarray:
        _, parts = _mixture(base, free_energies)
        # The last term pins the constant that all free energies may share.
        return np.diag(parts @ visits) - (parts * visits) @ parts.T + 1 / len(shares) ** 2

    return minimize(misfit, guess, jac=True, hess=curvature, method="trust-exact", options={"gtol": 1e-7}).x
