import numpy as np
import pytest

import ray_fold
from ray_fold.algorithms.aco import Colony, ColonyParameters
from ray_fold.algorithms.aco_afsa import Hybrid, HybridParameters
from ray_fold.algorithms.annealing import Annealing, AnnealingParameters
from ray_fold.algorithms.tempering import Tempering, TemperingParameters
from ray_fold.models import catalogue
from ray_fold.models.base import Trail
from ray_fold.models.problem import Chain


def started(kind, parameters, model, sequence):
    algorithm = kind(Chain("test", model, sequence).build(), parameters, np.random.default_rng(0))
    algorithm.start(None)
    return algorithm


def test_all_of_stillingers_minima_are_found(tmp_path):
    table = [each for each in catalogue.benchmarks() if each.name.startswith("stillinger")]
    results = ray_fold.fold(
        [each.name for each in table], islands="aco-afsa", epochs=24, seed=0, workers=1, store=tmp_path
    )
    assert len(results) == 36
    assert [result.energy for result in results] == pytest.approx([each.best_known for each in table], abs=1e-5)


@pytest.mark.parametrize(
    "name, algorithm", [("fib13", "aco-afsa"), ("fib21", "aco-afsa"), ("s1-4", "aco"), ("fib13", "ga")]
)
def test_records_are_reached(tmp_path, name, algorithm):
    result = ray_fold.fold(name, algorithm=algorithm, target="best", epochs=120, seed=0, workers=1, store=tmp_path)
    assert result.stop == "target"


def test_ants_choose_by_pheromone_and_by_added_energy():
    """The last residue of HPPH has three sites, and one of them makes a contact."""
    model, random = Chain("test", "hp2d", "HPPH").build(), np.random.default_rng(0)
    genes, weights = np.tile([1.0, np.nan], (20_000, 1)), np.array([[1.0, 1, 1], [3, 1, 2]])
    turns = model.genes(model.grow(genes, random, Trail(weights, 0.7)))[:, 1].astype(int)
    odds = weights[1] * [1, np.exp(0.7), 1]
    np.testing.assert_allclose(np.bincount(turns) / len(turns), odds / odds.sum(), atol=0.015)


def test_pheromone_persists_by_rho_and_gains_q_over_cost():
    colony = started(Colony, ColonyParameters(preset="paper", size=4), "ab2d", "ABBAB")
    colony.advance(1)
    colony.advance(1)
    np.testing.assert_allclose(colony.pheromone.sum(axis=1), 0.65 * 100 * 36 + 100 * (1 + 1 / 2 + 1 / 3 + 1 / 4))


@pytest.mark.parametrize("model, sequence", [("ab2d", "ABBABBAB"), ("hp2d", "HPPHPPHHPH")])
def test_the_crowding_rule_fires_sometimes(model, sequence):
    hybrid, shares = started(Hybrid, HybridParameters(preset="paper"), model, sequence), []
    for _ in range(160):
        hybrid.advance(1)
        shares.append(hybrid.colony.crowded().any(axis=1).mean())
    assert 0 < np.mean(shares) < 0.9


def test_annealing_slows_down_at_the_heat_capacity_peak(tmp_path):
    annealing = started(Annealing, AnnealingParameters(coldest=0.1, hottest=3), "hp2d", "HPHPPHHPHPPH")
    for _ in range(800):
        annealing.advance(1)
    exact = ray_fold.thermo("HPHPPHHPHPPH", algorithm="exact", temperatures=annealing.temperatures, store=tmp_path)
    assert abs(annealing.stays.argmax() - np.argmax(exact.heat_capacity)) <= 2
    assert annealing.stays.max() > 4 * annealing.stays.min()


def test_the_ladder_evens_out_the_swap_rates():
    def spread_of_refusals(adapt_every):
        parameters = TemperingParameters(coldest=0.05, hottest=20, replicas=8, adapt_every=adapt_every)
        tempering = started(Tempering, parameters, "hp2d", "HPHPPHHPHPPHPH")
        for _ in range(600):
            tempering.advance(1)
        tempering.refusals[:] = 0
        for _ in range(400):
            tempering.sample()
        return tempering.refusals.std() / tempering.refusals.mean()

    assert spread_of_refusals(100) < 0.5 * spread_of_refusals(0)


def test_a_stagnant_sampler_starts_again():
    tempering = started(Tempering, TemperingParameters(restart=50), "hp2d", "HPHPPHHPHPPH")
    for _ in range(120):
        tempering.advance(1)
    assert tempering.last_start > 50
