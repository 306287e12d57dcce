"""Threading the chain through sampled cores, on a lattice."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.base import Algorithm
from ray_fold.algorithms.parameters import Parameters, parameter
from ray_fold.kernels.random import new_stream
from ray_fold.models.base import Folds, Scored
from ray_fold.models.hp import cores, threading
from ray_fold.models.hp.guide import Guide
from ray_fold.models.hp.model import HPModel

ROUND_WORK = 1_000_000
COMPLETION_WORK = 40_000
GOAL_WORK = 5_000_000
"""The surplus of one kind of work that moves the goal by a residue."""
FIRST_GOAL, LOWEST_GOAL = 50.0, 8
"""On a long chain no attempt gets far, and the goal has to sink to where some are completed."""
FORGETFUL_SHARE = 0.3
"""Shapes share the slots of the table of tries, so it is wiped once this share of them is in use."""
LEAST_FILLING = 0.5
"""If filling gets a lesser share of the work, good cores are few, and old tries must not keep them from new ones."""


class ThreadingParameters(Parameters):
    heat: float = parameter(
        1.0, "temperature of the cores, relative to the lattice's own", 0.05, 20, search=(0.6, 1.6), log=True
    )
    spread: float = parameter(
        0.25, "how far, as a log, each round's temperature strays from that", 0, 2, search=(0, 0.6)
    )
    width: int = parameter(30, "partial folds kept while a near miss is completed", 1, 5000, search=(8, 200), log=True)
    completing: float = parameter(
        0.4, "work on completing near misses, relative to threading", 0.001, 100, search=(0.1, 2), log=True
    )
    patience: float = parameter(
        14.0, "sweeps without progress after which a core is given up", 1, 10_000, search=(3, 30), log=True
    )


class Threading(Algorithm):
    """Compact H cores are sampled, and the chain is threaded through those that would beat the best fold so far."""

    Parameters = ThreadingParameters
    parameters: ThreadingParameters
    model: HPModel
    suits: ClassVar[tuple[str, ...]] = ("hp",)
    relaxes = False

    def start(self, given: Folds | None) -> None:
        super().start(given)
        model = self.model
        self.core = cores.first_core(model.loom.box, model.lattice, model.loom.demands.colours, self.random)
        self.tries = np.zeros(threading.TRIES_KEPT, np.uint8)
        self.spent = np.zeros(len(self.core) * model.lattice.neighbours + 2)
        self.goal = min(0.7 * len(self.core), FIRST_GOAL)
        """How many H residues an attempt must place to be worth completing."""
        self.bar = np.inf
        """The energy to beat."""
        self._note(self.fresh(1))

    def advance(self, work: int) -> None:
        model, parameters = self.model, self.parameters
        if len(self.core) < 2:
            # There is no core to speak of, and every fold is optimal.
            return model.meter.charge(0, work)
        temperature = (
            parameters.heat * model.lattice.core_temperature * np.exp(self.random.uniform(-1, 1) * parameters.spread)
        )
        laid = np.zeros(2, np.int64)
        folds = np.zeros((1, model.length - 1), np.int8)
        search = (
            self.core,
            self.tries,
            self.spent,
            int(1 - self.bar) + model.grid.bonded,
            temperature,
            parameters.patience,
            float(min(work, ROUND_WORK)),
        )
        found, evaluations, done = threading.thread(
            model.loom, *search, int(self.goal), folds[0], laid, new_stream(self.random)
        )
        model.meter.charge(evaluations, done)
        self._raise_goal(-done)
        if found:
            self._complete(folds, *laid.tolist())
        self._forget_tries()
        return None

    def _forget_tries(self) -> None:
        if np.count_nonzero(self.tries) > FORGETFUL_SHARE * len(self.tries):
            self.tries[:] = 0
        elif self.spent[threading.ON_FILLING] < LEAST_FILLING * self.spent[threading.IN_ALL]:
            self.tries -= self.tries // 8 * (self.tries != threading.EXHAUSTED)

    def _complete(self, folds: Folds, low: int, high: int) -> None:
        """Grow the ends that did not fit the core. A near miss of a very good core often beats every exact fit."""
        model, parameters, energy = self.model, self.parameters, -np.inf
        if high - low < model.length - 1:
            guide, mark = (
                Guide(model.lattice.dimensions, 0.0, 0.0, 0.0, 0.1, 0.0, 0.1, 0.0, True, 0.0),
                model.meter.work,
            )
            energy = model.regrow(folds[0], low, high, False, guide, parameters.width, self.random)
            self._raise_goal((model.meter.work - mark + COMPLETION_WORK) / parameters.completing)
            model.meter.charge(0, COMPLETION_WORK)
        if energy < self.bar:
            self._note(folds)

    def _raise_goal(self, work: float) -> None:
        """Completing raises the goal and threading lowers it, so it settles where each has its share of the work."""
        self.goal = min(max(self.goal + work / GOAL_WORK, min(len(self.core) / 2, LOWEST_GOAL)), len(self.core) + 0.5)

    def _note(self, folds: Folds) -> None:
        energies = self.model.score(folds)
        self.record(Scored(folds, energies))
        self.bar = min(self.bar, float(energies[0]))

    def take(self, elites: Scored) -> list[int]:
        """An elite's energy is the one to beat: no core that could only match it is tried again."""
        if elites.energies[0] >= self.bar:
            return []
        self.bar = float(elites.energies[0])
        return [0]
