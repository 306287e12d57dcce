"""One statistical test for every sampler: the energies that it visits follow the weights that it claims."""

import numpy as np
import pytest
from scipy import stats

from ray_fold.algorithms import built_in
from ray_fold.models.hp.enumeration import density_of_states
from ray_fold.models.problem import Chain
from tests import reference
from tests.quadrature import quadrature
from tests.reference import AB_MODELS, HP_MODELS

SAMPLERS = {
    "metropolis": {"temperature": 0.7},
    "annealing": {"coldest": 0.5, "hottest": 1.0},
    "tempering": {"coldest": 0.4, "hottest": 1.5},
    "multicanonical": {"coldest": 0.4, "hottest": 1.5},
}
SEQUENCES = {"hp2d": "HHPHPHHPHH", "hp3d": "HPHHPHHH", "hp-fcc": "HHPHHH", "hp-triangular": "HHPHPHHH"}
BLOCKS = 20


def levels_and_logs(name):
    """Every energy of a short chain, and the log of its share of the folds."""
    if name in AB_MODELS:
        return quadrature(name, "ABAA")
    counts = density_of_states(Chain("short", name, SEQUENCES[name]).build())
    return np.array(list(counts), float), np.log(list(counts.values()))


@pytest.mark.parametrize("name", AB_MODELS + HP_MODELS)
@pytest.mark.parametrize("algorithm", SAMPLERS)
def test_the_mean_energy_is_that_of_the_ensemble(algorithm, name):
    model = Chain("short", name, SEQUENCES.get(name, reference.in_letters(name, "ABAA"))).build()
    kind = built_in(algorithm)
    sampler = kind(model, kind.Parameters(replicas=8, **SAMPLERS[algorithm]), np.random.default_rng(7))
    sampler.start(None)
    for _ in range(110):
        sampler.adapt(sampler.sample().history)

    ensemble, (energies, logs) = sampler.ensemble(), levels_and_logs(name)
    bias = np.interp(energies, ensemble.lowest + ensemble.width * np.arange(len(ensemble.bias)), ensemble.bias)
    weights = np.exp(logs - bias - np.outer(ensemble.betas, energies))
    expected = np.mean(weights @ energies / weights.sum(axis=1))
    means = [np.mean([sampler.sample().history for _ in range(20)]) for _ in range(BLOCKS)]
    assert stats.sem(means) < 0.02
    assert stats.ttest_1samp(means, expected).pvalue > 1e-4
