"""Contacts with the protein's neighbours in the crystal."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import gemmi

LEAST_VOLUME = 10.0
"""Å³ for a heavy atom. A cell with less room, such as the 1 Å cube of a cryo-EM model, is no crystal's."""
MOST_CELLS = 216


def images_near(
    structure: "gemmi.Structure", points: np.ndarray, protein: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The symmetry images of the points that may be within reach of the protein, and the point that each is of.

    What an image sees of the protein, its point sees of a neighbour. None if the file describes no crystal.
    """
    cell, group = structure.cell, structure.find_spacegroup()
    if group is None or not cell.volume > LEAST_VOLUME * len(protein) * len(group.operations()):
        return None
    inverse, origin = np.array(cell.frac.mat), np.array(cell.frac.vec.tolist())
    fractions, body = points @ inverse.T + origin, protein @ inverse.T + origin
    margin = reach * np.linalg.norm(inverse, axis=1)
    low, high = body.min(axis=0) - margin, body.max(axis=0) + margin
    if np.ceil(high - low).prod() > MOST_CELLS:
        return None
    images, owners = [], []
    for operation in group.operations():
        matrix = np.array(operation.float_seitz())
        first = low + (fractions @ matrix[:3, :3].T + matrix[:3, 3] - low) % 1
        for shift in itertools.product(*map(range, np.ceil(high - low).astype(int))):
            image = first + shift
            wanted = (image <= high).all(axis=1) & (np.abs(image - fractions) > 1e-6).any(axis=1)
            images.append(image[wanted])
            owners.append(np.flatnonzero(wanted))
    return (np.concatenate(images) - origin) @ np.linalg.inv(inverse).T, np.concatenate(owners)
