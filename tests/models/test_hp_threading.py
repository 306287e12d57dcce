import itertools

import numpy as np
import pytest

import ray_fold
from ray_fold.models import catalogue
from ray_fold.models.hp.bounds import lower_bound, most_pairs
from ray_fold.models.hp.enumeration import density_of_states
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.hp.model import HPModel
from tests import reference

SHORT = {"hp2d": 14, "hp3d": 10, "hp-fcc": 7, "hp-triangular": 10}


def random_sequences(count, longest, seed):
    random = np.random.default_rng(seed)
    for _ in range(count):
        share = random.uniform(0.2, 1)
        yield "".join(random.choice(["H", "P"], random.integers(2, longest + 1), p=[share, 1 - share]))


@pytest.mark.parametrize("name", LATTICES)
def test_no_fold_lies_below_the_bound_and_many_meet_it(name):
    gaps = [
        min(density_of_states(HPModel(name, sequence))) - lower_bound(LATTICES[name], sequence)
        for sequence in random_sequences(150, SHORT[name], 0)
    ]
    assert min(gaps) == 0
    assert np.mean(np.array(gaps) == 0) > 0.25


def test_no_record_lies_below_the_bound():
    for each in catalogue.benchmarks():
        assert each.model not in LATTICES or lower_bound(LATTICES[each.model], each.sequence) <= each.best_known


def test_the_best_cubic_cores_are_as_good_as_the_best_stacks_of_layers():
    """Any core can be pressed into a corner without loss, where it is a stack of shrinking, corner-pressed layers."""

    def best_stack(cells):
        sizes = itertools.combinations_with_replacement(range(cells + 1), 4)
        stacks = ([size for size in each if size] for each in sizes if sum(each) == cells)
        return max(sum(most_pairs(LATTICES["hp2d"], size) for size in each) + cells - each[-1] for each in stacks)

    assert [most_pairs(LATTICES["hp3d"], cells) for cells in range(1, 41)] == [
        best_stack(cells) for cells in range(1, 41)
    ]


def test_a_fold_that_meets_the_bound_ends_the_run_as_proven(tmp_path):
    result = ray_fold.fold("H" * 27, model="hp3d", time="1h", seed=0, workers=1, store=tmp_path)
    assert (result.energy, result.stop, result.proven_optimal) == (-28, "optimal", True)


@pytest.mark.parametrize(
    "name, model",
    [("harvard-1", "hp3d"), ("harvard-4", "hp3d"), ("long-64", "hp3d"), ("long-124", "hp3d"), ("f90-1", "hp-fcc")],
)
def test_threading_reaches_the_records(tmp_path, name, model):
    result = ray_fold.fold(
        name, model=model, islands="threading", target="best", epochs=400, seed=0, workers=1, store=tmp_path
    )
    reference.assert_true(result)
    assert result.stop == "target"


@pytest.mark.parametrize("name", LATTICES)
def test_threading_gives_valid_folds_for_any_sequence(tmp_path, name):
    sequences = [*random_sequences(25, 70, 1), "PPPP", "PHP", "H" + "P" * 60 + "HH", "HP" * 20, "P" * 100 + "HHPHH"]
    for result in ray_fold.fold(
        sequences, model=name, islands="threading", epochs=16, seed=0, workers=1, store=tmp_path
    ):
        reference.assert_true(result)
