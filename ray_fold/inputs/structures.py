"""PDB and mmCIF files, read by gemmi (the `structure` extra)."""

import functools
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ray_fold.errors import InputError
from ray_fold.inputs.names import printable
from ray_fold.inputs.residues import Record
from ray_fold.inputs.text import PathLike, read_text

if TYPE_CHECKING:
    import gemmi

FILE_NAME = re.compile(r"(?P<stem>.*)\.(?:pdb\d*|ent|cif|mmcif)(?:\.(?:gz|bz2|xz|zst))?", re.IGNORECASE)
CIF_BLOCK = re.compile(r"^ *data_", re.MULTILINE | re.IGNORECASE)
UNNAMED_CHAIN = re.compile(r"^ATOM.{17} ", re.MULTILINE)
# Until 1996, columns 73-80 held the entry's id and a line number; now they hold the element and its charge.
NUMBERED_ATOM = re.compile(r"^ATOM.{68}\w{4}[ \d]{3}\d *$", re.MULTILINE)
ODD_ATOM = re.compile(r"^(?:ATOM|HETATM)[ -~\t]*([^ -~\t\n])", re.MULTILINE)


def is_structure(path: PathLike) -> bool:
    """Whether the file's name is that of a PDB or mmCIF file, compressed or not."""
    return FILE_NAME.fullmatch(Path(path).name) is not None


def read_structure(path: PathLike, extra: str = "structure") -> "gemmi.Structure":
    """A file's structure, named after the file, with its polymers, ligands and waters told apart.

    Without gemmi, the message names `extra` as the one to install.
    """
    try:
        import gemmi
    except ImportError as error:
        raise InputError(f"Reading PDB and mmCIF files needs gemmi: pip install 'ray-fold[{extra}]'") from error
    text = read_text(path)
    is_cif = CIF_BLOCK.search(text) is not None
    # Simulation programs leave chains unnamed and reuse residue numbers: there, only TER tells molecules apart.
    unnamed = not is_cif and "SEQRES" not in text and UNNAMED_CHAIN.search(text) is not None
    try:
        if is_cif:
            structure = gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0])
        else:
            require_plain_atoms(text)
            width = 72 if NUMBERED_ATOM.search(text) else 0
            structure = gemmi.read_pdb_string(text, max_line_length=width, split_chain_on_ter=unnamed)
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"Cannot read {path} as a PDB or mmCIF file: {error}") from error
    if len(structure) == 0 or structure[0].count_atom_sites() == 0:
        raise InputError(f"{path} holds no atoms. Is it a PDB or mmCIF file?")
    if not unnamed:
        structure.merge_chain_parts()
    structure.setup_entities()
    file_name = FILE_NAME.fullmatch(Path(path).name)
    structure.name = printable(file_name["stem"] if file_name else Path(path).stem)
    return structure


def require_plain_atoms(text: str) -> None:
    """A PDB file is read by columns, which a character such as a no-break space shifts or spoils."""
    if not text.isascii() and (odd := ODD_ATOM.search(text)):
        line = text.count("\n", 0, odd.start()) + 1
        raise InputError(f"Line {line} has the character {odd[1]!r}, where only plain ASCII may stand.")


def protein_chains(path: PathLike) -> list[Record]:
    """The protein chains of a file's first model, named like `1crn_A`, or numbered if they have no id.

    A chain's sequence is the whole one that the file declares (SEQRES), unresolved residues included; where it
    declares none, that of the residues with coordinates. A modified residue counts as its parent, or else as X.
    """
    structure = read_structure(path)
    records: list[Record] = []
    for chain in structure[0]:
        polymer = chain.get_polymer()
        if polymer.check_polymer_type().name not in ("PeptideL", "PeptideD"):
            continue
        entity = structure.get_entity_of(polymer)
        residues = (entity and entity.full_sequence) or polymer.extract_sequence()
        sequence = "".join(map(_letter, residues))
        records.append(Record(f"{structure.name}_{printable(chain.name) or len(records) + 1}", sequence))
    if not records:
        raise InputError(f"{path} holds no protein chain.")
    return records


@functools.cache
def _letter(residue: str) -> str:
    import gemmi

    known = gemmi.find_tabulated_residue(gemmi.Entity.first_mon(residue))
    return known.one_letter_code.upper() if known and known.one_letter_code.isalpha() else "X"
