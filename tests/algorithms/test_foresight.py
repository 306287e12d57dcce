import numpy as np
import pytest

from ray_fold.algorithms.foresight import Foresight, ForesightParameters
from ray_fold.kernels.random import new_stream
from ray_fold.models.hp.enumeration import density_of_states
from ray_fold.models.hp.model import HPModel
from ray_fold.models.hp.square.beam import LONGEST_CHAIN, grow, new_beam
from ray_fold.models.hp.square.weights import activations, plan_growth, shipped_network
from tests import reference
from tests.algorithms.test_regrowth import letters


def grown(sequence, network, width, seed, old=None, kept=None):
    """A fold and its energy, or None where the beam died out."""
    random, model = np.random.default_rng(seed), HPModel("hp2d", sequence)
    kinds, stream = np.array([letter == "H" for letter in sequence], np.int64), new_stream(random)
    low, high = kept or [int(random.integers(len(kinds)))] * 2
    schedule, situations = plan_growth(kinds, low, high, stream)
    fold = np.zeros(len(kinds) - 1, np.int8) if old is None else old.copy()
    weights = activations(network, situations)[-1]
    count, _ = grow(new_beam(kinds, schedule, width), fold, low, high, weights, False, 0, 1, stream)
    return (fold, reference.energy("hp2d", sequence, model.coordinates(fold))) if count else None


@pytest.mark.parametrize("seed", range(12))
def test_a_beam_with_room_for_every_fold_is_exact_whatever_its_weights(seed):
    sequence, blank = letters(11, seed), [np.zeros_like(matrix) for matrix in shipped_network()]
    assert grown(sequence, blank, 20_000, seed)[1] == min(density_of_states(HPModel("hp2d", sequence)))


@pytest.mark.parametrize("seed", range(8))
def test_a_narrow_beam_finds_the_enumerated_minimum(seed):
    sequence = letters(18, seed)
    lowest = min(grown(sequence, shipped_network(), 30, attempt)[1] for attempt in range(4))
    assert lowest == min(density_of_states(HPModel("hp2d", sequence)))


def test_the_kept_residues_stay_put():
    old, _ = grown(letters(50, 0), shipped_network(), 3, 0)
    new, _ = grown(letters(50, 0), shipped_network(), 100, 1, old, (15, 30))
    assert (new[15:30] == old[15:30]).all()
    assert (new != old).any()


@pytest.mark.parametrize(
    "sequence",
    ["HH", "HPH", "P" * 40, "H" * LONGEST_CHAIN, "H" + "P" * 70 + "H", letters(LONGEST_CHAIN + 1, 0), "HPP" * 55],
    ids=len,
)
def test_every_fold_is_valid_and_has_its_energy_though_the_board_wraps(sequence):
    search = Foresight(HPModel("hp2d", sequence), ForesightParameters(learned=1), np.random.default_rng(0))
    search.start(None)
    for _ in range(30):
        search.advance(1)
        if search.starts:
            assert reference.energy("hp2d", sequence, search.model.coordinates(search.fold)) == search.energy
    assert search.starts


def test_it_keeps_part_of_a_given_fold():
    search = Foresight(HPModel("hp2d", "H" * 40), ForesightParameters(learned=1), np.random.default_rng(0))
    search.start(np.zeros((1, 39), np.int8))
    search.advance(1)
    assert search.energy == 0
    search.advance(1)
    assert search.energy < 0
    assert bytes(6) in search.fold.tobytes()
