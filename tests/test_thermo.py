import json

import numpy as np
import pytest
from click.testing import CliRunner

import ray_fold
from ray_fold.cli import main
from tests.quadrature import quadrature

TEMPERATURES = [0.3, 0.5, 1.0]


def averages(energies, logs, temperatures):
    weights = np.exp(logs - np.outer(1 / np.array(temperatures), energies))
    weights /= weights.sum(axis=1, keepdims=True)
    means = weights @ energies
    return means, (weights @ energies**2 - means**2) / np.array(temperatures) ** 2


@pytest.fixture
def thermo(tmp_path):
    usual = {"temperatures": TEMPERATURES, "workers": 1, "seed": 1, "store": tmp_path}
    return lambda source, **options: ray_fold.thermo(source, **usual | options)


def test_exact_counts_a_chain_that_can_be_counted_by_hand(thermo):
    """Of the 36 walks of three steps, 8 are a U."""
    result = thermo("HPPH", algorithm="exact")
    assert result.log_density == pytest.approx({-1: np.log(8), 0: np.log(28)})
    means, capacities = averages(np.array([-1, 0]), np.log([8, 28]), TEMPERATURES)
    assert (result.mean_energy, result.heat_capacity) == (pytest.approx(means), pytest.approx(capacities))
    assert result.converged
    assert result.heat_capacity_error == [0, 0, 0]


@pytest.mark.parametrize("algorithm", ["multicanonical", "tempering"])
@pytest.mark.parametrize("model, sequence", [("hp2d", "HPHPPHHPHPPH"), ("hp-fcc", "HHPHHPH")])
def test_lattice_chains_agree_with_enumeration(thermo, algorithm, model, sequence):
    exact = thermo(sequence, model=model, algorithm="exact")
    result = thermo(sequence, model=model, algorithm=algorithm, epochs=62)
    assert result.converged
    assert result.mean_energy == pytest.approx(exact.mean_energy, rel=0.02)
    assert result.heat_capacity == pytest.approx(exact.heat_capacity, rel=0.03)
    if algorithm == "multicanonical":
        assert result.log_density.keys() == exact.log_density.keys()
        assert np.ptp([result.log_density[energy] - value for energy, value in exact.log_density.items()]) < 0.05


@pytest.mark.parametrize("algorithm", ["multicanonical", "tempering"])
@pytest.mark.parametrize("model", ["ab2d", "ab3d"])
def test_ab_chains_agree_with_quadrature(thermo, algorithm, model):
    temperatures = [0.15, 0.3, 1.0]
    means, capacities = averages(*quadrature(model, "AABA"), temperatures)
    result = thermo("AABA", model=model, algorithm=algorithm, temperatures=temperatures, epochs=58)
    assert result.mean_energy == pytest.approx(means, rel=0.02, abs=0.005)
    assert result.heat_capacity == pytest.approx(capacities, rel=0.02)
    assert all(0 < error < 0.02 for error in result.heat_capacity_error)


def test_a_run_that_is_too_short_says_so_and_is_stored_and_drawn(tmp_path):
    words = f"thermo s1-9 --epochs 40 --seed 1 --workers 1 --temperatures 0.25,0.4 --json --store {tmp_path}".split()
    outcome = CliRunner().invoke(main, [*words, "--plot", str(tmp_path / "curves.png")])
    printed = json.loads(outcome.stdout)
    assert printed["converged"] is False
    assert "has not converged" in outcome.stderr
    assert ray_fold.load(tmp_path).thermo["heat_capacity"].to_pylist() == printed["heat_capacity"]
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("source", ["HPHPPHHPHPPH", "AABA"])
def test_a_named_run_goes_on_as_if_it_had_not_stopped(thermo, tmp_path, source):
    whole = thermo(source, epochs=48)
    thermo(source, epochs=44, name="long")
    resumed = thermo(source, epochs=48, name="long", seed=None)
    assert (resumed.heat_capacity, resumed.evaluations) == (whole.heat_capacity, whole.evaluations)
    assert ray_fold.load(tmp_path).thermo["run_id"].to_pylist().count("long") == len(TEMPERATURES)
    with pytest.raises(ray_fold.InputError, match="other parameters"):
        thermo(source, name="long", temperatures=[0.1])
    with pytest.raises(ray_fold.InputError, match="one of thermo"):
        ray_fold.resume("long", store=tmp_path)


@pytest.mark.parametrize(
    "source, options, cause",
    [
        ("fib13", {"algorithm": "exact"}, "exact does not suit ab2d"),
        ("harvard-1", {"algorithm": "exact"}, "48"),
        ("HPPH", {"algorithm": "aco"}, "multicanonical"),
        ("HPPH", {"temperatures": "0.5,-1"}, "temperatures"),
        ("HPPH", {"islands": "tempering:1"}, "Error bars need"),
        ("HPPH", {"epochs": 1}, "longer"),
    ],
)
def test_bad_requests_are_refused(thermo, source, options, cause):
    with pytest.raises(ray_fold.InputError, match=cause):
        thermo(source, **options)
