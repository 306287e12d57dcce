"""`train`."""

import dataclasses
import html
import time
from typing import Any

from ray_fold.api.options import Count, Placement, Seed
from ray_fold.api.outputs import checked_output, replacing
from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike
from ray_fold.inputs.validation import validated
from ray_fold.report.tables import Table
from ray_fold.water.fitting import fit
from ray_fold.water.model import METHODS
from ray_fold.water.pairs import Examples, read_pairs


class FittingOptions(Placement):
    evaluations: Count = 800
    seed: Seed = 0
    progress: bool | None = None


@dataclasses.dataclass(frozen=True)
class Training:
    """What was fitted. Only `evaluate` tells how well it predicts."""

    model: str
    waters: int
    families: int
    conserved_share: float
    k: int
    weights: dict[str, dict[str, float]]
    """By method, the features that it uses."""
    seconds: float

    def table(self) -> Table:
        methods = self.weights.values()
        names = dict.fromkeys(name for weights in methods for name in weights)
        rows = [[name, *(f"{each[name]:.3f}" if name in each else "masked" for each in methods)] for name in names]
        return Table(["feature", *self.weights], rows, 1)

    def summary(self) -> str:
        return (
            f"Wrote {self.model} after {self.seconds:.0f} s: {self.waters:,} waters of {self.families} families, "
            f"{self.conserved_share:.1%} conserved; k = {self.k}."
        )

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.summary())}</p>{self.table().html()}"


def train(pairs: PathLike, out: PathLike = "water-model.npz", **options: Any) -> Training:
    """Label the waters of free/bound pairs, fit and evolve the classifiers, and write a model for `predict`.

    The keywords are evaluations (of the kNN's fitness), seed, workers, address, store and progress.
    """
    began, chosen, file = time.monotonic(), validated(FittingOptions, options), checked_output(out, [".npz"])
    examples = read_pairs(pairs)
    families = count_families(examples, 2, pairs)
    model = fit(examples, **dict(chosen))
    with replacing(file, [pairs]) as stream:
        model.save(stream)
    weights: dict[str, dict[str, float]] = {method: model.weights(method) for method in METHODS}
    share, seconds = float(examples.conserved.mean()), time.monotonic() - began
    return Training(str(file), len(examples.conserved), families, share, model.knn.k, weights, seconds)


def count_families(examples: Examples, least: int, source: PathLike) -> int:
    """How many there are, once it is clear that the examples are enough to learn from."""
    if (count := len(set(examples.family.tolist()))) < least:
        raise InputError(f"Holding whole families out needs at least {least} groups, and {source} has {count}.")
    if examples.conserved.all() or not examples.conserved.any():
        raise InputError(f"The waters of {source} are all {'conserved' if examples.conserved[0] else 'displaced'}.")
    return count
