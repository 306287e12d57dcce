"""Reading the folds that users bring: our JSON and exports, coordinates, angles and move strings."""

import json
import re
from typing import Any, Literal, NamedTuple

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike, read_text
from ray_fold.models.ab.definition import VARIANTS
from ray_fold.models.ab.notation import angle_count, coordinates_from_angles
from ray_fold.models.chains import read_chains
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.hp.notation import coordinates_from_moves
from ray_fold.models.problem import Chain, family_of, model_name
from ray_fold.models.structure_files import BOND_ANGSTROMS, read_structure_text

Notation = Literal["auto", "absolute", "relative", "radians", "degrees"]

BOND_TOLERANCE = 5e-3
"""Wide enough for coordinates of two or three decimals."""
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


class GivenFold(NamedTuple):
    chain: Chain
    coordinates: np.ndarray
    """In the model's units, with bonds of the right length up to rounding."""
    stated_energy: float | None


def read_folds(
    path: PathLike,
    sequence: str | None = None,
    model: str | None = None,
    notation: Notation = "auto",
    of: Chain | None = None,
) -> list[GivenFold]:
    """Every fold in a file. `sequence` (an INPUT) and `model` stand in for, or overrule, what the file says.

    With `of`, only the folds of that chain's sequence; and of those, if any are in its model, only these.
    """
    entries = _entries(read_text(path))
    if of:
        entries = [entry for entry in entries if str(entry.get("sequence", of.sequence)).upper() == of.sequence]
        entries = [entry for entry in entries if entry.get("model") == of.model] or entries
        sequence, model = of.sequence, of.model
    if not entries:
        raise InputError(f"{path} holds no fold{f' of {of.name}' if of else ''}.")
    folds = []
    for number, entry in enumerate(entries, start=1):
        try:
            folds.append(_fold(entry, sequence, model, notation))
        except InputError as error:
            raise InputError(f"{path}{f', fold {number}' if len(entries) > 1 else ''}: {error}") from error
    return folds


def _entries(text: str) -> list[dict[str, Any]]:
    """The file as mappings like our JSON, with one of `coordinates`, `angles`, `moves` and `numbers`."""
    if re.match(r"\s*\[?\s*\{", text):
        return _json_entries(text.strip())
    if structure := read_structure_text(text):
        return [structure]
    lines = [line for line in re.sub(r"#.*", "", text.replace("−", "-")).splitlines() if line.strip(" \t,;")]
    if not re.search(r"\d", "".join(lines)):
        return [{"moves": " ".join(lines)}] if lines else []
    return [{"numbers": _numbers(lines)}]


def _numbers(lines: list[str]) -> list[str]:
    """The numbers of a table, under any titles. Where a header names x and y, only the coordinates' columns count."""
    semicolons = ";" in lines[-1]
    rows = [re.findall(r'[^\s;()\[\]"]+' if semicolons else r'[^\s,()\[\]"]+', line) for line in lines]
    rows = [[cell.replace(",", ".") for cell in row] for row in rows if row]
    # Most of a title is words, and a row with a bad cell is no title.
    first = next((place for place, row in enumerate(rows) if 2 * sum(map(_is_number, row)) >= len(row)), 0)
    header = [cell.lower() for cell in rows[first - 1]] if first else []
    if {"x", "y"} <= set(header):
        columns = [header.index(axis) for axis in "xyz" if axis in header]
        rows[first:] = [[row[column] if column < len(row) else "" for column in columns] for row in rows[first:]]
    cells = [cell for row in rows[first:] for cell in row]
    if (bad := next((cell for cell in cells if not _is_number(cell)), None)) is not None:
        raise InputError(f"Cannot read {bad[:40]!r} as a number." if bad else "A row of coordinates lacks a number.")
    return cells


def _is_number(text: str) -> bool:
    return re.fullmatch(NUMBER, text) is not None


def _json_entries(text: str) -> list[dict[str, Any]]:
    entries, position = [], 0
    while position < len(text):
        try:
            value, position = json.JSONDecoder().raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(f"The file is not valid JSON: {error}.") from error
        entries += value if isinstance(value, list) else [value]
        position = re.compile(r"\s*").match(text, position).end()  # type: ignore[union-attr]
    if not all(isinstance(entry, dict) for entry in entries):
        raise InputError("Each fold in a JSON file must be an object.")
    return entries


