import numpy as np
import pytest

from ray_fold.algorithms.threading import Threading, ThreadingParameters
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.hp.model import HPModel


def offers(name, sequence, rounds):
    search = Threading(HPModel(name, sequence), ThreadingParameters(), np.random.default_rng(0))
    search.start(None)
    for _ in range(rounds):
        search.advance(1_000_000)
        if news := search.offer():
            yield search.model, news.folds[0], news.energies[0]


@pytest.mark.parametrize("name", LATTICES)
@pytest.mark.parametrize("length, share", [(30, 0.5), (120, 0.3), (120, 0.8), (1000, 0.5)])
def test_exact_fits_and_completed_near_misses_are_valid(name, length, share):
    sequence = "".join(np.random.default_rng(length).choice(list("HP"), length, p=[share, 1 - share]))
    found = list(offers(name, sequence, 100))
    assert found
    for model, fold, energy in found:
        assert model.lattice.overlap(fold) is None
        assert model.exact_energy(model.coordinates(fold)) == energy
