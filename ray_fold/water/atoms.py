"""A crystal structure as arrays of heavy atoms, with its waters and ligands told from the protein."""

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.structures import read_structure
from ray_fold.inputs.text import PathLike

if TYPE_CHECKING:
    import gemmi

WATER_NAMES = frozenset({"HOH", "WAT", "H2O", "DOD", "D2O"})
POLYMER, LIGAND, WATER = range(3)
LONGEST_PEPTIDE = 15
"""A chain of up to this many residues is a ligand, if there is a chain four times as long."""
MOST_ATOMS = 3_000_000
MOST_IN_A_CUBE = 100


@dataclasses.dataclass(frozen=True)
class Atoms:
    """Columns with a row for each atom. `atoms[chosen]` picks rows."""

    position: np.ndarray
    b_factor: np.ndarray
    occupancy: np.ndarray
    element: np.ndarray
    name: np.ndarray
    residue_name: np.ndarray
    chain: np.ndarray
    number: np.ndarray
    """As text, with its insertion code."""
    residue: np.ndarray
    """Counts the residues of the whole model, so that no two share one."""
    role: np.ndarray

    def __len__(self) -> int:
        return len(self.role)

    def __getitem__(self, chosen: np.ndarray) -> "Atoms":
        return Atoms(**{name: column[chosen] for name, column in vars(self).items()})

    def of(self, role: int) -> "Atoms":
        return self[self.role == role]

    def labels(self) -> list[str]:
        """Each residue once, like `BEN A:1`."""
        firsts = np.unique(self.residue, return_index=True)[1]
        return [f"{self.residue_name[at]} {self.chain[at]}:{self.number[at]}" for at in firsts]


@dataclasses.dataclass(frozen=True)
class Crystal:
    """The first model of a file, in its first conformation."""

    path: str
    structure: "gemmi.Structure"
    atoms: Atoms


def read_crystal(path: PathLike) -> Crystal:
    """A structure that has waters."""
    structure = read_structure(path, extra="water")
    if (count := structure[0].count_atom_sites()) > MOST_ATOMS:
        raise InputError(f"{path} has {count:,} atoms, and the most is {MOST_ATOMS:,}.")
    del structure[1:]
    try:
        atoms = _heavy_atoms(structure)
    except RuntimeError as error:
        raise InputError(f"{path} has a name that is too long: {error}.") from error
    if not (atoms.role == WATER).any():
        raise InputError(f"{path} has no waters (residues named {', '.join(sorted(WATER_NAMES))}).")
    if not all(np.isfinite(column).all() for column in (atoms.position, atoms.b_factor, atoms.occupancy)):
        raise InputError(f"{path} has an atom whose position, B-factor or occupancy is not a number.")
    if not (atoms.role == POLYMER).any():
        raise InputError(f"{path} holds no protein chain.")
    # Pairs of neighbours would grow with the square of a heap of atoms. No real 2 Å cube holds more than a few.
    if np.unique(np.floor(atoms.position / 2) @ [1, 1e5, 1e10], return_counts=True)[1].max() > MOST_IN_A_CUBE:
        raise InputError(f"{path} has over {MOST_IN_A_CUBE} atoms at one place. Are its coordinates placeholders?")
    return Crystal(str(path), structure, atoms)


def require_b_factors(crystal: Crystal) -> None:
    for role, what in ((WATER, "waters"), (POLYMER, "protein atoms")):
        values = crystal.atoms.b_factor[crystal.atoms.role == role]
        if values.mean() <= 0 or (len(values) > 2 and np.ptp(values) == 0):
            raise InputError(
                f"{crystal.path} has no usable B-factors: its {what} have {values.min():g}"
                + (" throughout" if np.ptp(values) == 0 else f" to {values.max():g}")
                + ". This needs a refined crystal structure."
            )
    if not crystal.atoms.occupancy[crystal.atoms.role == WATER].any():
        raise InputError(f"{crystal.path} has no usable occupancies: its waters have 0 throughout.")


def _heavy_atoms(structure: "gemmi.Structure") -> Atoms:
    import gemmi

    flat: Any = gemmi.FlatStructure(structure)
    flat.strings_as_numbers = False
    sizes, repeated, *shared = map(np.array, zip(*_residues(structure[0]), strict=True))
    residue = np.repeat(np.arange(len(sizes)), sizes)
    residue_name, chain, number, role = (column[residue] for column in shared)
    names, name_codes = np.unique(flat.atom_names, return_inverse=True)
    name = np.array([each.decode() for each in names])[name_codes]
    # Files without an element column leave gemmi to guess it from names like OW and HW1.
    in_water = np.where(np.strings.startswith(name, "O"), "O", "H")
    element = np.where(role == WATER, in_water, flat.element_names.astype(str))
    # Another conformation repeats an atom's name in its residue, or a whole residue's number in its chain.
    alternative, first = flat.altlocs != 0, np.zeros(len(residue), bool)
    first[np.unique(residue * len(names) + name_codes, return_index=True)[1]] = True
    repeated &= np.bincount(residue, alternative, len(sizes)) == sizes
    b_factor, occupancy = flat.b_iso.astype(np.float64), flat.occ.astype(np.float64)
    atoms = Atoms(flat.pos, b_factor, occupancy, element, name, residue_name, chain, number, residue, role)
    return atoms[(element != "H") & (element != "D") & (first | ~alternative) & ~repeated[residue]]


def _residues(model: "gemmi.Model") -> Iterator[tuple[int, bool, str, str, str, int]]:
    """Each residue's count of atoms, whether it has the number of the one before, its name, chain, number and role."""
    lengths = [sum(each.name not in WATER_NAMES for each in chain.get_polymer()) for chain in model]
    longest_peptide = min(LONGEST_PEPTIDE, max(lengths) // 4)
    for chain, length in zip(model, lengths, strict=True):
        previous = None
        for residue in chain:
            polymer = length > longest_peptide and residue.entity_type.name == "Polymer"
            role = WATER if residue.name in WATER_NAMES else POLYMER if polymer else LIGAND
            number = str(residue.seqid)
            yield len(residue), number == previous, residue.name, chain.name, number, role
            previous = number
