"""Simulated annealing that learns where to be slow."""

import numpy as np

from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.sampler import RangeParameters, Sampler
from ray_fold.kernels.acceptance import Ensemble, canonical
from ray_fold.models.base import Folds

LONGEST_RUN = 100_000
"""Rounds. Runs stop lengthening here, at about a minute, so that a long search keeps restarting."""


class AnnealingParameters(RangeParameters):
    levels: int = parameter(20, "temperatures on the way down", 2, 1000, search=(8, 60), log=True)
    focus: float = parameter(0.8, "share of a run's steps that is spent by heat capacity, not evenly", 0, 1)
    growth: float = parameter(1.5, "how much longer each run is than the last", 1, 10, search=(1, 3))


class Annealing(Sampler):
    """A quick pilot cooling finds the heat-capacity peak; later, longer coolings spend their steps there."""

    Parameters = AnnealingParameters
    parameters: AnnealingParameters

    def start(self, given: Folds | None) -> None:
        super().start(given)
        cold, hot = self.temperature_range
        levels = self.parameters.levels
        self.temperatures = np.geomspace(hot, cold, levels)
        self.heat_capacity = np.zeros(levels)
        self.stays = np.full(levels, 2)
        self.run_length = float(self.stays.sum())
        self.level = self.stayed = 0

    def ensemble(self) -> Ensemble:
        return canonical(np.full(self.size, self.temperatures[self.level]))

    def adapt(self, history: np.ndarray) -> None:
        self.stayed += 1
        if self.stayed < self.stays[self.level]:
            return
        # Measured last, once the level has settled, and by the median, which one tangled replica cannot sway.
        self.heat_capacity[self.level] += np.median(history.var(axis=1)) / self.temperatures[self.level] ** 2
        self.level, self.stayed = (self.level + 1) % len(self.stays), 0
        if self.level == 0:
            self._plan_run()

    def _plan_run(self) -> None:
        focus, measured = self.parameters.focus, np.nan_to_num(self.heat_capacity, posinf=0) + 1e-12
        self.run_length = min(self.run_length * self.parameters.growth, LONGEST_RUN)
        shares = focus * measured / measured.sum() + (1 - focus) / len(measured)
        self.stays = np.ceil(self.run_length * shares).astype(np.int64)
        self.heat_capacity = measured / 2
        self.forget()
