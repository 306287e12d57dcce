"""Multicanonical sampling: weights that flatten the histogram of energies."""

import numpy as np

from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.sampler import RangeParameters, Sampler
from ray_fold.kernels.acceptance import Ensemble
from ray_fold.models.base import Folds

PILOT_ROUNDS = 8
MOST_KNOTS = 400


class MulticanonicalParameters(RangeParameters):
    gain: float = parameter(
        0.05, "how far one round's histogram corrects the weights", 1e-6, 1, search=(0.003, 0.5), log=True
    )


class Multicanonical(Sampler):
    """Walkers share weights that flatten the energy histogram, so they cross freely from coils to the lowest folds.

    The weights are a bias on top of the hottest temperature, with knots from the lowest energy seen up to `top`,
    the usual energy at that temperature.
    """

    Parameters = MulticanonicalParameters
    parameters: MulticanonicalParameters

    def start(self, given: Folds | None) -> None:
        super().start(given)
        self.coldest, self.hottest = self.temperature_range
        self.width = 1.0 if self.model.discrete else self.coldest * np.sqrt(self.model.length) / 2
        self.top, self.gain = 0.0, self.parameters.gain
        self.bias, self.visited = np.zeros(1), np.ones(1, bool)

    def ensemble(self) -> Ensemble:
        lowest = self.top - self.width * (len(self.bias) - 1)
        return Ensemble(np.full(self.size, 1 / self.hottest), self.bias.copy(), lowest, self.width)

    def adapt(self, history: np.ndarray) -> None:
        if self.rounds <= PILOT_ROUNDS:
            self.top = float(history.max() if self.model.discrete else np.median(history))
            return
        depths = np.rint(np.maximum(self.top - history.ravel(), 0) / self.width).astype(np.int64)
        if depths.max() >= MOST_KNOTS:
            # The pilot was still untangling, far above any energy of interest.
            self.top, self.bias, self.visited = float(np.median(history)), np.zeros(1), np.ones(1, bool)
            return
        visits = np.bincount(depths, minlength=len(self.bias))[::-1]
        if added := len(visits) - len(self.bias):
            self.bias, self.visited = np.pad(self.bias, (added, 0), "edge"), np.pad(self.visited, (added, 0))
        self.visited |= visits > 0
        self.bias += self.gain * np.log1p(visits * self.visited.sum() / history.size)
        # An energy that no fold has had yet would fall ever further behind, and trap the first walker to find it.
        knots = np.arange(len(self.bias))
        self.bias = np.interp(knots, knots[self.visited], self.bias[self.visited])
        if not self.model.discrete:
            self._limit_slope()
        self.bias -= self.bias[-1]
        self.model.meter.charge(0, 30_000)

    def steady(self) -> None:
        self.gain *= 0.75

    def _limit_slope(self) -> None:
        """Near a minimum ln g falls without end. Stop following it at half the coldest temperature."""
        steepest = self.width * (2 / self.coldest - 1 / self.hottest)
        self.bias = np.concatenate([[0], np.cumsum(np.minimum(np.diff(self.bias), steepest))])
