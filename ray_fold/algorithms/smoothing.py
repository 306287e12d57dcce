"""Potential smoothing."""

from typing import ClassVar

import numpy as np

from ray_fold.algorithms.basin_hopping import BasinHopping, HoppingParameters
from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.smoothing_kernels import Kernel, smoothed
from ray_fold.models.ab import curves
from ray_fold.models.ab.model import ABModel
from ray_fold.models.base import Folds, Random


class SmoothingParameters(HoppingParameters):
    paper: ClassVar = {"from_scratch": True, "stages": 3, "restart": 0}

    kernel: Kernel = parameter("shalloway", "how the pair energy is smoothed")
    width: float = parameter(0.3, "the first stage's width, in bonds", 0.01, 2, search=(0.05, 0.8), log=True)
    stages: int = parameter(1, "widths, evenly spaced towards zero, before the true energy", 1, 50, search=(1, 6))
    cap: float = parameter(
        3.0, "the height at which the core is cut off, but for Shalloway's kernel", 0.1, 100, search=(0.5, 10), log=True
    )
    temperature: float = parameter(0.5, "of Shalloway's kernel", 0.01, 100, search=(0.1, 2), log=True)
    from_scratch: bool = parameter(False, "begin each descent at a random fold, not a hop away", search=False)


class Smoothing(BasinHopping):
    """A minimum of a smoothed energy is followed while the smoothing is taken to zero in stages."""

    Parameters = SmoothingParameters
    parameters: SmoothingParameters
    model: ABModel
    fixtures: ClassVar[tuple[str, ...]] = (*BasinHopping.fixtures, "stages")

    def __init__(self, model: ABModel, parameters: SmoothingParameters, random: Random) -> None:
        super().__init__(model, parameters, random)
        exact = curves.pair_energies(model.variant)
        bounded = exact if parameters.kernel == "shalloway" else np.minimum(exact, parameters.cap)
        self.stages = [
            curves.splines(
                [
                    smoothed(each, curves.KNOT_SPACING, parameters.kernel, width, parameters.temperature)
                    for each in bounded
                ]
            )
            for width in np.linspace(parameters.width, 0, parameters.stages, endpoint=False)
        ]

    def hop(self, folds: Folds) -> Folds:
        folds = self.fresh(len(folds)) if self.parameters.from_scratch else super().hop(folds)
        for stage in self.stages:
            self.model.descend(folds, self.model.terms, stage, 1 / len(self.stages))
        return folds
