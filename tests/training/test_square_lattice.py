import numpy as np
import pytest

from ray_fold.models.hp.square.weights import activations, shipped_network
from tests.algorithms.test_foresight import grown
from tests.algorithms.test_regrowth import letters
from training import square_lattice


def mean_energy(network, width):
    folds = [grown(letters(40, seed), network, width, seed) for seed in range(60)]
    return np.mean([found[1] if found else 0 for found in folds])


def test_backpropagation_agrees_with_finite_differences():
    random = np.random.default_rng(0)
    network = [random.normal(size=shape) for shape in [(5, 7), (7, 6), (6, 3)]]
    situations, error = random.normal(size=(9, 5)), random.normal(size=(9, 3))
    nudges = [1e-7 * random.normal(size=matrix.shape) for matrix in network]
    layers, nudged = activations(network, situations), activations(list(map(np.add, network, nudges)), situations)
    gradients = square_lattice.backpropagate(network, layers, error)
    assert sum(map(np.vdot, gradients, nudges)) == pytest.approx(np.vdot(nudged[-1] - layers[-1], error), rel=1e-4)


def test_training_beats_counting_contacts_and_the_shipped_network_beats_both():
    untrained = square_lattice.first_network(np.random.default_rng(0))
    trained = square_lattice.train(60, 40, np.random.default_rng(0))
    assert mean_energy(shipped_network(), 10) < mean_energy(trained, 10) < mean_energy(untrained, 10) - 0.5
