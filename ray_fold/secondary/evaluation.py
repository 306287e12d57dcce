"""Scoring the methods on labelled chains."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ray_fold.inputs.text import PathLike
from ray_fold.report.tables import Table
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


class Evaluations(list[Evaluation]):
    def table(self) -> Table:
        headings = ["method", "Q3", *(f"MCC {state}" for state in STATES), "SOV", "ECE", "seconds", "residues/s"]
        rows = [
            [
                *(each.method, f"{each.q3:.1%}", *(f"{value:.2f}" for value in each.mcc.values()), f"{each.sov:.1%}"),
                *(f"{each.calibration_error:.3f}", f"{each.seconds:.2f}", f"{each.residues_per_second:,.0f}"),
            ]
            for each in self
        ]
        return Table(headings, rows, 1)

    def _repr_html_(self) -> str:
        return self.table().html()


def evaluate(
    table: PathLike, *, methods: str | Sequence[str] = METHODS, weights: PathLike | None = None
) -> Evaluations:
    """Score each method on a table with the columns `sequence` and `dssp3`, and perhaps `id` and `mask`."""
    names = [checked_method(name) for name in ([methods] if isinstance(methods, str) else methods)]
    model, chains = Model.load(weights), read_labelled(table)
    return Evaluations(score(model, method, chains) for method in names)


def score(model: Model, method: str, chains: Sequence[LabelledChain]) -> Evaluation:
    start = time.perf_counter()
    states, probabilities = model.apply(method, [encode(chain.sequence) for chain in chains])
    seconds = time.perf_counter() - start

    labels = np.concatenate([chain.labels for chain in chains])
    counts = metrics.confusion(labels, states)
    return Evaluation(
        method=method,
        chains=len(chains),
        residues=int(counts.sum()),
        q3=float(counts.trace() / counts.sum()),
        mcc=dict(zip(STATES, metrics.matthews(counts), strict=True)),
        sov=metrics.segment_overlap(labels, states, [len(chain.labels) for chain in chains]),
        calibration_error=metrics.calibration_error(labels, states, probabilities[np.arange(len(states)), states]),
        log_loss=metrics.log_loss(labels, probabilities),
        seconds=seconds,
        residues_per_second=len(states) / seconds,
    )
