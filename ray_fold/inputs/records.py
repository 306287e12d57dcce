"""The named sequences of a text: FASTA, a database's entries, an alignment, a table or a plain list."""

import io
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from ray_fold.errors import InputError
from ray_fold.inputs.lists import listed_sequences
from ray_fold.inputs.names import printable, quoted
from ray_fold.inputs.residues import Record
from ray_fold.inputs.tables import MOST_TITLE_LINES, parse_table
from ray_fold.inputs.text import PathLike, read_lines

FORMATS = {
    "genbank": r"LOCUS\s.*\d",
    "swiss": r"ID   .*\d AA",
    "pir": r">[PF]1;[^=]*$",
    "clustal": r"(CLUSTAL|MUSCLE)\b.*alignment",
    "stockholm": r"# STOCKHOLM \d",
}
"""Biopython's name for each, and how it begins."""
PASTED = re.compile(r"\s*(>|ORIGIN\s*\n|SQ   |{})".format("|".join(FORMATS.values())))
ATOM_LINE = re.compile(r"(ATOM|HETATM) +\d+ ")
SEQUENCE_COLUMN = re.compile(r'(^|[,;\t])[" ]*sequence[" ]*($|[,;\t])', re.IGNORECASE)
NAME_COLUMNS = ("id", "name", "entry", "accession")


def read_records(path: PathLike) -> Iterator[Record]:
    """The records of a file. Those of a FASTA file are read as they are needed."""
    return _records(path, read_lines(path))


def pasted_records(text: str) -> list[Record] | None:
    """The records of a FASTA text or a database's entry that was given in place of a file; None for other text."""
    return list(_records("pasted", io.StringIO(text.strip(), newline=None))) if PASTED.match(text) else None


def _records(path: PathLike, source: Iterable[str]) -> Iterator[Record]:
    # Files that were joined have a byte-order mark at each seam.
    lines = (kept for line in source if (kept := line.lstrip("\ufeff")).strip())
    before: list[str] = []
    for line in lines:
        if not before and (form := next((form for form, start in FORMATS.items() if re.match(start, line)), None)):
            yield from _formatted_records(path, form, itertools.chain([line], source))
            return
        if line.lstrip().startswith(">"):
            if headless := next((each for each in before if re.fullmatch(r"\s*[A-Za-z*-]{20,}\s*", each)), None):
                raise InputError(f"{path} has {quoted(headless.strip())} above its first >name line. Give it one too.")
            yield from _fasta_records(itertools.chain([line], lines))
            return
        before.append(line)
    if any(map(ATOM_LINE.match, before)):
        raise InputError(f"{path} looks like a structure. Give it as a file whose name ends in .pdb or .cif.")
    if any(SEQUENCE_COLUMN.search(line.strip()) for line in before[:MOST_TITLE_LINES] if line[0] != "#"):
        named = [
            (next(filter(None, map(row.get, NAME_COLUMNS)), ""), row["sequence"])
            for row in parse_table(path, before, ["sequence"])
        ]
    else:
        named = [("", text) for text in listed_sequences(path, before)]
    stem = "stdin" if path == "-" else Path(path).stem
    for number, (name, text) in enumerate(named, start=1):
        yield Record(printable(name or (stem if len(named) == 1 else f"{stem}-{number}")), text, bare=not name)


def _fasta_records(lines: Iterable[str]) -> Iterator[Record]:
    # Biopython takes a tenth of a second to import, which a named benchmark need not wait for.
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    # The parser drops spaces and line ends, which are all that tell a position number from a count.
    marked = (
        line if line.isalpha() or line[0] == ">" else f",{line.replace(' ', ',')},"
        for line in map(str.strip, lines)
        if line and line[0] not in "#;"
    )
    for number, (title, sequence) in enumerate(SimpleFastaParser(marked), start=1):
        yield Record(printable((title.split() or [f"record-{number}"])[0]), sequence.strip(","))


def _formatted_records(path: PathLike, form: str, lines: Iterable[str]) -> list[Record]:
    from Bio import SeqIO

    # Biopython's Clustal parser would wait for ever for the line after a lone heading.
    if "\n" not in (text := "".join(lines)).strip():
        raise InputError(f"{path} holds no sequence.")
    try:
        with warnings.catch_warnings(action="ignore"):
            entries = SeqIO.parse(io.StringIO(text), form)
            records = [Record(printable(entry.id), str(entry.seq)) for entry in entries]
    except (ValueError, AssertionError, LookupError) as error:
        raise InputError(f"Cannot read {path} in the {form} format ({quoted(str(error), 80)}).") from error
    if not records:
        raise InputError(f"{path} holds no sequence.")
    return records
