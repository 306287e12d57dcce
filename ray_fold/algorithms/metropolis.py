"""Metropolis Monte Carlo at one temperature."""

import numpy as np

from ray_fold.algorithms.parameters import parameter
from ray_fold.algorithms.sampler import Sampler, SamplerParameters
from ray_fold.kernels.acceptance import Ensemble, canonical


class MetropolisParameters(SamplerParameters):
    temperature: float | None = parameter(
        None, "by default a third of the way up the model's range", 1e-9, 1e12, search=(0.05, 1), log=True
    )


class Metropolis(Sampler):
    """Independent chains at one fixed temperature."""

    Parameters = MetropolisParameters
    parameters: MetropolisParameters

    def ensemble(self) -> Ensemble:
        cold, hot = self.model.temperatures
        return canonical(np.full(self.size, self.parameters.temperature or cold ** (2 / 3) * hot ** (1 / 3)))
