"""What `fold` and `score` return."""

import dataclasses
import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ray_fold.api.outputs import checked_output
from ray_fold.inputs.text import PathLike
from ray_fold.models import catalogue
from ray_fold.models.problem import Chain
from ray_fold.models.structure_files import SUFFIXES, write_structure
from ray_fold.report import FIGURE_SUFFIXES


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
        return dataclasses.asdict(chain) | known | {"energy": energy + 0.0, "coordinates": coordinates}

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
        write_structure(Path(checked_output(path, SUFFIXES)), chain, self.energy, self.coordinates)

    def _title(self) -> str:
        return f"{self.name} in {self.model}: E = {self.energy:.6g}"

    def _repr_html_(self) -> str:
        from ray_fold.report.folds import fold_figure, svg_image

        shown = {each.name: getattr(self, each.name) for each in dataclasses.fields(self) if each.repr}
        rows = "".join(f"<tr><th>{name}</th><td>{html.escape(str(value))}</td></tr>" for name, value in shown.items())
        return (
            svg_image(fold_figure(self._title(), self.model, self.sequence, self.coordinates))
            + f"<table>{rows}</table>"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredFold(Fold):
    stated_energy: float | None
    """The energy that the file gave, if it gave one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class FoldResult(Fold):
    """The lowest fold of a run. Its times cover the search alone, without start-up or compilation."""

    run_id: str
    proven_optimal: bool
    seed: int
    islands: str
    stop: str
    """`target`, `optimal`, `epochs`, `evaluations`, `patience`, `time` or `interrupted`."""
    epochs: int
    evaluations: int
    wall_seconds: float
    cpu_seconds: float
    store: str
    replay: str
    """The command that finds this fold again."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a run, which was saved. `result` is its best so far."""

    def __init__(self, signal_number: int, result: Any) -> None:
        super().__init__()
        self.signal_number, self.result = signal_number, result
