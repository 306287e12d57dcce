"""Scoring the methods on labelled chains."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ray_fold.inputs.text import PathLike
from ray_fold.secondary import metrics
from ray_fold.secondary.chains import LabelledChain, read_labelled
from ray_fold.secondary.model import METHODS, Model, checked_method
from ray_fold.secondary.residues import STATES, encode


@dataclass(frozen=True)
class Evaluation:
    """One method's scores, over the labelled residues of all chains. Shares run from 0 to 1."""

    method: str
    chains: int
    residues: int
    q3: float
    mcc: dict[str, float]
    sov: float
    calibration_error: float
    log_loss: float
    seconds: float
    """Wall time to predict every residue, labelled or not."""
    residues_per_second: float


def evaluate(
    table: PathLike, *, methods: str | Sequence[str] = METHODS, weights: PathLike | None = None
) -> list[Evaluation]:
    """Score each method on a table with the columns `sequence` and `dssp3`, and perhaps `id` and `mask`."""
    names = [checked_method(name) for name in ([methods] if isinstance(methods, str) else methods)]
    model, chains = Model.load(weights), read_labelled(table)
    return [score(model, method, chains) for method in names]


def score(model: Model, method: str, chains: Sequence[LabelledChain]) -> Evaluation:
    start = time.perf_counter()
    chain_states, chain_steps = zip(*model.apply(method, [encode(chain.sequence) for chain in chains]), strict=True)
    seconds = time.perf_counter() - start

    labels, states = np.concatenate([chain.labels for chain in chains]), np.concatenate(chain_states)
    probabilities = np.concatenate([steps[-1] for steps in chain_steps])
    counts = metrics.confusion(labels, states)
    return Evaluation(
        method=method,
        chains=len(chains),
        residues=int(counts.sum()),
        q3=float(counts.trace() / counts.sum()),
        mcc=dict(zip(STATES, metrics.matthews(counts), strict=True)),
        sov=metrics.segment_overlap(zip((chain.labels for chain in chains), chain_states, strict=True)),
        calibration_error=metrics.calibration_error(labels, states, probabilities[np.arange(len(states)), states]),
        log_loss=metrics.log_loss(labels, probabilities),
        seconds=seconds,
        residues_per_second=len(states) / seconds,
    )
