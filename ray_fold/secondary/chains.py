"""The protein chains that users bring, with labels and without."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.names import printable, quoted
from ray_fold.inputs.records import pasted_records, read_records
from ray_fold.inputs.residues import Record, letters, refuse_nucleotides
from ray_fold.inputs.structures import is_structure, protein_chains
from ray_fold.inputs.tables import read_table
from ray_fold.inputs.text import PathLike, names_file
from ray_fold.secondary.residues import STATES

MOST_RESIDUES = 100_000
UNLABELLED = len(STATES)
DSSP_STATES = dict.fromkeys("HGI", 0) | dict.fromkeys("EB", 1) | dict.fromkeys("CTSPL-~", 2)
STATE_CODES = bytes.maketrans("".join(DSSP_STATES).encode(), bytes(DSSP_STATES.values()))
# Stricter than in a file, so that a mistyped file name or a PDB id is never taken for a peptide.
TYPED_SEQUENCE = re.compile(r"(?:[A-Za-z\s*]++|\b\d+\b|(?<![a-z\d])-)+")


Input = PathLike | Record | list[PathLike | Record]


class LabelledChain(NamedTuple):
    sequence: str
    labels: np.ndarray
    """Each residue's index into STATES, or UNLABELLED."""


def read_proteins(inputs: Iterable[Input]) -> Iterator[Record]:
    """The checked chains of sequences, FASTA files and structure files. `-` is standard input."""
    spread = (each for given in inputs for each in (given if isinstance(given, list) else [given]))
    for number, given in enumerate(spread, start=1):
        for record in _records(given, number):
            yield Record(printable(record.name), _protein(record))


def _records(given: PathLike | Record, number: int) -> Iterable[Record]:
    if isinstance(given, Record):
        return [given]
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"An input is a str, a path or a list of these, not a {type(given).__name__}.")
    if not isinstance(given, str) or names_file(given):
        return protein_chains(given) if is_structure(given) else read_records(given)
    if records := pasted_records(given):
        return records
    if (end := typed.end() if (typed := TYPED_SEQUENCE.match(given)) else 0) < len(given):
        raise InputError(
            f"{quoted(given, 200)} is neither a file nor a sequence ({given[end]!r} at position {end + 1})."
        )
    return [Record(f"sequence-{number}", given)]


def _protein(record: Record) -> str:
    sequence = letters(record.name, record.text)
    if len(sequence) > MOST_RESIDUES:
        raise InputError(f"{record.name} has {len(sequence):,} residues, and the limit is {MOST_RESIDUES:,}.")
    refuse_nucleotides(record.name, sequence)
    return sequence


def read_labelled(path: PathLike) -> list[LabelledChain]:
    """A table with the columns `sequence` and `dssp3`, and perhaps `id` and `mask`."""
    rows = read_table(path, ["sequence", "dssp3"])
    chains = [
        _labelled(f"{path}: {printable(row.get('id') or f'row {number}')}", row) for number, row in enumerate(rows, 1)
    ]
    if all((chain.labels == UNLABELLED).all() for chain in chains):
        raise InputError(f"{path} has no labelled residue: every mask is 0.")
    return chains


def _labelled(name: str, row: dict[str, str]) -> LabelledChain:
    sequence = _protein(Record(name, row["sequence"]))
    labels, mask = row["dssp3"].upper(), row.get("mask") or "1" * len(sequence)
    if len(labels) != len(sequence):
        raise InputError(f"{name} has {len(sequence)} residues but {len(labels)} labels.")
    if stray := set(labels) - DSSP_STATES.keys():
        raise InputError(f"{name} has the label {min(stray)!r}. Use H, E and C, or DSSP's letters.")
    if len(mask) != len(sequence) or set(mask) - set("01"):
        raise InputError(f"{name} needs a mask of {len(sequence)} zeros and ones. Was the column saved as a number?")
    states = np.frombuffer(labels.encode().translate(STATE_CODES), np.uint8)
    return LabelledChain(sequence, np.where(np.frombuffer(mask.encode(), "S1") == b"1", states, UNLABELLED))
