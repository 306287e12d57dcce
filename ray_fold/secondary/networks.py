"""The networks, written once: `xp` is NumPy to predict, and jax.numpy to train.

Arrays are (chains, places, features), and a posterior is held as its logarithm.
"""

import itertools
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from ray_fold.secondary.residues import COMPOSITION_SIZE, IDENTITY, OUTSIDE, PROPERTIES, STATES

Array = Any
Weights = dict[str, Array]

INPUT_SETS = ("identity", "properties", "composition")
"""What can describe a residue. Each is one matrix of weights, which is zero if the set is left out."""

STRIDES = (1, 1, 2, 3, 4, 1, 2, 7, 12)
"""At each step a residue hears from the two neighbours this far away, so its reach is the sum so far."""

WIDENING_STEPS = ("prior", "residue", "composition", *(f"±{reach}" for reach in itertools.accumulate(STRIDES)))
CONTEXT_SIZE = 40
FEEDBACK_OFFSETS, FEEDBACK_UNITS = range(-4, 5), 12
PLAIN_OFFSETS, PLAIN_UNITS = range(-8, 9), 100


def widen(xp: ModuleType, weights: Weights, codes: Array, composition: Array) -> Iterator[Array]:
    """The posterior at each of WIDENING_STEPS.

    Windows overlap, so multiplying their likelihoods would count evidence twice. Each MLP instead gives the
    likelihood ratio of the new evidence, given the old. For that it sees the posteriors so far, and each residue's
    context: a running sum of the earlier MLPs' hidden units.
    """
    inside = (codes != OUTSIDE)[..., None].astype(xp.float32)
    posterior = normalised(xp, xp.broadcast_to(weights["prior"], (*codes.shape, len(STATES))))
    yield posterior

    context = (IDENTITY @ weights["identity"] + PROPERTIES @ weights["properties"])[codes]
    posterior = normalised(xp, posterior + context @ weights["residue.ratio"])
    yield posterior

    surroundings = composition @ weights["composition"]
    context, posterior = (
        context + surroundings,
        normalised(xp, posterior + surroundings @ weights["composition.ratio"]),
    )
    yield posterior

    for step, stride in enumerate(STRIDES):
        known = xp.concatenate([context, xp.exp(posterior)], axis=-1) * inside
        hidden = _hidden(xp, weights, f"step{step}", _window(xp, known, range(-stride, stride + 1, stride)))
        context, posterior = context + hidden, normalised(xp, posterior + hidden @ weights[f"step{step}.ratio"])
        yield posterior


def feed_back(xp: ModuleType, weights: Weights, codes: Array, widened: Array, previous: Array) -> Array:
    """The posterior given the neighbours' previous ones. Its ratio replaces the last round's, so rounds can settle."""
    known = xp.exp(previous) * (codes != OUTSIDE)[..., None]
    hidden = _hidden(xp, weights, "feedback", _window(xp, known, FEEDBACK_OFFSETS))
    return normalised(xp, widened + hidden @ weights["feedback.ratio"])


def plain(xp: ModuleType, weights: Weights, codes: Array) -> Array:
    """The posterior of one ordinary MLP over a window of residues."""
    window = _window(xp, xp.asarray(IDENTITY)[codes], PLAIN_OFFSETS)
    hidden = xp.maximum(window @ weights["window.hidden"] + weights["window.bias"], 0)
    return normalised(xp, weights["prior"] + hidden @ weights["window.ratio"])


def _window(xp: ModuleType, values: Array, offsets: range) -> Array:
    """For each place, its neighbours' values side by side, with zeros beyond the ends."""
    chains, length, size = values.shape
    margin = xp.zeros((chains, offsets[-1], size), dtype=values.dtype)
    padded = xp.concatenate([margin, values, margin], axis=1)
    return xp.concatenate([padded[:, offsets[-1] + offset :][:, :length] for offset in offsets], axis=-1)


def _hidden(xp: ModuleType, weights: Weights, name: str, inputs: Array) -> Array:
    """A layer of gated units: half of its sums are values, and the other half let them through.

    It needs no bias, because its inputs include probabilities that add up to 1.
    """
    sums = inputs @ weights[f"{name}.hidden"]
    units = sums.shape[-1] // 2
    hidden = xp.tanh(sums[..., units:])
    hidden += 1
    hidden *= 0.5
    hidden *= sums[..., :units]
    return hidden


def normalised(xp: ModuleType, logarithms: Array) -> Array:
    # NumPy reduces a short axis slowly, so the three terms are spelled out.
    shifted = logarithms - xp.maximum(xp.maximum(logarithms[..., :1], logarithms[..., 1:2]), logarithms[..., 2:])
    odds = xp.exp(shifted)
    return shifted - xp.log(odds[..., :1] + odds[..., 1:2] + odds[..., 2:])


def initial_weights(method: str, frequencies: np.ndarray, generator: np.random.Generator) -> Weights:
    """Random weights for `bayes` or `mlp`, whose prior is the states' frequencies."""

    def matrix(rows: int, columns: int, gain: float) -> np.ndarray:
        return generator.normal(scale=gain / rows**0.5, size=(rows, columns)).astype(np.float32)

    def mlp(name: str, inputs: int, sums: int, units: int) -> Weights:
        return {f"{name}.hidden": matrix(inputs, sums, 1), f"{name}.ratio": matrix(units, len(STATES), 0.1)}

    weights = {"prior": np.log(frequencies).astype(np.float32)}
    if method == "mlp":
        weights["window.bias"] = np.zeros(PLAIN_UNITS, dtype=np.float32)
        return weights | mlp("window", len(PLAIN_OFFSETS) * IDENTITY.shape[1], PLAIN_UNITS, PLAIN_UNITS)
    weights |= {
        "identity": matrix(IDENTITY.shape[1], CONTEXT_SIZE, 2.5),
        "properties": matrix(PROPERTIES.shape[1], CONTEXT_SIZE, 0.5),
        "composition": matrix(COMPOSITION_SIZE, CONTEXT_SIZE, 0.3),
        "residue.ratio": matrix(CONTEXT_SIZE, len(STATES), 0.1),
        "composition.ratio": matrix(CONTEXT_SIZE, len(STATES), 0.1),
    }
    for step in range(len(STRIDES)):
        weights |= mlp(f"step{step}", 3 * (CONTEXT_SIZE + len(STATES)), 2 * CONTEXT_SIZE, CONTEXT_SIZE)
    return weights | mlp("feedback", len(FEEDBACK_OFFSETS) * len(STATES), 2 * FEEDBACK_UNITS, FEEDBACK_UNITS)
