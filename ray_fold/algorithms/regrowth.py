"""Growing and regrowing a lattice fold by beam search."""

import functools
import math
from typing import ClassVar

import numpy as np

from ray_fold.algorithms.base import Algorithm
from ray_fold.algorithms.parameters import Parameters, parameter
from ray_fold.kernels.acceptance import canonical
from ray_fold.models.base import Folds, Scored
from ray_fold.models.hp.guide import Guide, core_radius
from ray_fold.models.hp.model import HPModel

SHORTEST_BRIDGE, LONGEST_BRIDGE = 6, 40
LONGEST_TAILS = 200
WALKING_MOVES = 200
"""The attempts of a walk, for each residue."""
FIRST_WIDTH = 24
"""The beam starts this narrow and widens with each round, so that an easy chain is done at once."""
WIDER_START = 4
"""How much wider the beam is for a whole fold."""
CHARGE_SPREAD = 0.5
"""Each round scales each charge at random, by at most this log: no one setting suits every sequence."""
SKEW = 6.0
"""On the square lattice, a round's skew is up to this many times the surplus of odd H over even, as a share of all."""


class RegrowthParameters(Parameters):
    width: int = parameter(80, "partial folds that the beam keeps", 1, 5000, search=(20, 500), log=True)
    patience: int = parameter(
        50, "rounds without a gain before the first new start", 1, 1_000_000, search=(10, 1000), log=True
    )
    bridges: float = parameter(0.3, "share of the rounds that regrow an inner stretch, not the tails", 0, 1)
    temperature: float = parameter(0.2, "temperature at which a worse fold is accepted", 0, 10, search=(0, 0.6))
    walks: float = parameter(0.15, "share of the rounds that end with a walk by pull moves", 0, 1)
    merging: float = parameter(0.5, "share of the rounds that merge folds which differ only in their P", 0, 1)
    stray: float = parameter(1.5, "how far the guessed core may lie from the fold's own", 0, 100, search=(0.3, 2.5))
    pull: float = parameter(0.3, "charge for an H outside the guessed core", 0, 10, search=(0.1, 0.8))
    push: float = parameter(0.4, "charge for a P inside the guessed core", 0, 10, search=(0.1, 0.8))
    firmness: float = parameter(
        12.0, "the most by which a round multiplies those two, in 3D", 1, 1000, search=(1, 30), log=True
    )
    cover: float = parameter(0.45, "charge for a P beside an H", 0, 10, search=(0.1, 0.8))
    habit: float = parameter(0.1, "charge for an H that stays on its site", 0, 10, search=(0, 0.4))


