"""Named sequences, as they stand in FASTA and text files or are pasted."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike, read_lines

NUCLEOTIDES = "ACGTUN"
TITLE = re.compile(r"\b(seq|sequence|name|protein|chain|input|benchmark)s?\b", re.IGNORECASE)
POSITION = re.compile(r"(?<!\S)\d+(?!\S)")
WRAPPED = ({60}, {70}, {80})


class Record(NamedTuple):
    name: str
    text: str


def read_records(path: PathLike) -> Iterator[Record]:
    """The records of a FASTA file, read as they are needed, or the lines of any other text file."""
    lines, before = (line for line in map(str.strip, read_lines(path)) if line and line[0] not in "#;"), []
    for line in lines:
        if line.startswith(">"):
            yield from _fasta_records(itertools.chain([line], lines))
            return
        before.append(line)
    if not before:
        raise InputError(f"{path} holds no sequence.")
    yield from _plain_records(before, Path(path))


def _fasta_records(lines: Iterator[str]) -> Iterator[Record]:
    # Biopython takes a tenth of a second to import, which a named benchmark need not wait for.
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    # The parser drops spaces, which are all that tell a position number from a count.
    marked = (line if line[0] == ">" else POSITION.sub(r",\g<0>,", line) for line in lines)
    for number, (title, sequence) in enumerate(SimpleFastaParser(marked), start=1):
        yield Record((title.split() or [f"record-{number}"])[0], sequence)


def _plain_records(lines: list[str], path: Path) -> Iterator[Record]:
    # Position numbers in the margin show that the lines are one pasted sequence.
    if any(re.match(r"\d+\s+[A-Za-z]", line) for line in lines):
        lines = [" ".join(lines)]
    if len(lines) > 1 and (TITLE.search(lines[0]) or re.search(r"[A-Z][a-z]+ [a-z]", lines[0])):
        raise InputError(f"{path} begins with {lines[0][:40]!r}, which looks like a title. Put # or > before it.")
    if len(lines) > 1 and {len(line) for line in lines[:-1]} in WRAPPED and len(lines[-1]) < len(lines[0]):
        raise InputError(f"{path} may be one wrapped sequence, or one a line. Put a >name line above each sequence.")
    for number, line in enumerate(lines, start=1):
        yield Record(path.stem if len(lines) == 1 else f"{path.stem}-{number}", line)


def letters(record: Record) -> str:
    """A record's letters in upper case, without spaces, position numbers, gaps, breaks and terminators."""
    text = re.sub(r"[\s\d*/.,\-]", "", record.text)
    if stray := re.search(r"[^A-Za-z]", text):
        raise InputError(f"{record.name} has {stray[0]!r} at position {stray.start() + 1}, which is not a residue.")
    if not text:
        raise InputError(f"{record.name} is empty.")
    return text.upper()


def refuse_nucleotides(name: str, sequence: str) -> None:
    """Refuse DNA and RNA. Their letters are amino acids too, but no protein has so few others."""
    share = sum(map(sequence.count, NUCLEOTIDES)) / len(sequence)
    if len(sequence) >= 8 and share >= 0.95 and len(set(sequence) & set("ACGTU")) >= 3:
        raise InputError(f"{name} looks like DNA or RNA, not a protein. Translate it first.")
