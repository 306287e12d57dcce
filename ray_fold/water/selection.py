"""Residues, as users name them."""

import functools

import numpy as np

from ray_fold.errors import InputError
from ray_fold.water.atoms import LIGAND, WATER, Atoms, Crystal


def named_atoms(crystal: Crystal, text: str) -> Atoms:
    """The atoms of `BEN`, `189`, `ASP189`, `A:189`, `BEN A:1`, `A:BEN` or all of chain `I:`, in any letter case."""
    atoms, wanted = crystal.atoms, "".join(text.upper().replace("/", ":").split())
    residue, chain = np.strings.upper(atoms.residue_name), np.strings.upper(atoms.chain) + ":"
    number = np.strings.upper(atoms.number)
    # A ligand's name may look like a number, and then it comes first.
    spellings = [(residue,), (number,), (residue, number), (chain,), (chain, number), (chain, residue)]
    for parts in [*spellings, (residue, chain, number), (chain, residue, number)]:
        if (chosen := (functools.reduce(np.add, parts) == wanted) & (atoms.role != WATER)).any():
            return atoms[chosen]
    ligands = ", ".join(sorted(set(atoms.of(LIGAND).residue_name))) or "none"
    raise InputError(
        f"{crystal.path} has no ligand or residue {text!r}. Name one like BEN, ASP189 or A:189. Its ligands: {ligands}."
    )
