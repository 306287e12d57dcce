import itertools

import numba
import numpy as np
import pytest

import ray_fold
from ray_fold.algorithms import fragments
from ray_fold.algorithms.fragment_walks import Pheromone, attraction
from ray_fold.algorithms.fragments import score
from ray_fold.models.problem import Chain


@numba.njit
def scored(canvas, row):
    return score(canvas, row)


@numba.njit
def attract(pheromone, row, position, out):
    attraction(pheromone, row, len(row), position, out)


def test_there_are_150_fragments_and_6_in_first_place():
    assert len({tuple(steps) for steps in fragments.FRAGMENTS}) == 150
    rows = fragments.to_rows(fragments.FRAGMENTS.astype(np.int8))
    assert set(rows.ravel()) == set(range(6))


@pytest.mark.parametrize("length", [14, 15, 16])
def test_the_score_is_its_four_terms(length):
    random = np.random.default_rng(length)
    sequence = "".join(random.choice(["H", "P"], length))
    canvas = fragments.new_canvas(sequence, 3.0, 0.25, 0.5)
    seen = set()
    for row in random.integers(150, size=(200, 5)):
        points = np.cumsum([(0, 0, 0), *fragments.MOVES[fragments.to_folds(row[None], length - 1)[0]]], axis=0)
        pairs = [
            (sequence[i] + sequence[j], np.abs(points[i] - points[j]).sum())
            for i, j in itertools.combinations(range(length), 2)
            if j > i + 1
        ]
        overlaps, core = sum(apart == 0 for _, apart in pairs), points[[letter == "H" for letter in sequence]]
        expected = canvas.contact_bound - pairs.count(("HH", 1)) + 3 * overlaps
        expected += (
            0.25 * (pairs.count(("HP", 1)) + pairs.count(("PH", 1))) + 0.5 * ((core - core.mean(axis=0)) ** 2).sum()
        )
        assert scored(canvas, row) == (pytest.approx(expected), overlaps == 0)
        seen.add(overlaps == 0)
    assert seen == {True, False}


def test_a_fold_keeps_its_energy_as_fragments():
    model, random = Chain("test", "hp3d", "HPHHPPHHHHPHHHPPHHPP").build(), np.random.default_rng(0)
    folds = model.relax(model.random(20, random), random)
    np.testing.assert_array_equal(model.score(fragments.to_folds(fragments.to_rows(folds.folds), 19)), folds.energies)


def test_the_kept_rows_stand_for_the_whole_table_of_pairs():
    random = np.random.default_rng(0)
    pheromone, row = Pheromone(random.integers(4, size=(9, 5)), random.random(9), 0.1), random.integers(4, size=5)
    table = np.full((5, 150, 5, 150), pheromone.floor)
    for laid, strength in zip(pheromone.rows, pheromone.strengths, strict=True):
        for one, other in itertools.permutations(range(5), 2):
            table[one, laid[one], other, laid[other]] += strength
    attract(pheromone, row, 2, got := np.empty(150))
    np.testing.assert_allclose(got, np.mean([table[2, :, other, row[other]] for other in (0, 1, 3, 4)], axis=0))


@pytest.mark.parametrize("method", ["hybrid", "aco", "annealing"])
def test_each_plain_method_finds_a_small_optimum(tmp_path, method):
    settings = {"hmcaco": {"preset": "paper", "method": method}}
    options = {"model": "hp3d", "workers": 1, "seed": 1, "store": tmp_path}
    optimum = min(ray_fold.thermo("HPHHPPHHPHH", algorithm="exact", **options).log_density)
    assert (
        ray_fold.fold("HPHHPPHHPHH", islands="hmcaco", set=settings, target=optimum, epochs=80, **options).energy
        == optimum
    )
