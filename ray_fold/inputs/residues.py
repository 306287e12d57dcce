"""One sequence as it was written, and the amino acids that it spells."""

import re
from typing import NamedTuple

from ray_fold.errors import InputError

NUCLEOTIDES = "ACGTUN"
CODES = "Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val"
THREE_LETTER_CODES = re.compile(rf"(?:{CODES}){{2}}|(?i:\b(?:(?:{CODES})[\s,\d-]+){{2}}(?:{CODES})\b)")
# The second is the shape of a PDB id.
ATTACHED_NUMBER = re.compile(r"[A-Za-z]-?\d+|^\d[A-Za-z]{3}$")
FILLER = re.compile(r"[\s\d.,~-]+")


class Record(NamedTuple):
    name: str
    text: str
    bare: bool = False
    """Whether the text was typed, or is a line of a list, and so may be a mistyped name."""


def letters(name: str, text: str) -> str:
    """A protein's letters in upper case, without spaces, position numbers, gaps and terminators."""
    if THREE_LETTER_CODES.search(text, 0, 40):
        raise InputError(f"{name} is in three-letter codes. Write one letter a residue.")
    if not (text.isascii() and text.isalpha()):
        if attached := ATTACHED_NUMBER.search(text):
            raise InputError(f"{name} has {attached[0][:20]!r}, which is neither a residue nor a position number.")
        text = FILLER.sub("", text).strip("*/")
        if stray := re.search(r"[^A-Za-z]", text):
            fault = "ends a chain. Split it there, or write X" if stray[0] in "*/" else "is not a residue"
            raise InputError(f"{name} has {stray[0]!r} at position {stray.start() + 1}, which {fault}.")
    if not text:
        raise InputError(f"{name} is empty.")
    return text.upper()


def refuse_nucleotides(name: str, sequence: str) -> None:
    """Refuse DNA and RNA. Their letters are amino acids too, but no protein has so few others."""
    share = sum(map(sequence.count, NUCLEOTIDES)) / len(sequence)
    if len(sequence) >= 8 and share >= 0.95 and len(set(sequence) & set("ACGTU")) >= 3:
        raise InputError(f"{name} looks like DNA or RNA, not a protein. Translate it first.")
