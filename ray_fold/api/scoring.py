"""`score`."""

from typing import get_args

from ray_fold.api.results import Fold, ScoredFold
from ray_fold.errors import InputError, unknown
from ray_fold.inputs.text import PathLike
from ray_fold.models.fold_files import Notation, read_folds


def score(
    file: PathLike, *, sequence: str | None = None, model: str | None = None, notation: Notation = "auto"
) -> list[ScoredFold]:
    """Check each fold in a file, and give its energy.

    The file is our JSON, PDB or XYZ; or else coordinates, angles or a move string, which need a `sequence`.
    `notation` says how to read angles (`radians`, `degrees`) or moves (`absolute`, `relative`).
    """
    if notation not in get_args(Notation):
        raise unknown("notation", notation, get_args(Notation))
    results = []
    for chain, rounded, stated in read_folds(file, sequence, model, notation):
        built = chain.build()
        try:
            coordinates = built.snap(rounded)
        except InputError as error:
            raise InputError(f"{file}, {chain.name}: {error}") from error
        results.append(
            ScoredFold(**Fold.fields_of(chain, built.exact_energy(coordinates), coordinates), stated_energy=stated)
        )
    return results