def _fold(entry: dict[str, Any], sequence: str | None, model: str | None, notation: Notation) -> GivenFold:
    chain = _chain(entry, sequence, model or entry.get("model"))
    residues, variant = len(chain.sequence), VARIANTS.get(chain.model)
    if "moves" in entry:
        if variant:
            raise InputError(f"Moves describe a lattice fold, but the model is {chain.model}. Give --model.")
        relative = {"absolute": False, "relative": True}.get(notation)
        return GivenFold(chain, coordinates_from_moves(chain.model, str(entry["moves"]), relative, residues), None)
    key = next((key for key in ("coordinates", "angles", "numbers") if key in entry), None)
    if key is None:
        raise InputError("The fold has no `coordinates`, `angles` or `moves`.")
    numbers = _finite(entry[key], key)
    if variant and key != "coordinates" and numbers.size == angle_count(variant, residues):
        degrees = notation == "degrees" or (notation != "radians" and np.abs(numbers).max(initial=0) > 2 * np.pi + 1e-3)
        coordinates = coordinates_from_angles(variant, (np.radians(numbers) if degrees else numbers).ravel(), residues)
    elif numbers.size in (2 * residues, 3 * residues) and (numbers.ndim == 1 or len(numbers) == residues):
        coordinates = _in_model_units(chain, numbers.reshape(residues, -1))
    else:
        found = f"{len(numbers)} points" if numbers.ndim > 1 else f"{numbers.size} numbers"
        angles = f", or {angle_count(variant, residues)} angles" if variant else ""
        raise InputError(f"There are {found}, but {residues} residues need as many points of 2 or 3 numbers{angles}.")
    return GivenFold(
        chain, coordinates, float(_finite(entry["energy"], "energy").sum()) if entry.get("energy") is not None else None
    )


def _chain(entry: dict[str, Any], sequence: str | None, model: str | None) -> Chain:
    model = model and model_name(str(model))
    if sequence:
        chains = read_chains(sequence, model)
        if len(chains) > 1:
            raise InputError(f"{sequence} holds {len(chains)} sequences, and a fold has one.")
        return chains[0]
    if model and "hydrophobic" in entry:
        entry["sequence"] = "".join(family_of(model).upper()[not each] for each in entry["hydrophobic"])
    if not re.fullmatch(r"[\w\s()]+", str(entry.get("sequence", ""))):
        raise InputError("The file does not give the fold's sequence. Give it with --sequence.")
    chain = read_chains(str(entry["sequence"]), model)[0]
    return Chain(str(entry.get("name") or chain.name), chain.model, chain.sequence, chain.protein)


def _finite(values: Any, what: str) -> np.ndarray:
    try:
        numbers = np.atleast_1d(np.array(values, dtype=np.float64))
    except (ValueError, TypeError) as error:
        raise InputError(f"The {what} must be numbers, in rows of one length.") from error
    if not np.isfinite(numbers).all():
        raise InputError(f"The {what} must be finite numbers.")
    return numbers


def _in_model_units(chain: Chain, points: np.ndarray) -> np.ndarray:
    lattice = LATTICES.get(chain.model)
    bond, dimensions = (lattice.bond_length if lattice else 1.0), (lattice or VARIANTS[chain.model]).dimensions
    lengths = np.linalg.norm(points[1:] - points[:-1], axis=1)
    unit = BOND_ANGSTROMS if abs(np.median(lengths) / BOND_ANGSTROMS - 1) < BOND_TOLERANCE else bond
    if broken := np.flatnonzero(np.abs(lengths / unit - 1) > BOND_TOLERANCE).tolist():
        first = broken[0]
        raise InputError(
            f"The bond from residue {first + 1} to {first + 2} is {lengths[first]:.4g} long, not {unit:.4g}."
        )
    points = np.pad(points - points[0], ((0, 0), (0, 3 - points.shape[1]))) * bond / unit
    if np.abs(points[:, dimensions:]).max(initial=0) > BOND_TOLERANCE:
        raise InputError(f"The fold leaves the plane, so it is no {chain.model} fold. Give --model.")
    return points[:, :dimensions]
