import numpy as np
import pytest

from ray_fold.algorithms.regrowth import Regrowth, RegrowthParameters
from ray_fold.models.base import Scored
from ray_fold.models.hp.enumeration import density_of_states
from ray_fold.models.hp.guide import Guide
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.hp.model import HPModel


def started(name, sequence, given=None):
    search = Regrowth(HPModel(name, sequence), RegrowthParameters(), np.random.default_rng(0))
    search.start(given)
    return search


def letters(length, seed):
    return "".join(np.random.default_rng(seed).choice(list("HP"), length))


@pytest.mark.parametrize("name", LATTICES)
@pytest.mark.parametrize("sequence", ["HH", "HPH", "PPPPP", "H" * 30, letters(45, 0), letters(1000, 1)], ids=len)
def test_every_fold_is_valid_and_has_its_energy(name, sequence):
    search = started(name, sequence)
    model = search.model
    for _ in range(150 if len(sequence) < 100 else 8):
        search.advance(1)
        assert model.lattice.overlap(search.fold) is None
        assert model.exact_energy(model.coordinates(search.fold)) == search.energy


@pytest.mark.parametrize(("name", "length"), [("hp2d", 16), ("hp3d", 11), ("hp-fcc", 8), ("hp-triangular", 11)])
def test_it_finds_the_enumerated_minimum(name, length):
    for seed in range(5):
        search = started(name, letters(length, seed))
        for _ in range(200):
            search.advance(1)
        assert search.lowest_ever == min(density_of_states(search.model))


@pytest.mark.parametrize("name", LATTICES)
@pytest.mark.parametrize("bridge", [False, True])
def test_the_kept_residues_stay_put(name, bridge):
    search = started(name, letters(40, 2))
    model, random = search.model, search.random
    old = model.random(1, random)[0]
    new, guide = old.copy(), Guide(model.lattice.dimensions, search.radius, 0.5, 0.5, 0.3, 0.3, 0.3, 0.0, True, 0.0)
    energy = model.regrow(new, 12, 24, bridge, guide, 500, random)
    kept = np.r_[:13, 24:40] if bridge else np.r_[12:25]
    shifts = (model.coordinates(new) - model.coordinates(old))[kept]
    assert np.ptp(shifts, axis=0) == pytest.approx(0, abs=1e-9)
    assert energy < model.score(old[None])[0]


def test_it_starts_from_a_given_fold_and_takes_only_a_better_elite():
    hairpin = np.array([[0, 0, 0, 2, 1, 1, 1]], np.int8)
    search = started("hp2d", "H" * 8, np.zeros_like(hairpin))
    search.advance(1)
    assert search.energy == 0
    assert search.take(Scored(hairpin, np.array([-3.0]))) == [0]
    assert (search.fold == hairpin[0]).all()
    assert search.take(Scored(hairpin, np.array([-3.0]))) == []
