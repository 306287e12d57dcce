"""The accept/reject rule of every sampler (Metropolis et al. 1953; Hastings 1970)."""

import math
from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline
from ray_fold.kernels.random import Stream, uniform


class Ensemble(NamedTuple):
    """Replica r visits a fold of energy E in proportion to exp(−betas[r]·E − bias(E)).

    `bias` is given at the energies `lowest`, `lowest + width`, …; it is linear between them and
    constant beyond. A flat-histogram method sets it to ln g.
    """

    betas: np.ndarray
    bias: np.ndarray
    lowest: float
    width: float


def canonical(temperatures: np.ndarray) -> Ensemble:
    """One Boltzmann distribution a replica."""
    return Ensemble(1.0 / np.asarray(temperatures, dtype=np.float64), np.zeros(1), 0.0, 1.0)


@inline
def log_weight(ensemble: Ensemble, replica: int, energy: float) -> float:
    last = len(ensemble.bias) - 1
    if last == 0:
        return -ensemble.betas[replica] * energy
    place = min(max((energy - ensemble.lowest) / ensemble.width, 0.0), float(last))
    left = min(int(place), last - 1)
    bias = ensemble.bias[left] + (place - left) * (ensemble.bias[left + 1] - ensemble.bias[left])
    return -ensemble.betas[replica] * energy - bias


@inline
def accepts(stream: Stream, log_odds: float) -> bool:
    """True with probability min(1, exp(log_odds)); never for NaN.

    `log_odds` is the change in log weight plus ln(reverse proposal probability / forward probability).
    """
    if log_odds >= 0:
        return True
    chance = uniform(stream)
    # exp(x) < 1 / (1 − x + x²/2 − x³/6) for x < 0, which turns most moves down without the exponential.
    bound = 1 - log_odds * (1 - log_odds * (0.5 - log_odds / 6))
    return chance * bound < 1 and chance < math.exp(log_odds)


def highest_accepted(energies: np.ndarray, temperature: float, random: np.random.Generator) -> np.ndarray:
    """The same rule drawn ahead of symmetric moves: the energy below which each is accepted."""
    return energies + temperature * random.standard_exponential(len(energies))
