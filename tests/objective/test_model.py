import numpy as np
import pytest

from ray_fold import Genes, Objective
from ray_fold.kernels.acceptance import canonical
from ray_fold.models.base import Scored, Trail
from ray_fold.models.objective.model import EVALUATION_WORK


def test_a_descent_that_pauses_after_every_evaluation_takes_the_same_path():
    def path(slice_work):
        points = []
        model = Objective(lambda x: points.append(x) or (x[0] - 1) ** 4 + (x[1] - x[0]) ** 2, [(-3, 3)] * 2).build()
        batch, progress = Scored(np.array([[-2.0, 2.5]]), np.full(1, np.inf)), model.unrelaxed(1)
        while len(points) < 40:
            model.relax_some(batch, np.full(1, np.inf), progress, slice_work, np.random.default_rng(0))
        return np.array(points[:40])

    assert (path(1) == path(40 * EVALUATION_WORK)).all()


@pytest.mark.parametrize("kind", ["real", "angle", "integer", "choice"])
def test_sweeps_sample_the_boltzmann_distribution(kind):
    random = np.random.default_rng(0)
    model = Objective(lambda rows: rows[:, 0], Genes("x", kind, 1, 0, 4), batch=True).build()
    folds = model.random(64, random)
    history = model.sweep(Scored(folds, model.score(folds)), canonical(np.full(64, 2.0)), 300, 10, random).history
    values = np.linspace(0, 4, 5 if kind in ("integer", "choice") else 4001)
    assert history[:, 30:].mean() == pytest.approx(np.average(values, weights=np.exp(-values / 2)), abs=0.06)


def test_ants_choose_bins_by_the_trail_and_keep_given_genes():
    model = Objective(sum, [(0, 8), Genes("c", "choice", 1, 1, 3), (0, 1)]).build()
    weights = np.array([[1e-12, 1e-12, 1, 1e-12], [1, 1e-12, 3, 0], [1, 1, 1, 1]])
    folds = model.grow(np.tile([np.nan, np.nan, 0.5], (4000, 1)), np.random.default_rng(0), Trail(weights, 1.0))
    assert 4 <= folds[:, 0].min() < folds[:, 0].max() < 6 and (folds[:, 2] == 0.5).all()
    np.testing.assert_allclose(np.bincount(folds[:, 1].astype(int)) / 4000, [0, 0.25, 0, 0.75], atol=0.03)
