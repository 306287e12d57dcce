"""A table of waters, and the files that it is saved as."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ray_fold.api.outputs import checked_output, replacing
from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike
from ray_fold.report.tables import Table
from ray_fold.water.atoms import WATER_NAMES, Crystal

UNSCORED = -1.0
MOST_ROWS_SHOWN = 30


@dataclasses.dataclass(frozen=True, eq=False)
class Waters:
    """A row for each water. `waters["probability"]` is a column, and iterating gives rows, with None for NaN."""

    crystal: Crystal
    columns: dict[str, np.ndarray]
    """Fit for `pandas.DataFrame` or `pyarrow.table`."""
    ligands: list[str]
    """Those left out of the features."""

    def __len__(self) -> int:
        return len(self.columns["chain"])

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for cells in zip(*(column.tolist() for column in self.columns.values()), strict=True):
            yield dict(zip(self.columns, map(_plain, cells), strict=True))

    def save(self, path: PathLike) -> None:
        """Write the table as .csv; or the structure as .pdb or .cif, with probabilities in the B-factor column."""
        file = checked_output(path, [".csv", ".pdb", ".cif"] if "probability" in self.columns else [".csv"])
        text = self._as_csv() if file.suffix.lower() == ".csv" else self._as_structure(file.suffix.lower())
        with replacing(file, [self.crystal.path]) as stream:
            stream.write(text.encode())

    def _as_csv(self) -> str:
        from ray_fold.report.exports import as_csv

        return as_csv(list(self)) if len(self) else ",".join(self.columns) + "\r\n"

    def _as_structure(self, suffix: str) -> str:
        """A water without a probability gets −1, and every other atom 0."""
        import gemmi

        places = zip(*(self[axis].tolist() for axis in "xyz"), strict=True)
        values = dict(zip(places, np.nan_to_num(self["probability"], nan=UNSCORED).tolist(), strict=True))
        structure, isotropic = self.crystal.structure.clone(), gemmi.SMat33f(0, 0, 0, 0, 0, 0)
        for residue in itertools.chain.from_iterable(structure[0]):
            value = UNSCORED if (water := residue.name in WATER_NAMES) else 0.0
            for atom in residue:
                # Hydrogens and other conformations follow their oxygen.
                value = values.get(tuple(atom.pos.tolist()), value) if water else value
                atom.b_iso, atom.aniso = value, isotropic
        try:
            return structure.make_pdb_string() if suffix == ".pdb" else structure.make_mmcif_document().as_string()
        except RuntimeError as error:
            raise InputError(f"This structure does not fit the PDB format ({error}). Save it as .cif.") from error

    def table(self, names: Sequence[str], most_rows: int | None = None) -> Table:
        def text(name: str, cell: Any) -> str:
            missing = "unscored" if name == "probability" else "unknown"
            return str(cell) if not isinstance(cell, float) else missing if math.isnan(cell) else f"{cell:.3f}"

        columns = ([text(name, cell) for cell in self[name][:most_rows].tolist()] for name in names)
        return Table(names, list(zip(*columns, strict=True)), 0)

    def __repr__(self) -> str:
        return f"<{len(self):,} waters of {self.crystal.path}: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        return f"<p>{len(self):,} waters</p>{self.table(list(self.columns), MOST_ROWS_SHOWN).html()}"


def _plain(cell: Any) -> Any:
    return cell if not isinstance(cell, float) else None if math.isnan(cell) else round(cell, 4)
