"""What `fold` and `score` return."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ray_fold.api.outputs import checked_output
from ray_fold.inputs.text import PathLike
from ray_fold.models import catalogue
from ray_fold.models.problem import Chain
from ray_fold.models.structure_files import SUFFIXES, write_structure
from ray_fold.report import FIGURE_SUFFIXES
from ray_fold.report.tables import Table


@dataclass(frozen=True, eq=False, kw_only=True)
class Fold:
    """A fold, with its energy recomputed in float64."""

    name: str
    model: str
    sequence: str
    energy: float
    coordinates: np.ndarray = field(repr=False)
    best_known: float | None
    best_known_status: str | None
    protein: str | None = field(repr=False)
    """The amino acids, if the sequence was reduced from them. The fold is no prediction of their structure."""

    @staticmethod
    def fields_of(chain: Chain, energy: float, coordinates: np.ndarray) -> dict[str, Any]:
        record = catalogue.record_for(chain.model, chain.sequence)
        known = {"best_known": record and record.best_known, "best_known_status": record and record.status}
        return vars(chain) | known | {"energy": energy + 0.0, "coordinates": coordinates}

    @property
    def gap(self) -> float | None:
        """How far the energy lies above the best known."""
        return None if self.best_known is None else self.energy - self.best_known

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return vars(self) | {"coordinates": self.coordinates.tolist()}

    def plot(self, path: PathLike) -> None:
        """Draw the fold, as PNG, SVG or PDF."""
        from ray_fold.report.folds import fold_figure

        fold_figure(self._title(), self.model, self.sequence, self.coordinates).savefig(
            checked_output(path, FIGURE_SUFFIXES)
        )

    def export(self, path: PathLike) -> None:
        """Write the fold as PDB or XYZ, at 3.8 Å a bond."""
        chain = Chain(self.name, self.model, self.sequence)
        write_structure(checked_output(path, SUFFIXES), chain, self.energy, self.coordinates)

    def _title(self) -> str:
        return f"{self.name} in {self.model}: E = {self.energy:.6g}"

    def _repr_html_(self) -> str:
        from ray_fold.report.folds import fold_figure, svg_image

        return svg_image(fold_figure(self._title(), self.model, self.sequence, self.coordinates)) + facts_html(self)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredFold(Fold):
    stated_energy: float | None
    """The energy that the file gave, if it gave one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RunFacts:
    """How a run went. Its times cover the search alone, without start-up or compilation."""

    run_id: str
    seed: int
    islands: str
    stop: str
    """`target`, `optimal`, `epochs`, `evaluations`, `patience`, `time` or `interrupted`."""
    epochs: int
    evaluations: int
    wall_seconds: float
    cpu_seconds: float
    store: str


@dataclass(frozen=True, eq=False, kw_only=True)
class FoldResult(RunFacts, Fold):
    """The lowest fold of a run."""

    proven_optimal: bool
    replay: str
    """The command that finds this fold again."""


def facts_html(result: Any, /, **more: Any) -> str:
    """A result's fields as a table for a notebook."""
    facts = [(each.name, getattr(result, each.name)) for each in dataclasses.fields(result) if each.repr]
    rows = [
        (name, f"{value:.7g}" if isinstance(value, float) else str(value)) for name, value in [*facts, *more.items()]
    ]
    return Table(("", ""), rows, 2).html()


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended some work, which was saved. `result` is its best so far."""

    def __init__(self, signal_number: int, result: Any) -> None:
        super().__init__("The work so far is saved and can be resumed. Its best is this exception's `result`.")
        self.signal_number, self.result = signal_number, result
