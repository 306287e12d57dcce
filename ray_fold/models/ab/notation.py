"""AB folds written as angles."""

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
        bonds, normal = [np.array([1.0, 0, 0])], np.array([0.0, 0, 1])
        for bend, torsion in zip(bends, torsions, strict=True):
            normal = normal * np.cos(torsion) + np.cross(bonds[-1], normal) * np.sin(torsion)
            bonds.append(bonds[-1] * np.cos(bend) + np.cross(normal, bonds[-1]) * np.sin(bend))
    return np.cumsum([np.zeros(3), *bonds], axis=0)[:, : variant.dimensions]
