"""Gradient descent on one worker. Only this module imports JAX and optax, and only workers import it."""

import functools
import os
from collections.abc import Collection
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ray_fold.secondary import networks
from ray_fold.secondary.batches import Places
from ray_fold.secondary.networks import Array, Weights
from ray_fold.secondary.residues import STATES

EARLY_STEP_WEIGHT = 0.03
"""Every step's posterior is fitted to the labels, which makes each update a likelihood ratio; the last counts most."""

FEEDBACK_ROUNDS = 2
WEIGHT_DECAY = 0.1

# A worker has one core. XLA sizes its thread pool from this variable, once a process.
with mock.patch.dict(os.environ, PJRT_NPROC="1"):
    CPU = jax.devices("cpu")[0]


def descend(
    method: str,
    weights: Weights,
    momenta: list[np.ndarray],
    held: Collection[str],
    batches: list[Places],
    rates: list[float],
) -> tuple[Weights, list[np.ndarray]]:
    """The weights and the optimiser's arrays, none at the start, after a step on each batch. `held` weights stay."""
    # Which weights are held is data, not code, so every choice of input sets shares one compilation.
    free = {name: name not in held for name in weights}
    with jax.default_device(CPU):
        state = _initial_state(weights)
        if momenta:
            state = jax.tree.unflatten(jax.tree.structure(state), momenta)
        for batch, rate in zip(batches, rates, strict=True):
            weights, state = _step(method, weights, state, free, batch, rate)
        return jax.device_get((weights, jax.tree.leaves(state)))


def _optimiser() -> optax.GradientTransformation:
    """At a rate of 1. Muon fits the hidden layers in far fewer passes than Adam, which fits the rest."""
    muon = optax.contrib.muon(1.0, ns_steps=4, beta=0.9, weight_decay=WEIGHT_DECAY, consistent_rms=0.2)
    return optax.partition(
        {"muon": muon, "adam": optax.adam(1.0, b2=0.99)},
        lambda weights: {name: "muon" if name.endswith(".hidden") else "adam" for name in weights},
    )


@jax.jit
def _initial_state(weights: Weights) -> Any:
    return _optimiser().init(weights)


@functools.partial(jax.jit, static_argnames="method")
def _step(method: str, weights: Weights, state: Any, free: Weights, batch: Places, rate: float) -> Any:
    gradients = jax.grad(_loss)(weights, method, batch)
    updates, state = _optimiser().update(gradients, state, weights)
    return {name: weights[name] + jnp.where(free[name], rate * updates[name], 0) for name in weights}, state


def _loss(weights: Weights, method: str, batch: Places) -> Array:
    # As one long row, which XLA multiplies faster. Labels near the cuts are ignored anyway.
    codes, composition, labels = (array.reshape(1, -1, *array.shape[2:]) for array in map(jnp.asarray, batch))
    truth = jax.nn.one_hot(labels, len(STATES))

    def surprise(posterior: Array) -> Array:
        return -(truth * posterior).sum() / labels.size

    if method == "mlp":
        return surprise(networks.plain(jnp, weights, codes))
    *early, widened = networks.widen(jnp, weights, codes, composition.astype(jnp.float32))
    rounds = [widened]
    for _ in range(FEEDBACK_ROUNDS):
        rounds.append(networks.feed_back(jnp, weights, codes, widened, rounds[-1]))
    return EARLY_STEP_WEIGHT * sum(map(surprise, early)) + sum(map(surprise, rounds)) / len(rounds)
