"""A sampler run for its averages: no migration, no quenching, and nothing adapts while energies are counted."""

from typing import Literal

import numpy as np
from pydantic import SerializeAsAny

from ray_fold.algorithms import built_in
from ray_fold.algorithms.base import Algorithm
from ray_fold.algorithms.parameters import Parameters
from ray_fold.algorithms.sampler import Sampler
from ray_fold.models.base import Folds, Model, Random

FIRST_STAGE = 16
"""Rounds. Each stage is twice the last, and adapts for its first quarter."""
STAGES_KEPT = 3
"""Earlier ones, an eighth of the run at most, are the burn-in."""
PENDING_ROUNDS = 64


class MeasurementParameters(Parameters):
    sampler: Literal["multicanonical", "tempering"]
    settings: SerializeAsAny[Parameters]
    bin_width: float


class Measurement(Algorithm):
    """Counts the energies that a sampler visits, in stages of fixed weights.

    Each of `stages` is a dict of the ensemble's fields, the bins seen and their counts.
    """

    Parameters = MeasurementParameters
    parameters: MeasurementParameters

    def __init__(self, model: Model, parameters: MeasurementParameters, random: Random) -> None:
        super().__init__(model, parameters, random)
        sampler = built_in(parameters.sampler)(model, parameters.settings, random)
        assert isinstance(sampler, Sampler)
        self.sampler = sampler
        self.stage_length, self.round = FIRST_STAGE, 0
        self.stages: list[dict] = []
        self.pending: list[np.ndarray] = []

    @property
    def relaxes(self) -> bool:
        return False

    def start(self, given: Folds | None) -> None:
        self.sampler.start(given)

    def advance(self, work: int) -> None:
        ensemble, history, _ = self.sampler.sample()
        self.round += 1
        if self.round <= self.stage_length // 4:
            self.sampler.adapt(history)
            return
        if self.round == self.stage_length // 4 + 1:
            empty = {"bins": np.empty(0, np.int64), "counts": np.empty(0)}
            self.stages = [*self.stages[1 - STAGES_KEPT :], ensemble._asdict() | empty]
        self.pending.append(history.ravel())
        if len(self.pending) == PENDING_ROUNDS or self.round == self.stage_length:
            self._count_pending()
        if self.round == self.stage_length:
            self.stage_length, self.round = 2 * self.stage_length, 0
            self.sampler.steady()

    def _count_pending(self) -> None:
        stage = self.stages[-1]
        fresh = np.rint(np.minimum(np.concatenate(self.pending), 1e9) / self.parameters.bin_width).astype(np.int64)
        bins, places = np.unique(np.concatenate([stage["bins"], fresh]), return_inverse=True)
        stage["bins"], stage["counts"] = (
            bins,
            np.bincount(places, np.concatenate([stage["counts"], np.ones(len(fresh))])),
        )
        self.pending = []
        self.model.meter.charge(0, 40 * len(places))