class Regrowth(Algorithm):
    """A beam search grows a fold, and then regrows its tails or an inner stretch while the rest stays put."""

    Parameters = RegrowthParameters
    parameters: RegrowthParameters
    model: HPModel
    suits: ClassVar[tuple[str, ...]] = ("hp",)
    fixtures: ClassVar[tuple[str, ...]] = (*Algorithm.fixtures, "most_skew")
    relaxes = False
    head_start = 20

    def start(self, given: Folds | None) -> None:
        super().start(given)
        self.radius = core_radius(self.model.lattice, len(self.model.hydrophobic))
        self.fold, self.energy = np.zeros(self.model.length - 1, np.int8), math.inf
        self.lowest_ever = math.inf
        self.rounds = self.starts = self.stalled = 0

    @functools.cached_property
    def most_skew(self) -> float:
        lattice, core = self.model.lattice, self.model.hydrophobic
        return (
            SKEW * (2 * float(np.mean(core % 2)) - 1)
            if lattice.bipartite and lattice.dimensions == 2 and len(core)
            else 0.0
        )

    def advance(self, work: int) -> None:
        self.rounds, self.stalled = self.rounds + 1, self.stalled + 1
        width = min(self.parameters.width, FIRST_WIDTH + self.rounds)
        # Patience of 1, 2, 1, 4, … times the first suits easy chains and hard ones alike.
        if not self.starts or self.stalled > self.parameters.patience * (self.starts & -self.starts):
            self._start_anew(WIDER_START * width)
            return
        fold, energy = self._regrow(*self._stretch(), self.parameters.stray * self.random.random(), width)
        if energy < math.inf and self.random.random() < self.parameters.walks:
            fold, energy = self._shaken(fold)
        if energy - self.energy <= self.parameters.temperature * self.random.standard_exponential():
            self._move_to(fold, energy)

    def take(self, elites: Scored) -> list[int]:
        """Go on from an elite that beats every fold seen here. Taking more would leave all islands on one fold."""
        if not self.starts or elites.energies[0] >= self.lowest_ever:
            return []
        self.fold, self.stalled = elites.folds[0].copy(), 0
        self.energy = self.lowest = self.lowest_ever = float(elites.energies[0])
        return [0]

    def _start_anew(self, width: int) -> None:
        self.starts, energy = self.starts + 1, math.inf
        self.forget()
        if self.given is None:
            seed = int(self.random.integers(self.model.length))
            fold, energy = self._regrow(seed, seed, False, 0.7 * self.radius, width)
        if energy == math.inf:
            folds = self.fresh(1)
            fold, energy = folds[0], float(self.model.score(folds)[0])
        self._move_to(fold, energy)

    def _shaken(self, fold: np.ndarray) -> tuple[np.ndarray, float]:
        """The lowest fold of a short walk by pull moves, which share none of the beam's blind spots."""
        model = self.model
        warmth = canonical(np.array([self.random.uniform(*model.temperatures)]))
        moves = WALKING_MOVES * model.length
        lowest = model.sweep(Scored(fold[None], np.empty(1)), warmth, 1, moves, self.random).lowest
        return lowest.folds[0], float(lowest.energies[0])

    def _stretch(self) -> tuple[int, int, bool]:
        """Two residues, and whether to regrow those between them or those outside them."""
        length, (kind, size, place) = self.model.length, self.random.random(3).tolist()
        if kind < self.parameters.bridges and length > 2:
            grown = min(SHORTEST_BRIDGE + int(size * (LONGEST_BRIDGE - SHORTEST_BRIDGE)), length - 2)
            low = int(place * (length - grown - 1))
            return low, low + grown + 1, True
        grown = min(max(int((0.2 + 0.8 * size) * min(length, LONGEST_TAILS)) - 2, 1), length - 1)
        low = int(place * (grown + 1))
        return low, low + length - grown - 1, False

    def _regrow(self, low: int, high: int, bridge: bool, stray: float, width: int) -> tuple[np.ndarray, float]:
        model, parameters, fold = self.model, self.parameters, self.fold.copy()
        boxiness, firm, skew, *draws = self.random.random(6).tolist()
        # The best cores on a plane are ragged, and firm walls would rule them out.
        walls = parameters.firmness**firm if model.lattice.dimensions == 3 else 1.0
        charges = walls * parameters.pull, walls * parameters.push, parameters.cover
        pull, push, cover = (
            charge * math.exp(CHARGE_SPREAD * (2 * draw - 1)) for charge, draw in zip(charges, draws, strict=True)
        )
        guide = Guide(
            model.lattice.dimensions,
            self.radius,
            stray,
            boxiness,
            pull,
            push,
            cover,
            parameters.habit,
            self.random.random() < parameters.merging,
            min(max(skew * self.most_skew, -1.0), 1.0),
        )
        return fold, model.regrow(fold, low, high, bridge, guide, width, self.random)

    def _move_to(self, fold: np.ndarray, energy: float) -> None:
        self.fold, self.energy = fold, energy
        if energy < self.lowest:
            self.record(Scored(fold[None], np.array([energy])))
            self.stalled, self.lowest_ever = 0, min(self.lowest_ever, energy)
