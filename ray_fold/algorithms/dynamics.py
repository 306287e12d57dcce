"""Replica-exchange molecular dynamics."""

from typing import ClassVar

from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.tempering import Tempering, TemperingParameters
from ray_fold.kernels.acceptance import Ensemble
from ray_fold.models.ab.model import ABModel
from ray_fold.models.base import Scored, Sweep


class DynamicsParameters(TemperingParameters):
    steps: int = parameter(
        100, "steps between swaps, each with fresh velocities", 1, 10_000, search=(20, 400), log=True
    )


class Dynamics(Tempering):
    """Tempering in which the replicas move by molecular dynamics, all their residues at once."""

    Parameters = DynamicsParameters
    parameters: DynamicsParameters
    model: ABModel
    suits: ClassVar[tuple[str, ...]] = ("ab",)

    def sweep(self, ensemble: Ensemble) -> Sweep:
        self.model.run_dynamics(self.replicas, 1 / ensemble.betas, self.parameters.steps, self.random)
        folds, energies = self.replicas
        return Sweep(energies[:, None].copy(), Scored(folds.copy(), energies.copy()))
