"""From an INPUT (a benchmark's name, a sequence or a file of these) to chains."""

import os
import re
from pathlib import Path
from typing import Literal

from ray_fold.errors import InputError, nearest
from ray_fold.inputs.records import Record, letters, read_records, refuse_nucleotides
from ray_fold.inputs.run_lengths import expand
from ray_fold.inputs.structures import is_structure, protein_chains
from ray_fold.inputs.text import PathLike
from ray_fold.models import catalogue
from ray_fold.models.problem import Chain, family_of, model_name

Alphabet = Literal["auto", "ab", "hp", "protein"]

MOST_RESIDUES = 1000
DEFAULT_MODELS = {"ab": "ab2d", "hp": "hp2d", "protein": "ab3d"}
HYDROPHOBIC = {
    "ab": "IVLPCMAGJU",  # The AB benchmarks' classes, with J (I or L) and U (like C).
    "hp": "IVLFCMAJU",  # Positive on the scale of Kyte and Doolittle (1982).
}


def read_chains(source: PathLike, model: str | None = None, alphabet: Alphabet = "auto") -> list[Chain]:
    model, text = model and model_name(model), os.fspath(source)
    # Unlike pathlib's, this test takes a string that is too long for a file name.
    if catalogue.named(text) or not os.path.exists(text):  # noqa: PTH110
        if isinstance(source, Path) or re.search(r"[/\\]|\.[A-Za-z]\w{0,5}$", text):
            raise InputError(f"There is no file {text!r}.")
        return [_chain(Record("", text), model, alphabet)]
    if is_structure(text):
        return [_chain(record, model, "protein") for record in protein_chains(text)]
    return [_chain(record, model, alphabet) for record in read_records(text)]


def _chain(record: Record, model: str | None, alphabet: Alphabet) -> Chain:
    text = record.text.strip()
    if benchmark := catalogue.named(text):
        return _in_model(benchmark.name, benchmark.sequence, family_of(benchmark.model), model or benchmark.model)
    label = record.name or (repr(text) if len(text) <= 30 else f"'{text[:27]}...'")
    if not text:
        raise InputError(f"{record.name or 'The sequence'} is empty.")
    kind = _guess_alphabet(label, text) if alphabet == "auto" else alphabet
    if kind == "protein":
        sequence = letters(Record(label, text))
        if alphabet == "auto":
            refuse_nucleotides(label, sequence)
    else:
        sequence = expand(label, text, MOST_RESIDUES)
        if strays := [
            f"{letter!r} at position {place}" for place, letter in enumerate(sequence, 1) if letter not in kind.upper()
        ]:
            raise InputError(
                f"{label} is an {'/'.join(kind.upper())} sequence but for {', '.join(strays[:5])}. "
                "If it is a protein, say --alphabet protein."
            )
    if not 2 <= len(sequence) <= MOST_RESIDUES:
        raise InputError(f"A chain has from 2 to {MOST_RESIDUES:,} residues, but {label} has {len(sequence):,}.")
    name = record.name or (sequence if len(sequence) <= 24 else f"{sequence[:16]}-{len(sequence)}")
    return _in_model(name, sequence, kind, model or DEFAULT_MODELS[kind])


def _guess_alphabet(label: str, text: str) -> str:
    upper = re.sub(r"[^A-Z]", "", text.upper())
    kind = max(("ab", "hp"), key=lambda pair: sum(map(upper.count, pair.upper())))
    strays = len(upper) - sum(map(upper.count, kind.upper()))
    names = dict.fromkeys(each.name for each in catalogue.benchmarks())
    is_stem = any(re.match(r"[a-z]*", name)[0] == text.lower() for name in names)  # type: ignore[index]
    two_letters = bool(upper) and strays <= (max(len(upper) // 3, 1) if len(upper) > 2 else 0)
    # A protein has no digit that touches a letter, and a short one no punctuation; nor do two letters start with one.
    odd = re.match(r"\d[A-Za-z]", text) if two_letters else re.search(r"[A-Za-z]\d|\d[A-Za-z]", text)
    if is_stem or (len(text) <= 30 and (odd or (not two_letters and re.search(r"[-_]", text)))):
        guess = nearest(text, names, cutoff=0.4)
        hint = f"Did you mean {guess!r}?" if guess else "`ray-fold list` shows the benchmarks."
        raise InputError(f"{text!r} is not a benchmark, a file or a sequence. {hint}")
    if not two_letters and (attached := re.search(r"[A-Za-z]\d+", text)):
        raise InputError(f"{label} has {attached[0]!r}, which is neither a residue nor a position number.")
    if two_letters and strays and kind == "ab" and "B" not in upper:
        refuse_nucleotides(label, upper)
    return kind if two_letters else "protein"


def _in_model(name: str, sequence: str, kind: str, model: str) -> Chain:
    family = family_of(model)
    hydrophobic = HYDROPHOBIC[family] if kind == "protein" else kind[0].upper()
    reduced = "".join(family.upper()[letter not in hydrophobic] for letter in sequence)
    return Chain(name, model, reduced, sequence if kind == "protein" else None)
