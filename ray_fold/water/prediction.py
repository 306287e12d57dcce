"""`features` and `predict`."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ray_fold.errors import InputError, unknown
from ray_fold.inputs.text import PathLike
from ray_fold.water.atoms import LIGAND, POLYMER, WATER, Crystal, read_crystal
from ray_fold.water.contacts import within
from ray_fold.water.descriptors import SHELL, describe
from ray_fold.water.model import METHODS, SHIPPED, Method, WaterModel
from ray_fold.water.selection import named_atoms
from ray_fold.water.table import Waters


def features(path: PathLike) -> Waters:
    """Every water's features, from a PDB or mmCIF file. Ligands count among its neighbours; an unknown is NaN."""
    crystal = read_crystal(path)
    return Waters(crystal, _identities(crystal) | describe(crystal, with_ligands=True), [])


def predict(
    path: PathLike,
    *,
    near: str | Sequence[str] = (),
    radius: float = 5.0,
    method: Method = "logistic",
    model: PathLike | None = None,
) -> Waters:
    """The probability that each water stays when a ligand binds. It is NaN outside the protein's first shell.

    Ligands are left out of the features. `near` keeps the waters within `radius` Å of these ligands or residues,
    and `model` is a file from `train`.
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if not 0 < radius < math.inf:
        raise InputError(f"The radius must be a positive number of Å, not {radius}.")
    crystal = read_crystal(path)
    columns, positions = _identities(crystal), crystal.atoms.of(WATER).position
    centres = [named_atoms(crystal, str(each)).position for each in np.atleast_1d(near)]
    kept = within(positions, np.concatenate(centres), radius) if centres else np.ones(len(positions), bool)
    described, scored = describe(crystal, with_ligands=False), kept & columns["first_shell"]
    trained = WaterModel.load(model or SHIPPED, tuple(described))
    columns["probability"] = np.full(len(positions), np.nan)
    columns["probability"][scored] = expit(trained.log_odds(np.column_stack(list(described.values()))[scored], method))
    return Waters(crystal, {name: column[kept] for name, column in columns.items()}, crystal.atoms.of(LIGAND).labels())


def _identities(crystal: Crystal) -> dict[str, np.ndarray]:
    waters = crystal.atoms.of(WATER)
    return {
        "chain": waters.chain,
        "residue": waters.number,
        **dict(zip("xyz", waters.position.T, strict=True)),
        "first_shell": within(waters.position, crystal.atoms.of(POLYMER).position, SHELL),
    }
