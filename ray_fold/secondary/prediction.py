"""Predicting the secondary structure of users' chains."""

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.residues import Record
from ray_fold.inputs.text import PathLike
from ray_fold.secondary.chains import Input, read_proteins
from ray_fold.secondary.formats import as_text
from ray_fold.secondary.model import Model, checked_method
from ray_fold.secondary.residues import encode, spell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GROUP_RESIDUES = 50_000
"""Chains are predicted in groups of about this size, which bounds the memory."""
MOST_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Prediction:
    name: str
    method: str
    sequence: str
    structure: str
    """H (helix), E (strand) or C (coil) for each residue."""
    confidence: np.ndarray = field(repr=False)
    """For each residue, the probability that its letter is right."""
    probabilities: np.ndarray = field(repr=False)
    """A row for each residue: the probabilities of H, E and C."""
    steps: dict[str, np.ndarray] = field(repr=False)
    """If asked for, the probabilities after each step of the inference, in order."""

    def path(self, position: int) -> dict[str, np.ndarray]:
        """How the probabilities of one residue, counted from 1, moved from step to step."""
        if not self.steps:
            raise InputError("This prediction kept no steps: predict with steps=True.")
        if not 1 <= position <= len(self.sequence):
            raise InputError(f"{self.name!r} has no residue {position}: its length is {len(self.sequence)}.")
        return {step: probabilities[position - 1] for step, probabilities in self.steps.items()}

    def figure(self, explain: Sequence[int] = ()) -> "Figure":
        """The probabilities along the chain, and the paths of the residues in `explain`."""
        from ray_fold.report.secondary import secondary_figure

        return secondary_figure([self], explain)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(as_text(self))}</pre>"


class Predictions(list[Prediction]):
    def _repr_html_(self) -> str:
        rest = f"<p>and {len(self) - MOST_SHOWN:,} more chains</p>" * (len(self) > MOST_SHOWN)
        return "".join(each._repr_html_() for each in self[:MOST_SHOWN]) + rest


def predict(*inputs: Input, method: str = "bayes", weights: PathLike | None = None, steps: bool = False) -> Predictions:
    """Predict every chain of some sequences, FASTA files or structure files.

    `method` is `bayes`, `mlp` or `chou-fasman`. `weights` is a file from `train`; left out, the shipped one.
    """
    return Predictions(predict_each(*inputs, method=method, weights=weights, steps=steps))


def predict_each(
    *inputs: Input, method: str = "bayes", weights: PathLike | None = None, steps: bool = False
) -> Iterator[Prediction]:
    """As `predict`, but one chain after another, for more chains than memory holds predictions of."""
    method = checked_method(method)
    if steps and method != "bayes":
        raise InputError(f"Only the method bayes has steps to show; {method} decides at once.")
    model = Model.load(weights)
    for group in _groups(read_proteins(inputs)):
        chains = [encode(record.text) for record in group]
        states, probabilities = model.apply(method, chains)
        structure, confidence, start = spell(states), probabilities[np.arange(len(states)), states], 0
        for (name, sequence, _), chain in zip(group, chains, strict=True):
            own, history = slice(start, start := start + len(chain)), model.steps(chain) if steps else {}
            yield Prediction(name, method, sequence, structure[own], confidence[own], probabilities[own], history)


def _groups(records: Iterable[Record]) -> Iterator[list[Record]]:
    group, size = [], 0
    for record in records:
        group.append(record)
        if (size := size + len(record.text)) >= GROUP_RESIDUES:
            yield group
            group, size = [], 0
    if group:
        yield group
