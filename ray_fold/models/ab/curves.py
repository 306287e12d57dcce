"""Pair energies as tables over distance, so that a search can reshape them."""

from collections.abc import Sequence

import numpy as np

from ray_fold.models.ab.definition import Variant

KNOT_SPACING = 0.02
DISTANCES = np.arange(301) * KNOT_SPACING

Curves = np.ndarray | None
"""Pair energies in place of the model's own: [BB, AB or AA; value, slope or half curvature; knot]."""


def pair_energies(variant: Variant) -> np.ndarray:
    """The energy of a BB, an AB and an AA pair at each of `DISTANCES`."""
    inverse_sixth = np.maximum(DISTANCES, KNOT_SPACING) ** -6
    return 4 * inverse_sixth * (np.outer(variant.repulsion, inverse_sixth) - np.array(variant.attraction)[:, None])


def splines(energies: Sequence[np.ndarray]) -> np.ndarray:
    """Quadratic splines near these values. Each is the integral of its own slope, so energy and gradient agree."""
    slopes = np.gradient(np.array(energies), KNOT_SPACING, axis=1)
    slopes[:, [0, -1]] = 0
    following = np.pad(slopes[:, 1:], ((0, 0), (0, 1)))
    values = -np.cumsum((slopes + following)[:, ::-1], axis=1)[:, ::-1] * KNOT_SPACING / 2
    return np.stack([values, slopes, (following - slopes) / (2 * KNOT_SPACING)], axis=1).astype(np.float32)
