import json

import numba
import numpy as np
import pytest
from Bio.PDB.vectors import Vector, calc_angle, calc_dihedral
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from ray_fold.kernels import lanes
from ray_fold.kernels.lanes import store
from ray_fold.models.ab import curves, energy
from ray_fold.models.ab.energy import chain_energy
from ray_fold.models.ab.model import ABModel
from ray_fold.models.ab.notation import coordinates_from_angles
from ray_fold.models.ab.terms import tabulate
from ray_fold.models.base import Trail
from ray_fold.models.problem import Chain
from tests import reference
from tests.reference import AB_MODELS, PUBLIC_DATA, needs_public_data

SEQUENCE = "ABBABAABBBABAAB"


@pytest.fixture(params=AB_MODELS)
def model(request):
    return ABModel(request.param, SEQUENCE)


def loose_folds(model, count, seed=0):
    """Folds that are neither minima nor overlapping."""
    random = np.random.default_rng(seed)
    return model.grow(np.full((count, model.space.size), np.nan), random, Trail(np.ones((model.space.size, 12)), 1.0))


@numba.njit
def energy_as_it_lies(terms, points, out):
    store(out, 0, chain_energy(terms, points, None, 0.01, None))


@needs_public_data
def test_published_folds_have_their_published_energies():
    folds = [json.loads(line) for line in (PUBLIC_DATA / "reference/folds.jsonl").read_text().splitlines()]
    assert len(folds) == 104
    for fold in folds:
        model = Chain(fold["name"], fold["model"], fold["sequence"]).build()
        native = model.from_coordinates(np.array(fold["coordinates"], float))
        assert model.exact_energy(model.coordinates(native)) == pytest.approx(fold["energy"], abs=1e-4), fold["name"]
        assert model.score(native[None])[0] == pytest.approx(fold["energy"], abs=1e-3), fold["name"]


def test_the_kernel_and_the_definition_agree_with_the_reference(model):
    folds = loose_folds(model, 21)
    expected = [reference.energy(model.name, SEQUENCE, model.coordinates(fold)) for fold in folds]
    np.testing.assert_allclose([model.exact_energy(model.coordinates(fold)) for fold in folds], expected, rtol=1e-10)
    np.testing.assert_allclose(model.score(folds), expected, rtol=1e-4, atol=1e-4)


def test_the_gradient_agrees_with_finite_differences(model):
    fold, dimensions = loose_folds(model, 1), model.variant.dimensions
    points, gradient = lanes.empty(len(SEQUENCE), dimensions), lanes.empty(len(SEQUENCE), dimensions)
    energy.score(model.terms, fold, points, gradient, lanes.empty(1))
    at, got = points[..., 0].astype(float), gradient[..., 0]
    expected = approx_fprime(at.ravel(), lambda flat: model.exact_energy(flat.reshape(at.shape)), 1e-7).reshape(
        at.shape
    )
    # The fixed frame holds the first three residues in a plane, so their gradient matters only along it.
    free = slice(3 * model.variant.framed, None)
    np.testing.assert_allclose(got[free], expected[free], rtol=1e-3, atol=2e-3)


def test_a_polished_fold_is_a_minimum_that_scipy_cannot_lower(model):
    relaxed = model.relax(loose_folds(model, 8), np.random.default_rng(0))
    start = model.coordinates(model.polish(relaxed.folds[np.argsort(relaxed.energies)]))

    def rigid_energy(flat):
        return model.exact_energy(model.coordinates(flat.reshape(start.shape)))

    assert model.exact_energy(start) < relaxed.energies.min() + 0.01
    assert minimize(rigid_energy, start.ravel()).fun == pytest.approx(model.exact_energy(start), abs=5e-5)


def test_relaxed_energies_are_never_far_too_low(model):
    """In a knot the bonds' tensions could run away, and the estimate with them."""
    random = np.random.default_rng(1)
    relaxed = model.relax(model.perturb(model.random(400, random), random), random)
    lowest = relaxed.energies.argmin()
    assert (
        model.exact_energy(model.coordinates(model.polish(relaxed.folds[[lowest]]))) < relaxed.energies[lowest] + 0.05
    )


@pytest.mark.parametrize("name", AB_MODELS)
def test_long_chains_start_without_knots_and_relax_to_true_energies(name):
    model, random = ABModel(name, SEQUENCE * 14), np.random.default_rng(0)
    folds = model.random(4, random)
    for fold in folds:
        assert pdist(model.coordinates(fold)).min() > 0.75
    relaxed = model.relax(folds, random)
    assert (relaxed.energies < model.score(folds)).all()
    np.testing.assert_allclose(relaxed.energies, model.score(relaxed.folds), rtol=0.005)


def test_genes_rebuild_the_same_fold(model):
    folds = loose_folds(model, 10)
    rebuilt = model.grow(model.genes(folds), np.random.default_rng(0))
    np.testing.assert_allclose(model.score(rebuilt), model.score(folds), rtol=1e-3, atol=1e-3)


def test_rotations_and_mirror_images_are_no_distance_away():
    model = ABModel("ab3d", SEQUENCE)
    folds = model.relax(model.random(6, random := np.random.default_rng(0)), random).folds
    images = (-folds @ Rotation.random(rng=0).as_matrix()).astype(np.float32)
    distances = model.distances(folds, images)
    assert np.diag(distances).max() == 0
    assert distances[~np.eye(6, dtype=bool)].min() > model.niche


@pytest.mark.parametrize("first, end", [(3, 6), (11, 15), (7, 8)])
def test_a_chain_with_copies_has_the_mean_energy_of_its_single_chains(model, first, end):
    random, dimensions = np.random.default_rng(0), model.variant.dimensions
    points = model.coordinates(model.relax(loose_folds(model, 1), random).folds[0])
    copies = [points[first:end] + random.normal(0, 0.04, (end - first, dimensions)) for _ in range(3)]
    singles = [model.exact_energy(np.concatenate([points[:first], copy, points[end:]])) for copy in copies]
    terms = tabulate(model.variant, model.hydrophobic, first, end, 3)
    beads, out = lanes.empty(len(terms.kinds), dimensions), lanes.empty(1)
    beads[:] = np.concatenate([points[:first], *copies, points[end:]])[..., None]
    energy_as_it_lies(terms, beads, out)
    assert out[0, 0] == pytest.approx(np.mean(singles), abs=1e-3)


def test_descending_a_table_of_the_true_pair_energy_keeps_a_true_minimum():
    model, random = ABModel("ab2d", SEQUENCE), np.random.default_rng(0)
    minima = model.relax(loose_folds(model, 8), random)
    shaken = (minima.folds + random.normal(0, 0.05, minima.folds.shape) * (1, 1, 0)).astype(np.float32)
    before = model.score(shaken)
    model.descend(shaken, model.terms, curves.splines(np.minimum(curves.pair_energies(model.variant), 50)))
    assert np.median(model.score(shaken) - minima.energies) < 0.2 < np.median(before - minima.energies)


def test_angles_are_read_as_bends_and_dihedrals():
    bends, torsions = np.array([0.5, 1.0, 1.5]), np.array([2.0, -0.7])
    points = list(map(Vector, coordinates_from_angles(ABModel("ab3d", "ABABA").variant, np.r_[bends, torsions], 5)))
    np.testing.assert_allclose([np.pi - calc_angle(*points[i : i + 3]) for i in range(3)], bends)
    np.testing.assert_allclose([calc_dihedral(*points[i : i + 4]) for i in range(2)], torsions)
