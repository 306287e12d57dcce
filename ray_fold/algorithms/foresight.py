"""Regrowth on the square lattice, with a share of its rounds led by learned weights."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.regrowth import Regrowth, RegrowthParameters
from ray_fold.kernels.random import new_stream
from ray_fold.models.base import Folds
from ray_fold.models.hp.grid import HYDROPHOBIC
from ray_fold.models.hp.square.beam import LONGEST_CHAIN, grow, new_beam
from ray_fold.models.hp.square.weights import activations, plan_growth, shipped_network

FIRST_WIDTH, WIDENING = 12.0, 1.3
OPENING = 8
"""The first rounds all grow whole folds by the learned weights, which is enough for most short chains."""
KEPT_SHARES = 0.15, 0.65
"""The least and the most of the chain that stays put while its tails are regrown."""


class ForesightParameters(RegrowthParameters):
    learned: float = parameter(0.4, "share of the work that the learned weights lead", 0, 1)
    widest: int = parameter(250, "most partial folds that their beam keeps", 1, 100_000, search=(50, 2000), log=True)
    tails: float = parameter(0.5, "share of their rounds that regrow the tails, not the whole fold", 0, 1)


class Foresight(Regrowth):
    """Regrowth whose beam ranks partial folds by the room and the contacts that they leave, with learned weights."""

    Parameters = ForesightParameters
    parameters: ForesightParameters
    suits: ClassVar[tuple[str, ...]] = ("hp2d",)
    inherits = ("regrowth",)

    def start(self, given: Folds | None) -> None:
        super().start(given)
        self.growths, self.width = 0, FIRST_WIDTH
        self.lead = 0.0
        """The work by which the learned rounds are ahead of their share."""

    def advance(self, work: int) -> None:
        """The weights are blind to a few optima, such as those with several cores. The other rounds find these."""
        mark, share = self.model.meter.work, self.parameters.learned * (self.model.length <= LONGEST_CHAIN)
        if share and (self.lead <= 0 or self.growths < OPENING) and (self.starts or self.given is None):
            self._grow()
            self.lead += self.model.meter.work - mark
        else:
            super().advance(work)
        self.lead -= share * (self.model.meter.work - mark)

    def _grow(self) -> None:
        model, parameters, fold = self.model, self.parameters, self.fold.copy()
        (kind, place, merges), kept = self.random.random(3).tolist(), 0
        if self.given is not None or (self.starts and self.growths >= OPENING and kind < parameters.tails):
            kept = min(int(self.random.uniform(*KEPT_SHARES) * model.length), model.length - 2)
        low, stream = int(place * (model.length - kept)), new_stream(self.random)
        kinds = (model.grid.kinds == HYDROPHOBIC).astype(np.int64)
        schedule, situations = plan_growth(kinds, low, low + kept, stream)
        beam = new_beam(kinds, schedule, min(int(self.width), parameters.widest))
        weights = activations(shipped_network(), situations)[-1]
        count, graded = grow(beam, fold, low, low + kept, weights, merges < parameters.merging, 0, 1, stream)
        model.meter.charge(graded, 140 * graded + 1000 * len(schedule))
        self.growths, self.width = self.growths + 1, min(WIDENING * self.width, parameters.widest)
        if count and (energy := float(model.score(fold[None])[0])) <= self.energy:
            self.starts = self.starts or 1
            self._move_to(fold, energy)
