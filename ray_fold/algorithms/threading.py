"""Threading the chain through sampled cores, on a lattice."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.base import Algorithm
from ray_fold.algorithms.parameters import Parameters, parameter
from ray_fold.kernels.random import new_stream
from ray_fold.models.base import Folds, Scored
from ray_fold.models.hp import cores, threading
from ray_fold.models.hp.model import HPModel

ROUND_WORK = 1_000_000
FORGETFUL_SHARE = 0.3
"""Shapes share the slots of the table of tries, so it is wiped once this share of them is in use."""


class ThreadingParameters(Parameters):
    heat: float = parameter(
        1.0, "temperature of the cores, relative to the lattice's own", 0.05, 20, search=(0.6, 1.6), log=True
    )
    spread: float = parameter(
        0.25, "how far, as a log, each round's temperature strays from that", 0, 2, search=(0, 0.6)
    )
    patience: float = parameter(
        20.0, "steps a core is first given, for each H residue", 1, 10_000, search=(3, 300), log=True
    )


class Threading(Algorithm):
    """Compact H cores are sampled, and the chain is threaded through those that would beat the best fold so far."""

    Parameters = ThreadingParameters
    parameters: ThreadingParameters
    model: HPModel
    suits: ClassVar[tuple[str, ...]] = ("hp",)

    def start(self, given: Folds | None) -> None:
        super().start(given)
        model = self.model
        self.core = cores.first_core(model.loom.box, model.lattice, model.loom.demands.colours, self.random)
        self.tries = np.zeros(threading.TRIES_KEPT, np.uint8)
        self.spent = np.zeros(len(self.core) * model.lattice.neighbours + 2)
        self.bar = np.inf
        """The energy to beat."""
        self._note(self.fresh(1))

    def advance(self, work: int) -> None:
        model, parameters = self.model, self.parameters
        if len(self.core) < 2:
            # There is no core to speak of, and every fold is optimal.
            return model.meter.charge(0, work)
        temperature = parameters.heat * model.core_temperature * np.exp(self.random.uniform(-1, 1) * parameters.spread)
        folds = np.empty((1, model.length - 1), np.int8)
        search = (
            self.core,
            self.tries,
            self.spent,
            int(1 - self.bar) + model.grid.bonded,
            temperature,
            parameters.patience,
            float(min(work, ROUND_WORK)),
        )
        found, evaluations, done = threading.thread(model.loom, *search, folds[0], new_stream(self.random))
        model.meter.charge(evaluations, done)
        if found:
            self._note(folds)
        if np.count_nonzero(self.tries) > FORGETFUL_SHARE * len(self.tries):
            self.tries[:] = 0
        return None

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
