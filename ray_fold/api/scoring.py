"""`score`."""

import functools
from typing import get_args

from ray_fold.api.outputs import numbered_outputs
from ray_fold.api.results import Fold, ScoredFold
from ray_fold.errors import InputError, unknown
from ray_fold.inputs.text import PathLike
from ray_fold.models.base import Model
from ray_fold.models.fold_files import Notation, read_folds
from ray_fold.models.problem import Chain
from ray_fold.models.structure_files import SUFFIXES
from ray_fold.report import FIGURE_SUFFIXES


def score(
    file: PathLike,
    *,
    sequence: str | None = None,
    model: str | None = None,
    notation: Notation = "auto",
    plot: PathLike | None = None,
    export: PathLike | None = None,
) -> list[ScoredFold]:
    """Check each fold in a file, and give its energy.

    The file is our JSON, PDB or XYZ; or else coordinates, angles or a move string, which need a `sequence`.
    `notation` says how to read angles (`radians`, `degrees`) or moves (`absolute`, `relative`). `plot` and `export`
    are as for `fold`.
    """
    if notation not in get_args(Notation):
        raise unknown("notation", notation, get_args(Notation))

    # A file's folds are mostly of a few chains, and a model takes longer to build than a fold to score.
    @functools.lru_cache(maxsize=16)
    def build(model: str, letters: str) -> Model:
        return Chain("", model, letters).build()

    folds = []
    for number, (chain, rounded, stated) in enumerate(read_folds(file, sequence, model, notation), start=1):
        built = build(chain.model, chain.sequence)
        try:
            coordinates = built.snap(rounded)
        except InputError as error:
            raise InputError(f"{file}, fold {number} ({chain.name}): {error}") from error
        fields = Fold.fields_of(chain, built.exact_energy(coordinates), coordinates)
        folds.append(ScoredFold(**fields, stated_energy=stated))
    names = [fold.name for fold in folds]
    figures = numbered_outputs(plot, FIGURE_SUFFIXES, names, [file, sequence])
    structures = numbered_outputs(export, SUFFIXES, names, [file, sequence])
    for fold, figure, structure in zip(folds, figures, structures, strict=True):
        if figure:
            fold.plot(figure)
        if structure:
            fold.export(structure)
    return folds
