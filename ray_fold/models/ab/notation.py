"""AB folds written as angles."""

import itertools

import numpy as np

from ray_fold.models.ab.definition import Variant


def angle_count(variant: Variant, residues: int) -> int:
    return residues - 2 if variant.dimensions == 2 else max(2 * residues - 5, 0)


def coordinates_from_angles(variant: Variant, angles: np.ndarray, residues: int) -> np.ndarray:
    """A chain from its n − 2 bends (0 is straight), followed in space by its n − 3 dihedral angles (0 is cis).

    In the fixed frame they are each bond's azimuth, from the second bond on, and its elevation, from the third.
    """
    bends, torsions = angles[: residues - 2], np.zeros(residues - 2)
    torsions[1 : 1 + len(angles) - len(bends)] = angles[residues - 2 :]
    if variant.framed:
        later = np.stack([np.cos(bends) * np.cos(torsions), np.sin(bends) * np.cos(torsions), np.sin(torsions)], axis=1)
        bonds = [np.array([0.0, 1, 0]), *later]
    else:
        frames = itertools.accumulate(_turns(bends, torsions), lambda frame, turn: turn @ frame, initial=np.eye(3))
        bonds = [frame[0] for frame in frames]
    return np.cumsum([np.zeros(3), *bonds], axis=0)[:, : variant.dimensions]


def _turns(bends: np.ndarray, torsions: np.ndarray) -> np.ndarray:
    """Matrices that twist a frame of rows (bond, side, normal) about its bond, and then bend it about its normal."""
    (along, across), (flat, tilt) = ((np.cos(angles), np.sin(angles)) for angles in (bends, torsions))
    rows = [[along, across * flat, across * tilt], [-across, along * flat, along * tilt], [0 * flat, -tilt, flat]]
    return np.moveaxis(np.array(rows), 2, 0)
