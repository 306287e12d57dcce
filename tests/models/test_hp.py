import pickle
from collections import Counter

import numpy as np
import pytest

from ray_fold.errors import InputError
from ray_fold.kernels.acceptance import Ensemble, canonical
from ray_fold.models.base import Scored, Trail
from ray_fold.models.hp.enumeration import density_of_states
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.hp.model import HPModel

every_lattice = pytest.mark.parametrize("name", LATTICES)


def random_model(name, length, seed=0):
    return HPModel(name, "".join(np.random.default_rng(seed).choice(list("HP"), length)))


def assert_valid(model, folds, energies):
    for fold, energy in zip(folds, energies, strict=True):
        assert model.lattice.overlap(fold) is None
        assert model.exact_energy(model.coordinates(fold)) == energy


def every_walk(lattice, bonds):
    walks = [()]
    for _ in range(bonds):
        longer = [(*walk, step) for walk in walks for step in range(lattice.neighbours)]
        walks = [walk for walk in longer if not lattice.overlap(np.array(walk))]
    return np.array(walks, np.int8)


@every_lattice
@pytest.mark.parametrize("length", [2, 3, 4, 37, 1000])
def test_every_operation_gives_valid_folds_with_true_energies(name, length):
    model, random = random_model(name, length), np.random.default_rng(1)
    folds = model.random(3, random)
    assert_valid(model, folds, model.score(folds))
    shaken = model.perturb(folds, random)
    relaxed = model.relax(shaken, random)
    assert_valid(model, *relaxed)
    assert (relaxed.energies <= model.score(shaken)).all()
    seen = model.sweep(relaxed, canonical([0.3, 0.6, 5]), 4, 500, random)
    assert_valid(model, *relaxed)
    assert_valid(model, *seen.lowest)
    assert (seen.history[:, -1] == relaxed.energies).all()
    assert (seen.lowest.energies <= seen.history.min(axis=1)).all()


@every_lattice
def test_a_straight_chain_does_not_touch_its_image(name):
    model = HPModel(name, "H" * 1000)
    straight = np.repeat(np.arange(model.lattice.neighbours, dtype=np.int8)[:, None], 999, axis=1)
    assert not model.score(straight).any()
    assert len(pickle.dumps(model)) < 2000


@pytest.mark.parametrize("favourite", [0, 1, None])
def test_greedy_growth_escapes_its_traps(favourite):
    model, weights = HPModel("hp2d", "H" * 1000), np.ones((998, 3))
    if favourite is not None:
        weights[:, np.arange(3) != favourite] = 0
    folds = model.grow(np.full((8, 998), np.nan), np.random.default_rng(0), Trail(weights, 8.0))
    assert_valid(model, folds, model.score(folds))
    assert model.meter.work < 50e6


@every_lattice
def test_genes_rebuild_the_fold_and_ignore_rotation(name):
    model, random = random_model(name, 30), np.random.default_rng(2)
    folds = model.relax(model.random(6, random), random).folds
    genes = model.genes(folds)
    assert (model.genes(model.grow(genes, random)) == genes).all()
    same = [(model.genes(image[folds].astype(np.int8)) == genes).all() for image in model.lattice.symmetries]
    assert sum(same) == len(same) // 2


@every_lattice
def test_distance_is_the_share_of_unshared_contacts(name):
    model, random = random_model(name, 40), np.random.default_rng(3)
    folds = model.relax(model.random(5, random), random).folds

    def contacts(fold):
        points, core = model.coordinates(fold), model.hydrophobic
        reach = model.lattice.bond_length + 0.01
        return {(i, j) for i in core for j in core if j > i + 1 and np.linalg.norm(points[i] - points[j]) < reach}

    sets = [contacts(fold) for fold in folds]
    mirrored = model.lattice.symmetries[-1][folds].astype(np.int8)
    assert model.distances(folds, mirrored) == pytest.approx(
        np.array([[len(a ^ b) / len(a | b) for b in sets] for a in sets])
    )


