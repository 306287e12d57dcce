"""Folds as PDB and XYZ files, a bead a residue, for structure viewers."""

import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.names import quoted
from ray_fold.inputs.structures import require_plain_atoms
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


def read_structure_text(text: str) -> list[dict[str, Any]]:
    """What a PDB or XYZ file says of each of its models or frames. Other text gives none."""
    if re.search(r"^(ATOM  |HETATM)", text, re.MULTILINE):
        return _pdb_models(text)
    lines = text.strip().splitlines()
    if len(lines) > 2 and lines[0].strip().isdecimal() and re.match(r"\s*[A-Za-z]+\s", lines[-1]):
        return list(_xyz_frames(lines))
    return []


def _entry(remarks: str, kinds: list[str], coordinates: list[Any]) -> dict[str, Any]:
    """`hydrophobic` is given only for a file of ours, which is one that names its model."""
    facts: dict[str, Any] = dict(re.findall(r"\b(model|energy|name)=(\S+)", remarks))
    if "model" in facts:
        facts["hydrophobic"] = [kind.upper() in (RESIDUES["H"], ELEMENTS["H"]) for kind in kinds]
    return facts | {"coordinates": coordinates}


def _xyz_frames(lines: list[str]) -> Iterator[dict[str, Any]]:
    remaining = iter(lines)
    for count in filter(None, map(str.strip, remaining)):
        if not re.fullmatch(r"\d{1,9}", count):
            raise InputError(f"The XYZ file has more atoms than it announces, from {quoted(count)} on.")
        remarks = next(remaining, "")
        rows = list(itertools.islice(filter(None, map(str.split, remaining)), int(count)))
        if len(rows) < int(count):
            raise InputError(f"The XYZ file announces {int(count)} atoms, but has {len(rows)}.")
        yield _entry(remarks, [row[0] for row in rows], [row[1:4] for row in rows])


def _pdb_models(text: str) -> list[dict[str, Any]]:
    from Bio.PDB.PDBExceptions import PDBConstructionException
    from Bio.PDB.PDBParser import PDBParser

    require_plain_atoms(text)
    entries = []
    # The parser stops at END, so each of several joined files is read alone.
    for part in re.split(r"^END *$", text, flags=re.MULTILINE):
        try:
            models = PDBParser(QUIET=True).get_structure("fold", io.StringIO(part + "\n"))
        except (PDBConstructionException, ValueError, IndexError) as error:
            raise InputError(f"Cannot read the PDB file: {error}") from error
        remarks = "\n".join(re.findall(r"^REMARK.*", part, re.MULTILINE))
        for model in models:
            beads = [residue for residue in model.get_residues() if "CA" in residue]
            if not beads:
                raise InputError("The PDB file has no atoms named CA, which stand for the residues.")
            points = [bead["CA"].coord.tolist() for bead in beads]
            entries.append(_entry(remarks, [bead.get_resname() for bead in beads], points))
    return entries
