"""What every Monte Carlo search does: sweep its replicas, adapt, and quench the lowest folds that they pass."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ray_fold.algorithms.base import Algorithm, Relaxation
from ray_fold.algorithms.parameters import Parameters, parameter
from ray_fold.kernels.acceptance import Ensemble
from ray_fold.models.base import Folds, Model, Random, Scored

ROUND_WORK = 400_000
"""A round is long enough to hide Python's share, and short enough for frequent swaps and updates."""
SAMPLES = 16
"""Energies noted for each replica in a round."""


class SamplerParameters(Parameters):
    paper: ClassVar = {"relax": False, "restart": 0}

    replicas: int = parameter(16, "chains sampled side by side", 1, 1024, search=(4, 32), log=True)
    relax: bool = parameter(True, "off the lattice, quench copies of the lowest folds passed", search=False)
    restart: int = parameter(
        50_000, "least rounds, of about 0.4 ms, without a gain before a new start; 0 is never", 0, 10**12, search=False
    )


class RangeParameters(SamplerParameters):
    coldest: float | None = parameter(
        None, "lowest temperature; by default the model's", 1e-9, 1e12, search=(0.03, 0.35), log=True
    )
    hottest: float | None = parameter(
        None, "highest temperature; by default the model's", 1e-9, 1e12, search=(0.4, 1.5), log=True
    )


class Round(NamedTuple):
    ensemble: Ensemble
    history: np.ndarray
    lowest: Scored


class Sampler(Algorithm):
    """A subclass says which `ensemble` to sweep in, and how to `adapt` it."""

    Parameters: ClassVar[type[Parameters]] = SamplerParameters
    replicas: Scored

    def __init__(self, model: Model, parameters: Any, random: Random) -> None:
        super().__init__(model, parameters, random)
        self.size = min(parameters.replicas, model.largest_batch)
        self.quench = Relaxation()
        self.quench_debt = 0
        self.rounds = self.last_gain = self.last_start = 0

    @property
    def temperature_range(self) -> tuple[float, float]:
        """The user's ends, or the model's. An end that the user left out gives way to one that they set."""
        cold, hot = self.model.temperature_range(self.replicas.energies)
        coldest, hottest = self.parameters.coldest, self.parameters.hottest
        low, high = sorted((coldest or min(cold, hottest or cold), hottest or max(hot, coldest or hot)))
        return low, high

    @abstractmethod
    def ensemble(self) -> Ensemble: ...

    def exchange(self) -> None:
        """A step between sweeps that keeps detailed balance."""

    def adapt(self, history: np.ndarray) -> None:
        """Learn from a round's energies. Averages are only taken while this is not called."""

    def steady(self) -> None:
        """Adapt more gently from now on, as a measurement asks whenever its stages lengthen."""

    def start(self, given: Folds | None) -> None:
        super().start(given)
        self._draw_replicas()

    def _draw_replicas(self) -> None:
        self.last_gain = self.last_start = self.rounds
        folds = self.fresh(self.size)
        self.replicas = Scored(folds, self.model.score(folds))

    def sample(self) -> Round:
        ensemble = self.ensemble()
        stride = max(int(ROUND_WORK / (SAMPLES * self.size * self.model.move_work)), 1)
        history, lowest = self.model.sweep(self.replicas, ensemble, SAMPLES, stride, self.random)
        self.exchange()
        self.rounds += 1
        return Round(ensemble, history, lowest)

    def advance(self, work: int) -> None:
        before = self.model.meter.work
        if self.quench.batch is not None:
            self._note(self.quench.advance(self.model, work, self.random))
            # Quenches get a quarter of the work.
            self.quench_debt += 3 * (self.model.meter.work - before)
            return
        _, history, lowest = self.sample()
        self._note(lowest)
        self.adapt(history)
        if self.parameters.restart and self.rounds - self.last_gain > max(
            self.parameters.restart, 2 * (self.last_gain - self.last_start)
        ):
            self.forget()
            self._draw_replicas()
        self.quench_debt -= self.model.meter.work - before
        if self.parameters.relax and not self.model.discrete and self.quench_debt <= 0:
            self.quench.begin(lowest.folds, self.lowest)

    def _note(self, batch: Scored) -> None:
        if self.record(batch):
            self.last_gain = self.rounds

    def take(self, elites: Scored) -> list[int]:
        """An elite that is lower than anything seen here replaces the highest replica."""
        if elites.energies[0] >= self.lowest - self.model.least_gain:
            return []
        place = self.place_for_elite()
        self.replicas.folds[place], self.replicas.energies[place] = elites.folds[0], elites.energies[0]
        return [0]

    def place_for_elite(self) -> int:
        return int(self.replicas.energies.argmax())
