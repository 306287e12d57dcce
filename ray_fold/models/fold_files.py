"""Reading the folds that users bring: our JSON and exports, coordinates, angles and move strings."""

import functools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.names import printable
from ray_fold.inputs.numbers import parse_numbers
from ray_fold.inputs.residues import Record
from ray_fold.inputs.text import PathLike, read_text
from ray_fold.models.ab.definition import VARIANTS
from ray_fold.models.ab.notation import angle_count, coordinates_from_angles
from ray_fold.models.chains import chain_of, in_model, read_chains
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.hp.notation import coordinates_from_moves
from ray_fold.models.problem import Chain
from ray_fold.models.registry import MODELS, model_name
from ray_fold.models.structure_files import BOND_ANGSTROMS, read_structure_text

Notation = Literal["auto", "absolute", "relative", "radians", "degrees"]
Entry = dict[str, Any]
"""A fold as our JSON has it, with one of `coordinates`, `angles`, `moves` and `rows` (of a table of numbers)."""

BOND_TOLERANCE = 5e-3
"""Wide enough for coordinates of two or three decimals."""
LARGEST_NUMBER = 1e100
SPACE = re.compile(r"[\s\ufeff]*")


class GivenFold(NamedTuple):
    chain: Chain
    coordinates: np.ndarray
    """In the model's units, with bonds of the right length up to rounding."""
    stated_energy: float | None


def read_folds(
    path: PathLike, sequence: str | None = None, model: str | None = None, notation: Notation = "auto"
) -> list[GivenFold]:
    """Every fold in a file. `sequence` (an INPUT) and `model` stand in for, or overrule, what the file says."""
    chain, *others = read_chains(sequence) if sequence else [None]
    if others:
        raise InputError(f"{sequence} holds {1 + len(others)} sequences, and a fold has one.")
    return _folds(path, _read_entries(path), functools.partial(_chain, chain, model and model_name(model)), notation)


def read_starts(path: PathLike, chains: Sequence[Chain]) -> list[list[GivenFold]]:
    """For each chain, a file's folds of its sequence or of none; and of those, if any are in its model, only these."""
    by_sequence = defaultdict(list)
    for entry in _read_entries(path):
        by_sequence[_stated_sequence(entry).upper()].append(entry)
    starts = []
    for chain in chains:
        if not (entries := by_sequence[chain.sequence] + by_sequence[""]):
            raise InputError(f"{path} holds no fold of {chain.name}.")
        entries = [entry for entry in entries if entry.get("model") == chain.model] or entries
        starts.append(_folds(path, entries, functools.partial(_chain, chain, chain.model), "auto"))
    return starts


