"""Train the network that guides growth on the square lattice: python -m training.square_lattice FILE.npz

It learns from its own searches of random chains. At each depth of a beam, it is taught to favour the partial folds
from which the beam's best whole folds grew. No benchmark and no known fold takes part.
"""

import itertools
from pathlib import Path

import click
import numpy as np
import optax
from rich.progress import track
from scipy.special import softmax

from ray_fold.kernels.random import new_stream
from ray_fold.models.hp.square.beam import grow, new_beam
from ray_fold.models.hp.square.facts import FACTS, PAIRS
from ray_fold.models.hp.square.weights import SITUATION, Network, activations, plan_growth

UNITS = (SITUATION, 64, 64, FACTS)
LENGTHS, SHARES_OF_H, MOST_REPEATS = (20, 110), (0.35, 0.7), 0.6
CHAINS_A_STEP = 8
RATE = 0.004


def first_network(random: np.random.Generator) -> Network:
    """It counts contacts, and nothing else."""
    network = [random.normal(0, 0.15, shape).astype(np.float32) for shape in itertools.pairwise(UNITS)]
    network[-1][:] = 0
    network[-1][-1, PAIRS] = 1.5
    return network


def lessons(
    kinds: np.ndarray, seed: int, schedule: np.ndarray, weights: np.ndarray, width: int, random: np.random.Generator
) -> np.ndarray:
    """Search, and return for each depth the gradient in its weights of the cross-entropy of the winners."""
    beam, fold = new_beam(kinds, schedule, width), np.zeros(len(kinds) - 1, np.int8)
    merges, stream, count, history = random.random() < 0.5, new_stream(random), 1, []
    for depth in range(len(schedule)):
        count, _ = grow(beam, fold, seed, seed, weights[: depth + 1], merges, depth, count, stream)
        parents, steps = np.divmod(beam.links[depth, :count], 16)
        history.append((parents, beam.facts[steps, parents]))
    gradient = np.zeros_like(weights)
    winners = np.flatnonzero(beam.nodes["grade"][:count] == 0)
    for depth in reversed(range(len(schedule) - 1 if count else 0)):
        winners, facts = np.unique(history[depth + 1][0][winners]), history[depth][1]
        gradient[depth] = softmax(facts @ weights[depth]) @ facts - facts[winners].mean(axis=0)
    return gradient


def backpropagate(network: Network, layers: list[np.ndarray], error: np.ndarray) -> Network:
    gradients = []
    for matrix, inputs in zip(reversed(network), reversed(layers[:-1]), strict=True):
        gradients.append(inputs.T @ error)
        error = (error @ matrix.T) * (inputs > 0)
        error[:, -1] = 0
    return gradients[::-1]


def random_chain(random: np.random.Generator) -> np.ndarray:
    """In some chains, residues tend to repeat the one before, which makes blocks."""
    length = random.integers(*LENGTHS)
    drawn = random.random(length) >= max(random.uniform(-MOST_REPEATS, MOST_REPEATS), 0)
    return (random.random(length + 1) < random.uniform(*SHARES_OF_H))[drawn.cumsum()].astype(np.int64)


def gradient_of_a_chain(network: Network, width: int, random: np.random.Generator) -> Network:
    kinds = random_chain(random)
    seed = int(random.integers(len(kinds)))
    schedule, situations = plan_growth(kinds, seed, seed, new_stream(random))
    layers = activations(network, situations)
    return backpropagate(network, layers, lessons(kinds, seed, schedule, layers[-1], width, random))


def train(steps: int, width: int, random: np.random.Generator) -> Network:
    network, optimiser = first_network(random), optax.adam(optax.cosine_decay_schedule(RATE, steps), b2=0.99)
    state = optimiser.init(network)
    for _ in track(range(steps), "Training"):
        batch = [gradient_of_a_chain(network, width, random) for _ in range(CHAINS_A_STEP)]
        changes, state = optimiser.update([sum(each) for each in zip(*batch, strict=True)], state)
        network = [matrix + np.asarray(change) for matrix, change in zip(network, changes, strict=True)]
    return network


@click.command(help=__doc__)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--steps", default=8000, show_default=True)
@click.option("--width", default=600, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(output: Path, steps: int, width: int, seed: int) -> None:
    np.savez(output, *train(steps, width, np.random.default_rng(seed)))


if __name__ == "__main__":
    main()
