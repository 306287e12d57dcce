"""From an INPUT (a benchmark's name, a sequence or a file of these) to chains."""

import functools
import os
import re
import string
from pathlib import Path
from typing import Literal

from ray_fold.errors import InputError, nearest
from ray_fold.inputs.names import quoted
from ray_fold.inputs.records import pasted_records, read_records
from ray_fold.inputs.residues import Record, letters, refuse_nucleotides
from ray_fold.inputs.run_lengths import expand
from ray_fold.inputs.structures import is_structure, protein_chains
from ray_fold.inputs.text import PathLike, names_file
from ray_fold.models import catalogue
from ray_fold.models.problem import Chain
from ray_fold.models.registry import MODELS, model_name

Alphabet = Literal["auto", "ab", "hp", "protein"]

MOST_RESIDUES = 1000
DEFAULT_MODELS = {"ab": "ab2d", "hp": "hp2d", "protein": "ab3d"}
HYDROPHOBIC = {
    "ab": "IVLPCMAGJU",  # The AB benchmarks' classes, with J (I or L) and U (like C).
    "hp": "IVLFCMAJU",  # Positive on the scale of Kyte and Doolittle (1982).
}


def read_chains(source: PathLike, model: str | None = None, alphabet: Alphabet = "auto") -> list[Chain]:
    """A benchmark's name comes before a file of that name, unless it is a `Path`. `-` is standard input."""
    model, text = model and model_name(model), os.fspath(source)
    if names_file(text) and (isinstance(source, Path) or not catalogue.named(text)):
        if is_structure(text):
            return [chain_of(record, model, "protein") for record in protein_chains(text)]
        return [chain_of(record, model, alphabet) for record in read_records(text)]
    records = pasted_records(text)
    if not records and (isinstance(source, Path) or re.search(r"[/\\]|\.[A-Za-z]\w{0,5}$", text)):
        raise InputError(f"There is no file {text!r}.")
    return [chain_of(record, model, alphabet) for record in records or [Record("", text, bare=True)]]


def chain_of(record: Record, model: str | None, alphabet: Alphabet = "auto") -> Chain:
    text = record.text.strip()
    if benchmark := catalogue.named(text):
        return _reduced(benchmark.name, benchmark.sequence, _alphabet(benchmark.model), model or benchmark.model)
    label = record.name or quoted(text, 30)
    if not text:
        raise InputError(f"{record.name or 'The sequence'} is empty.")
    kind = _guess_alphabet(label, text) if alphabet == "auto" else alphabet
    if record.bare and alphabet == "auto":
        _refuse_mistyped_name(text, kind)
    if kind == "protein":
        sequence = letters(label, text)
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
    return _reduced(name, sequence, kind, model or DEFAULT_MODELS[kind])


def _guess_alphabet(label: str, text: str) -> str:
    upper = re.sub(r"[^A-Z]+", "", text.upper())
    count, kind = max((upper.count("A") + upper.count("B"), "ab"), (upper.count("H") + upper.count("P"), "hp"))
    strays = len(upper) - count
    if not upper or strays > (max(len(upper) // 3, 1) if len(upper) > 2 else 0):
        return "protein"
    if strays and kind == "ab" and "B" not in upper:
        refuse_nucleotides(label, upper)
    return kind


def _refuse_mistyped_name(text: str, kind: str) -> None:
    # A protein has no digit that touches a letter, and is no hyphenated word; nor do two letters start with a digit.
    odd = r"[A-Za-z]-?\d|\d[A-Za-z]|^[A-Za-z][a-z]+-[A-Za-z]+$|_" if kind == "protein" else r"^\d[A-Za-z]"
    if len(text) <= 30 and (text.lower() in _stems() or re.search(odd, text)):
        guess = nearest(text, dict.fromkeys(each.name for each in catalogue.benchmarks()), cutoff=0.4)
        hint = f"Did you mean {guess!r}?" if guess else "`ray-fold list` shows the benchmarks."
        raise InputError(f"{text!r} is not a benchmark, a file or a sequence. {hint}")


@functools.cache
def _stems() -> set[str]:
    """The benchmarks' names without their numbers."""
    return {re.split(r"[^a-z]", each.name)[0] for each in catalogue.benchmarks()}


def in_model(chain: Chain, model: str) -> Chain:
    return _reduced(
        chain.name, chain.protein or chain.sequence, "protein" if chain.protein else _alphabet(chain.model), model
    )


def _alphabet(model: str) -> str:
    return MODELS[model].letters.lower()


def _reduced(name: str, sequence: str, kind: str, model: str) -> Chain:
    reduced = sequence.translate(_reduction(kind, _alphabet(model)))
    return Chain(name, model, reduced, sequence if kind == "protein" else None)


@functools.cache
def _reduction(kind: str, alphabet: str) -> dict[int, str]:
    hydrophobic = HYDROPHOBIC[alphabet] if kind == "protein" else kind[0].upper()
    return {ord(letter): alphabet.upper()[letter not in hydrophobic] for letter in string.ascii_uppercase}
