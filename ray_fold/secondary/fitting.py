"""Fitting one network on several workers: each descends on its own batches, and their weights are averaged."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ray_fold.runtime import Runtime
from ray_fold.secondary.batches import BATCH_PIECES, PIECE_PLACES, Places, batches
from ray_fold.secondary.networks import INPUT_SETS, Weights, initial_weights
from ray_fold.secondary.residues import STATES

ROUND_STEPS = 20
"""A shard takes so many steps between averagings."""

PEAK_RATE = 0.007
WARM_UP_STEPS = 30


class Fit(NamedTuple):
    """A network after so many steps, with the optimiser's arrays."""

    steps: int
    weights: Weights
    momenta: list[np.ndarray]


@dataclass(frozen=True)
class Fitter:
    """The result depends on the places, the shards and the seed, and not on the runtime."""

    runtime: Runtime
    places: Places
    shards: int
    seed: int

    def steps(self, epochs: float) -> int:
        return math.ceil(epochs * len(self.places.codes) / (self.shards * BATCH_PIECES * PIECE_PLACES))

    def rounds(self, method: str, input_sets: Collection[str], epochs: float, begun: Fit | None) -> Iterator[Fit]:
        """The fit after each round of `epochs` passes, from the start or from where it was `begun`."""
        generator = np.random.default_rng(self.seed)
        counts = np.bincount(self.places.labels, minlength=len(STATES))[: len(STATES)] + 1
        weights = initial_weights(method, counts / counts.sum(), generator)
        left_out = [name for name in INPUT_SETS if name in weights and name not in input_sets]
        weights |= {name: np.zeros_like(weights[name]) for name in left_out}

        done, weights, momenta = begun or Fit(0, weights, [])
        # The batches that were used are drawn again, so that the next ones are the same.
        supply = itertools.islice(batches(self.places, generator), done * self.shards, None)
        rates = _rates(self.steps(epochs))
        for start in range(done, len(rates), ROUND_STEPS):
            now = rates[start : start + ROUND_STEPS]
            jobs = [
                (shard, (method, weights, momenta, ["prior", *left_out], list(itertools.islice(supply, len(now))), now))
                for shard in range(self.shards)
            ]
            results = {job[0]: result for job, result in self.runtime.map(_descend, jobs)}
            each_weights, each_momenta = zip(*(results[shard] for shard in range(self.shards)), strict=True)
            weights = {name: _mean([each[name] for each in each_weights]) for name in weights}
            momenta = [_mean(arrays) for arrays in zip(*each_momenta, strict=True)]
            yield Fit(start + len(now), weights, momenta)


def _mean(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.mean(arrays, axis=0).astype(arrays[0].dtype)


def _rates(steps: int) -> list[float]:
    """A short linear rise, then a linear fall towards zero."""
    rise = min(WARM_UP_STEPS, steps / 4)
    return [PEAK_RATE * min((step + 1) / rise, 1 - step / steps) for step in range(steps)]


def _descend(job: tuple[int, tuple[Any, ...]]) -> Any:
    from ray_fold.secondary.descent import descend

    return descend(*job[1])
