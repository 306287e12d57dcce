"""Labelled waters, from pairs of structures of one protein without and with a ligand."""

import dataclasses
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.names import quoted
from ray_fold.inputs.structures import FILE_NAME
from ray_fold.inputs.tables import read_table
from ray_fold.inputs.text import PathLike, names_file
from ray_fold.water.atoms import LIGAND, POLYMER, WATER, Atoms, Crystal, read_crystal
from ray_fold.water.contacts import within
from ray_fold.water.descriptors import SHELL, describe

if TYPE_CHECKING:
    import gemmi

SAME_PLACE = 1.2
"""Å. A water is conserved if the bound structure has one this near."""
LEAST_IDENTITY, MOST_RMSD = 0.85, 3.0
SMALLEST_LIGAND = 6
"""Heavy atoms. Where a pair names no ligand, anything smaller is taken for an ion or a solvent."""
EXPONENT = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class Examples:
    """The first-shell waters of some pairs, a row each."""

    names: tuple[str, ...]
    features: np.ndarray
    conserved: np.ndarray
    family: np.ndarray
    at_site: np.ndarray
    """Whether the ligand comes within 3.6 Å of the water's place."""

    def __getitem__(self, chosen: np.ndarray) -> "Examples":
        return Examples(self.names, *(column[chosen] for column in list(vars(self).values())[1:]))


def read_pairs(path: PathLike) -> Examples:
    """A table with the columns free, bound and group, and perhaps free_chain, bound_chain and ligand."""
    families: dict[str, int] = {}
    parts = []
    for files, group, row in _pairs(path):
        free, bound = map(read_crystal, files)
        features, (shell, conserved, at_site) = describe(free, with_ligands=False), label(free, bound, row)
        family = np.full(len(shell), families.setdefault(group, len(families)))
        parts.append([each[shell] for each in (np.column_stack(list(features.values())), conserved, family, at_site)])
    return Examples(tuple(features), *map(np.concatenate, zip(*parts, strict=True)))


def _pairs(path: PathLike) -> list[tuple[list[Path], str, dict[str, str]]]:
    """Each row's two files and group. The whole table is checked before any structure is read."""
    rows, folder = read_table(path, ("free", "bound", "group")), Path(path).parent
    beside = {
        name["stem"].lower(): file for file in sorted(folder.iterdir()) if (name := FILE_NAME.fullmatch(file.name))
    }
    group_of_file: dict[Path, str] = {}
    pairs = []
    for row in rows:
        files = [_find(row[column], folder, beside).resolve() for column in ("free", "bound")]
        group = " ".join(row["group"].casefold().split())
        if files[0] == files[1]:
            raise InputError(f"{path} pairs {quoted(row['free'])} with itself.")
        for file in files:
            if group_of_file.setdefault(file, group) != group:
                raise InputError(f"{path} has {file.name} in two groups, so that neither could be held out.")
        pairs.append((files, group, row))
    return pairs


def _find(name: str, folder: Path, beside: dict[str, Path]) -> Path:
    if names_file(file := folder / name.replace("\\", "/")) and file.is_file():
        return file
    if found := beside.get(name.lower()) or beside.get(f"pdb{name.lower()}"):
        return found
    # A spreadsheet reads the id 3e84 as a number, and saves it as 3.00E+84.
    if EXPONENT.fullmatch(name):
        value = float(name.replace(",", "."))
        ids = [
            stem for stem in beside if re.fullmatch(r"(pdb)?\d+e\d+", stem) and float(stem.removeprefix("pdb")) == value
        ]
        if len(ids) == 1:
            return beside[ids[0]]
    altered = name[0].isdigit() and len(name) != 4
    advice = " If a spreadsheet made an id into a number or a date, format the column as text." if altered else ""
    raise InputError(f"There is no PDB or mmCIF file for {quoted(name, 200)} in {folder}.{advice}")


def label(free: Crystal, bound: Crystal, row: dict[str, str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which of the free structure's waters are in its chain's first shell, are conserved, and are at the site."""
    chain, other = _chain(free, row.get("free_chain")), _chain(bound, row.get("bound_chain"))
    waters, protein = free.atoms.of(WATER).position, free.atoms.of(POLYMER)
    moved = _superposed(waters, chain, other, f"{Path(free.path).name} and {Path(bound.path).name}")
    return (
        within(waters, protein.position[protein.chain == chain.name], SHELL),
        within(moved, bound.atoms.of(WATER).position, SAME_PLACE),
        within(moved, _ligand(bound, row.get("ligand")).position, SHELL),
    )


def _chain(crystal: Crystal, name: str | None) -> "gemmi.Chain":
    """The protein chain of that name, or else the longest."""
    chains = [each for each in crystal.structure[0] if each.get_polymer().check_polymer_type().name == "PeptideL"]
    named = [each for each in chains if each.name == name] or [
        each for each in chains if not name or each.name == name.upper()
    ]
    if not named:
        known = ", ".join(each.name for each in chains) or "none"
        raise InputError(f"{crystal.path} has no protein chain {name or ''}; it has {known}.")
    return max(named, key=lambda each: len(each.get_polymer()))


def _superposed(points: np.ndarray, chain: "gemmi.Chain", onto: "gemmi.Chain", pair: str) -> np.ndarray:
    """The points, moved with the chain in a fit of the C-alpha atoms of its aligned, identical residues."""
    import gemmi

    moving, fixed = chain.get_polymer(), onto.get_polymer()
    fit = gemmi.calculate_superposition(fixed, moving, gemmi.PolymerType.PeptideL, gemmi.SupSelect.CaP)
    if (identity := fit.count / min(moving.length(), fixed.length())) < LEAST_IDENTITY:
        raise InputError(
            f"{pair} are different proteins: only {identity:.0%} of the residues of chains {chain.name} and "
            f"{onto.name} match."
        )
    if not fit.rmsd <= MOST_RMSD:
        raise InputError(f"{pair} do not superpose (C-alpha RMSD {fit.rmsd:.1f} Å), so their waters cannot be matched.")
    return points @ np.array(fit.transform.mat).T + fit.transform.vec.tolist()


def _ligand(bound: Crystal, names: str | None) -> Atoms:
    ligands = bound.atoms.of(LIGAND)
    if not names:
        return ligands[np.bincount(ligands.residue)[ligands.residue] >= SMALLEST_LIGAND]
    if not len(named := ligands[np.isin(ligands.residue_name, re.findall(r"\w+", names.upper()))]):
        known = ", ".join(np.unique(ligands.residue_name)) or "none"
        raise InputError(f"{bound.path} has no ligand {quoted(names)}; it has {known}.")
    return named