@every_lattice
def test_coordinates_survive_rounding(name):
    model = random_model(name, 50)
    fold = model.random(1, np.random.default_rng(4))[0]
    assert (model.from_coordinates((model.coordinates(fold) + 0.3).round(3)) == fold).all()


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([(0, 0), (1, 0), (0, 0)], "1 and 3 overlap"),
        ([(0, 0), (1, 0), (2, 1)], "residue 2 to 3"),
        ([(0, 0, 0), (0, 0, 1), (1, 0, 1)], "residue 1 to 2"),
        ([(0, 0), (1, 0), (np.nan, 0)], "residue 2 to 3"),
        ([(0, 0), (1, 0)], "2 points"),
    ],
)
def test_bad_coordinates_are_refused(points, cause):
    with pytest.raises(InputError, match=cause):
        HPModel("hp2d", "HPH").from_coordinates(np.array(points))


# OEIS A001411, A001412, A001336 and A001334.
@pytest.mark.parametrize(
    ("name", "bonds", "walks"),
    [("hp2d", 17, 46466676), ("hp3d", 11, 41934150), ("hp-fcc", 6, 1573716), ("hp-triangular", 10, 4133166)],
)
def test_enumeration_counts_the_published_walks(name, bonds, walks):
    assert sum(density_of_states(random_model(name, bonds + 1)).values()) == walks


SHORT = [("hp2d", "HHPHHPH"), ("hp3d", "HHPHHH"), ("hp-fcc", "HHPH"), ("hp-triangular", "HPHHH")]


@pytest.mark.parametrize(("name", "sequence"), [*SHORT, ("hp3d", "HH")])
def test_enumeration_agrees_with_plain_python(name, sequence):
    model = HPModel(name, sequence)
    walks = every_walk(model.lattice, len(sequence) - 1)
    assert density_of_states(model) == Counter(model.exact_energy(model.coordinates(walk)) for walk in walks)


@every_lattice
def test_enumeration_refuses_long_chains(name):
    with pytest.raises(InputError, match=f"at most {LATTICES[name].longest_counted} residues"):
        density_of_states(random_model(name, LATTICES[name].longest_counted + 1))


@pytest.mark.parametrize(("name", "sequence"), SHORT)
def test_a_sweep_keeps_the_uniform_distribution_of_walks(name, sequence):
    model, copies = HPModel(name, sequence), 100
    walks = every_walk(model.lattice, len(sequence) - 1)
    replicas = Scored(np.repeat(walks, copies, axis=0), np.empty(len(walks) * copies))
    model.sweep(replicas, canonical(np.full(len(replicas.folds), np.inf)), 1, 12, np.random.default_rng(5))
    counts = np.unique(replicas.folds @ 12 ** np.arange(walks.shape[1]), return_counts=True)[1]
    assert len(counts) == len(walks)
    assert counts.var() / copies < 1 + 4 * (2 / len(walks)) ** 0.5


@pytest.mark.parametrize(
    ("name", "sequence"),
    [("hp2d", "HHPHHHPHHPHHHH"), ("hp3d", "HHPHHHPHHHH"), ("hp-fcc", "HHPHHPH"), ("hp-triangular", "HHPHHHPHHH")],
)
def test_a_sweep_biased_by_the_exact_density_visits_all_energies_equally(name, sequence):
    model, random = HPModel(name, sequence), np.random.default_rng(6)
    density = density_of_states(model)
    flat = Ensemble(np.zeros(1), np.log(list(density.values())), float(min(density)), 1.0)
    history = model.sweep(model.relax(model.random(1, random), random), flat, 200_000, 50, random).history
    shares = np.unique(history, return_counts=True)[1] / history.size
    assert shares * len(density) == pytest.approx(np.ones(len(density)), abs=0.05)