def _read_entries(path: PathLike) -> Iterator[Entry]:
    """One at a time, since an entry takes ten times the memory of its fold."""
    text = read_text(path)
    try:
        if re.search(r"^ *\[? *\{", text, re.MULTILINE):
            yield from _json_entries(text)
        else:
            yield from read_structure_text(text) or _plain_entries(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _plain_entries(text: str) -> list[Entry]:
    lines = [line for line in re.sub(r"#.*", "", text).splitlines() if line.strip(", \t;")]
    if not re.search(r"\d", "".join(lines)):
        return [{"moves": " ".join(lines)}] if lines else []
    return [{"rows": parse_numbers(lines)}]


def _json_entries(text: str) -> Iterator[Entry]:
    """Objects, or lists of them, one after another. A null counts as absent."""
    decoder, position = json.JSONDecoder(), 0
    while (position := SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The file is not valid JSON: {error}.") from error
        for entry in value if isinstance(value, list) else [value]:
            if not isinstance(entry, dict):
                raise InputError("Each fold in a JSON file must be an object.")
            yield {key.lower(): field for key, field in entry.items() if field is not None}


def _folds(
    path: PathLike, entries: Iterable[Entry], chain_for: Callable[[Entry], Chain], notation: Notation
) -> list[GivenFold]:
    folds = []
    for number, entry in enumerate(entries, start=1):
        try:
            chain = chain_for(entry)
            stated = _finite(entry["energy"], "energy").sum().item() if "energy" in entry else None
            folds.append(GivenFold(chain, _coordinates(entry, chain, notation), stated))
        except InputError as error:
            raise InputError(f"{path}, fold {number}: {error}") from error
    if not folds:
        raise InputError(f"{path} holds no fold.")
    return folds


def _chain(given: Chain | None, model: str | None, entry: Entry) -> Chain:
    model = model or (model_name(str(entry["model"])) if entry.get("model") else None)
    if given:
        return in_model(given, model or given.model)
    if not (sequence := _stated_sequence(entry)):
        raise InputError("The file does not give the fold's sequence. Give it with --sequence.")
    chain = _typed_chain(sequence, model)
    return Chain(printable(str(entry.get("name") or chain.name)), chain.model, chain.sequence, chain.protein)


def _stated_sequence(entry: Entry) -> str:
    if isinstance(entry.get("hydrophobic"), list) and "model" in entry:
        return "".join(MODELS[model_name(entry["model"])].letters[not each] for each in entry["hydrophobic"])
    return _joined(entry.get("sequence", ""))


@functools.lru_cache
def _typed_chain(sequence: str, model: str | None) -> Chain:
    return chain_of(Record("", sequence, bare=True), model)


def _joined(letters: Any) -> str:
    """JSON may have letters as a string or as a list."""
    return "".join(map(str, letters)) if isinstance(letters, list) else str(letters)


def _coordinates(entry: Entry, chain: Chain, notation: Notation) -> np.ndarray:
    residues, variant = len(chain.sequence), VARIANTS.get(chain.model)
    key = next((key for key in ("coordinates", "angles", "moves", "rows") if key in entry), None)
    if key is None:
        raise InputError("The fold has no `coordinates`, `angles` or `moves`.")
    if key == "moves":
        if chain.model not in LATTICES:
            raise InputError(f"Moves describe a lattice fold, but the model is {chain.model}. Give --model.")
        relative = {"absolute": False, "relative": True}.get(notation)
        return coordinates_from_moves(chain.model, _joined(entry[key]), relative, residues)
    numbers = _from_rows(entry[key], chain) if key == "rows" else _finite(entry[key], key)
    if variant and key != "coordinates" and numbers.shape == (angle_count(variant, residues),):
        degrees = notation == "degrees" or (notation != "radians" and np.abs(numbers).max(initial=0) > 2 * np.pi + 1e-3)
        return coordinates_from_angles(variant, np.radians(numbers) if degrees else numbers, residues)
    if key != "angles" and numbers.shape in ((2 * residues,), (3 * residues,), (residues, 2), (residues, 3)):
        return _in_model_units(chain, numbers.reshape(residues, -1))
    found = f"{len(numbers)} rows of {numbers[0].size}" if numbers.ndim > 1 else numbers.size
    angles = f", or a list of {angle_count(variant, residues)} angles" if variant else ""
    advice = " Write decimals with a point." if key == "rows" and not (numbers % 1).any() and variant else ""
    raise InputError(
        f"There are {found} numbers, but {residues} residues need as many points of 2 or 3 numbers{angles}.{advice}"
    )


def _from_rows(rows: list[list[float]], chain: Chain) -> np.ndarray:
    """A table with a row for each residue, less a column that counts them; or else its numbers in reading order."""
    residues, widths = len(chain.sequence), {len(row) for row in rows}
    if len(rows) == residues + 1 and rows[0] == list(range(len(rows[0]))) and len(rows[1]) > 1:
        rows = rows[1:]  # pandas numbers the columns that have no names.
    if len(rows) == residues and len({len(row) for row in rows}) == 1 and len(rows[0]) > 1:
        table = _finite(rows, "coordinates")
        # Of three columns, the first also counts up in a chain that runs along x: straight, or zigzag on FCC.
        along_x = chain.model == "hp-fcc" or not np.ptp(table[:, 1:], axis=0).any()
        counted = table.shape[1] > (3 if along_x else 2) and (np.diff(table[:, 0]) == 1).all()
        return table[:, 1:] if counted else table
    if len(rows) == residues - 2 > 1 and widths == {1, 2}:
        raise InputError("The angles stand in two columns. List all the bends, and then all the dihedral angles.")
    return _finite([number for row in rows for number in row], "numbers")


def _finite(values: Any, what: str) -> np.ndarray:
    try:
        numbers = np.array(values, dtype=np.float64, ndmin=1)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"The {what} must be numbers, in rows of one length.") from error
    if not (np.abs(numbers) < LARGEST_NUMBER).all():
        raise InputError(f"The {what} must be finite.")
    return numbers


def _in_model_units(chain: Chain, points: np.ndarray) -> np.ndarray:
    bond, dimensions = MODELS[chain.model].bond_length, MODELS[chain.model].dimensions
    lengths = np.sqrt(np.square(points[1:] - points[:-1]).sum(axis=1))
    median = np.sort(lengths)[len(lengths) // 2]
    unit = BOND_ANGSTROMS if abs(median / BOND_ANGSTROMS - 1) < BOND_TOLERANCE else bond
    if (broken := np.abs(lengths - unit) > BOND_TOLERANCE * unit).any():
        first = broken.argmax()
        raise InputError(
            f"The bond from residue {first + 1} to {first + 2} is {lengths[first]:.4g} long, not {unit:.4g}."
        )
    moved = np.zeros((len(points), 3))
    moved[:, : points.shape[1]] = (points - points[0]) * bond / unit
    if points.shape[1] > dimensions and np.abs(moved[:, 2]).max() > BOND_TOLERANCE:
        raise InputError(f"The fold leaves the plane, so it is no {chain.model} fold. Give --model.")
    return moved[:, :dimensions]
