"""Folds as PDB and XYZ files, a bead a residue, for structure viewers."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from ray_fold.errors import InputError
from ray_fold.models.problem import Chain

BOND_ANGSTROMS = 3.8
"""The distance between neighbouring α-carbons."""
SUFFIXES = (".pdb", ".xyz")
# Viewers colour by residue or element, so each kind of bead borrows one.
RESIDUES = {"A": "LEU", "H": "LEU", "B": "SER", "P": "SER"}
ELEMENTS = {"A": "C", "H": "C", "B": "O", "P": "O"}


def write_structure(path: Path, chain: Chain, energy: float, coordinates: np.ndarray) -> None:
    points = np.pad(coordinates, ((0, 0), (0, 3 - coordinates.shape[1])))
    points = (points - points.mean(axis=0)) * BOND_ANGSTROMS / np.linalg.norm(points[1] - points[0])
    name = re.sub(r"[^!-~]", "_", chain.name)[:60]
    facts = [f"model={chain.model}", f"energy={energy:.6f}", f"name={name}"]
    lines = (_pdb_lines if path.suffix.lower() == ".pdb" else _xyz_lines)(chain.sequence, points, facts)
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def _xyz_lines(sequence: str, points: np.ndarray, facts: list[str]) -> list[str]:
    atoms = [
        f"{ELEMENTS[letter]} {x:14.8f} {y:14.8f} {z:14.8f}" for letter, (x, y, z) in zip(sequence, points, strict=True)
    ]
    return [str(len(points)), " ".join(["ray-fold", *facts]), *atoms]


def _pdb_lines(sequence: str, points: np.ndarray, facts: list[str]) -> list[str]:
    # The columns hold -999.999 to 9999.999, which a stretched chain fits only if it is moved up.
    points = points + np.maximum(-999 - points.min(axis=0), 0)
    atoms = [
        f"ATOM  {number:5}  CA  {RESIDUES[letter]} A{number:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00           C  "
        for number, (letter, (x, y, z)) in enumerate(zip(sequence, points, strict=True), start=1)
    ]
    bonds = [f"CONECT{number:5}{number + 1:5}" for number in range(1, len(points))]
    return [*(f"REMARK 250 {fact}" for fact in facts), *atoms, "TER", *bonds, "END"]


def read_structure_text(text: str) -> dict[str, Any] | None:
    """What a PDB or XYZ file says of its fold, or None if the text is neither.

    `hydrophobic` is given only for a file of ours, which is one that names its model.
    """
    facts: dict[str, Any] = dict(re.findall(r"\b(model|energy|name)=(\S+)", text))
    lines = text.strip().splitlines()
    if re.search(r"^ATOM  ", text, re.MULTILINE):
        kinds, coordinates = _pdb_beads(text)
    elif len(lines) > 2 and lines[0].strip().isdecimal() and re.match(r"\s*[A-Za-z]+\s", lines[-1]):
        rows = [line.split() for line in lines[2:] if line.strip()]
        if len(rows) != int(lines[0]):
            raise InputError(f"The XYZ file announces {int(lines[0])} atoms, but has {len(rows)}.")
        kinds, coordinates = [row[0] for row in rows], [row[1:4] for row in rows]
    else:
        return None
    if "model" in facts:
        facts["hydrophobic"] = [kind.upper() in (RESIDUES["H"], ELEMENTS["H"]) for kind in kinds]
    return facts | {"coordinates": coordinates}


def _pdb_beads(text: str) -> tuple[list[str], list[Any]]:
    from Bio.PDB.PDBExceptions import PDBConstructionException
    from Bio.PDB.PDBParser import PDBParser

    try:
        structure = PDBParser(QUIET=True).get_structure("fold", io.StringIO(text))
    except (PDBConstructionException, ValueError, IndexError) as error:
        raise InputError(f"Cannot read the PDB file: {error}") from error
    residues = [residue for residue in next(structure.get_models()).get_residues() if "CA" in residue]
    return [residue.get_resname() for residue in residues], [residue["CA"].coord.tolist() for residue in residues]
