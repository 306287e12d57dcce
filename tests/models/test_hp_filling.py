import numba
import numpy as np
import pytest

from ray_fold.kernels.lanes import WIDTH
from ray_fold.kernels.random import new_stream
from ray_fold.models.hp.beliefs import first_beliefs, sweep
from ray_fold.models.hp.filling import HOPELESS, fill
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.hp.model import HPModel
from ray_fold.models.hp.shell import BESIDE, CORE, map_shell
from tests import reference
from tests.algorithms.test_regrowth import letters, started


@numba.njit
def settle(beliefs, sweeps):
    for count in range(sweeps):
        sweep(beliefs, count % 2 == 1, 0.0)


def shell_around(model, fold):
    box = model.loom.box
    sites = np.r_[0, np.cumsum(box.steps[fold])] & box.mask
    return map_shell(box, sites[model.hydrophobic], model.loom.slots)


def filled(model, shell, random):
    fold, laid = np.zeros(model.length - 1, np.int8), np.zeros(2, np.int64)
    clashes, held, _, _ = fill(shell, model.loom.places, 4.0, 14.0, fold, laid, new_stream(random))
    return clashes, held, fold, *laid


def planted(name, seed):
    """A model, and a good fold that another search found."""
    search = started(name, "H" + letters(34, seed) + "H")
    for _ in range(10):
        search.advance(1)
    return search.model, search.fold


@pytest.mark.parametrize("name", LATTICES)
def test_a_shell_is_the_core_and_two_layers(name):
    model, fold = planted(name, 0)
    shell, steps = shell_around(model, fold), model.lattice.steps
    sites = {tuple(cell) for cell in np.cumsum(np.r_[0 * steps[:1], steps[fold]], axis=0)[model.hydrophobic]}
    for _ in range(2):
        sites |= {tuple(site + step) for site in sites for step in steps}
    assert shell.neighbours.any(axis=1).sum() == len(sites)
    assert np.count_nonzero(shell.neighbours) == sum(tuple(site + step) in sites for site in sites for step in steps)
    assert not model.loom.slots.any()


@pytest.mark.parametrize("name", ["hp3d", "hp-triangular"])
def test_settled_claims_agree_with_a_sum_over_every_walk(name):
    model = HPModel(name, "PHHPPHH")
    shell, places = shell_around(model, np.array([4, 0, 4, 2, 5, 1], np.int8)), model.loom.places
    beliefs = first_beliefs(shell, places, 0.0, new_stream(np.random.default_rng(0)))
    settle(beliefs, 400)

    claims, allowed = np.zeros((2, len(places), len(shell.neighbours)))
    for residue, (first, end, offset) in enumerate(beliefs.spans):
        claims[residue, first * WIDTH : end * WIDTH] = beliefs.claims[offset + first : offset + end].ravel()
        allowed[residue, first * WIDTH : end * WIDTH] = 1
    rivals = np.maximum(beliefs.pressures.ravel() - claims, 1e-3)
    walks = [(0, slot) for slot in np.flatnonzero(allowed[0])]
    for room in allowed[1:]:
        walks = [(*walk, to) for walk in walks for to in shell.neighbours[walk[-1]] if room[to] and to != walk[-2]]
    walks, residues = np.array(walks)[:, 1:], np.arange(len(places))
    weights = 1 / rivals[residues, walks].prod(axis=1)
    chances = np.array([np.bincount(slots, weights, len(shell.neighbours)) for slots in walks.T]) / weights.sum()

    assert 0.1 < chances.max() < 0.9
    np.testing.assert_allclose(claims / (claims + rivals), chances, atol=2e-3)


@pytest.mark.parametrize("name", LATTICES)
def test_the_stretch_of_a_near_miss_avoids_itself(name):
    (model, known), random = planted(name, 0), np.random.default_rng(0)
    for _ in range(100):
        _, held, fold, low, high = filled(model, shell_around(model, known), random)
        assert model.lattice.overlap(fold[low:high]) is None
        assert held == model.sequence[low : high + 1].count("H")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["hp3d", "hp-fcc"])
def test_the_core_of_a_known_fold_is_filled_again(name, seed):
    (model, known), random = planted(name, seed), np.random.default_rng(0)
    shell = shell_around(model, known)
    attempts = (filled(model, shell, random) for _ in range(200))
    fold = next(fold for clashes, _, fold, _, _ in attempts if not clashes)
    assert reference.energy(name, model.sequence, model.coordinates(fold)) == model.score(known[None])[0]


def test_a_core_without_a_nook_is_hopeless_for_a_lone_p():
    model = HPModel("hp3d", "HHPHH")
    apart = map_shell(model.loom.box, np.array([0, 1, 5, 6]), model.loom.slots)
    assert model.loom.places[:, 1].tolist() == [CORE, CORE, BESIDE, CORE, CORE]
    assert filled(model, apart, np.random.default_rng(0))[0] == HOPELESS
