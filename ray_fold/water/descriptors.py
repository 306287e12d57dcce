"""What describes a water's site: the eight features of Raymer et al. (1997, J Mol Biol 265:445), and further ones."""

import numpy as np
from scipy.spatial import KDTree

from ray_fold.water.atoms import POLYMER, WATER, Atoms, Crystal, require_b_factors
from ray_fold.water.contacts import Contacts
from ray_fold.water.lattice import images_near

SHELL = 3.6
"""Å. An atom this near is a neighbour, and a water this near to the protein is in its first shell."""
BOND, SULFUR_BOND = 3.5, 4.0
CLASSIC = ("BVAL", "ADN", "AHP", "HBDP", "HBDW", "MOB", "ABVAL", "NBVAL")

CHARGED = ("ASP OD1", "ASP OD2", "GLU OE1", "GLU OE2", "ARG NH1", "ARG NH2", "HIS ND1", "HIS NE2", "LYS NZ")
POLAR_ELEMENTS = ("N", "O", "F", "Cl", "Br", "I")

Features = dict[str, np.ndarray]


def describe(crystal: Crystal, with_ligands: bool) -> Features:
    """Each feature, for each water. NaN is what the file does not tell."""
    require_b_factors(crystal)
    atoms = crystal.atoms
    waters, solute = atoms.of(WATER), atoms[atoms.role != WATER] if with_ligands else atoms.of(POLYMER)
    close, wet = Contacts(waters.position, solute.position, 5.0), Contacts(waters.position, waters.position, 5.0)
    return (
        _classic(waters, solute, close, wet)
        | _order(waters, solute, close, wet)
        | _bonds(waters, solute, close, wet)
        | _burial(waters, solute, close)
        | _crystal(crystal, waters, solute)
    )


def _charged(atoms: Atoms) -> np.ndarray:
    anion = np.isin(atoms.residue_name, ("SO4", "PO4")) & (atoms.element == "O")
    return np.isin(atoms.residue_name + " " + atoms.name, CHARGED) | (atoms.name == "OXT") | anion


def _polar(atoms: Atoms) -> np.ndarray:
    return np.isin(atoms.element, POLAR_ELEMENTS) & ~((atoms.residue_name == "PRO") & (atoms.name == "N"))


def _hydrophilicity(atoms: Atoms) -> np.ndarray:
    """The scale of Kuhn et al. (1995). Elements that it lacks count as a positive nitrogen."""
    charged, element = _charged(atoms), atoms.element
    kinds = [(element == "O") & charged, element == "O", (element == "N") & ~charged, np.isin(element, ("C", "S"))]
    return np.select(kinds, [0.511, 0.528, 0.351, 0.078], 0.444)


def _classic(waters: Atoms, solute: Atoms, close: Contacts, wet: Contacts) -> Features:
    near, b_factors = close.distance <= SHELL, solute.b_factor[close.atom]
    bond_reach = np.select([_polar(solute), solute.element == "S"], [BOND, SULFUR_BOND], -1.0)
    # A water of no occupancy would be infinitely mobile.
    presence = np.maximum(waters.occupancy, 0.01) / waters.occupancy.mean()
    return {
        "BVAL": waters.b_factor,
        "ADN": close.total(near).astype(np.int64),
        "AHP": close.total(near * _hydrophilicity(solute)[close.atom]),
        "HBDP": close.total(close.distance <= bond_reach[close.atom]).astype(np.int64),
        "HBDW": wet.total((wet.distance <= BOND) & (wet.point != wet.atom)).astype(np.int64),
        "MOB": waters.b_factor / waters.b_factor.mean() / presence,
        "ABVAL": close.mean(b_factors, near),
        "NBVAL": close.total(near * b_factors),
    }


def ranks(values: np.ndarray) -> np.ndarray:
    """From 0 to 1, with ties sharing their middle."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(values))


def _order(waters: Atoms, solute: Atoms, close: Contacts, wet: Contacts) -> Features:
    """B-factors relative to the structure, whose own level depends on its resolution and refinement."""
    water_logs, solute_logs = (np.log(np.maximum(each.b_factor, 0) + 5) for each in (waters, solute))
    usual, rank = np.median(solute_logs), ranks(waters.b_factor / np.maximum(waters.occupancy, 0.01))
    partners = _polar(solute)[close.atom] * _bond_quality(close.distance)
    around = close.mean(solute_logs[close.atom], np.ones(len(close.atom)), usual)
    return {
        "b_rank": rank,
        "b_over_protein": water_logs - usual,
        "b_around": around - usual,
        "b_of_partners": close.mean(solute_logs[close.atom], partners, around) - usual,
        "b_rank_of_waters": wet.mean(rank[wet.atom], (wet.distance <= BOND) & (wet.point != wet.atom), rank),
        "occupancy": np.minimum(waters.occupancy, 1),
    }


def _bond_quality(distances: np.ndarray) -> np.ndarray:
    """1 at a hydrogen bond's best length, fading to either side."""
    return np.exp(-0.5 * ((distances - 2.8) / np.where(distances < 2.8, 0.2, 0.35)) ** 2)


def _bonds(waters: Atoms, solute: Atoms, close: Contacts, wet: Contacts) -> Features:
    polar = _polar(solute)[close.atom]
    quality, names = polar * _bond_quality(close.distance), solute.name[close.atom]
    # A hydrogen or a lone pair points away from the atoms that its own atom is bonded to.
    bonded = Contacts(solute.position, solute.position, 1.7)
    outward = np.stack([bonded.total(axis[bonded.point] - axis[bonded.atom]) for axis in solute.position.T], axis=1)
    outward /= np.maximum(np.linalg.norm(outward, axis=1, keepdims=True), 1e-9)
    cosines = (_directions(waters, solute, close) * outward[close.atom]).sum(axis=1)
    branches = bonded.total(bonded.point != bonded.atom)[close.atom]
    angles = np.degrees(np.arccos(np.clip(cosines, -1, 1)))
    aim = np.exp(-0.5 * (np.where(branches > 1, angles, np.maximum(angles - 65, 0)) / 20) ** 2)
    others = wet.point != wet.atom
    return {
        "bond_lengths": close.total(quality),
        "bond_angles": close.total(quality * aim),
        "backbone_n_bonds": close.total(quality * aim * (names == "N")),
        "backbone_o_bonds": close.total(quality * aim * (names == "O")),
        "charged_bonds": close.total(quality * _charged(solute)[close.atom]),
        "water_bonds": wet.total(others * _bond_quality(wet.distance)),
        "nearest_polar": close.nearest(polar),
        "second_polar": close.nearest(polar, rank=1),
        "nearest_carbon": close.nearest(solute.element[close.atom] == "C"),
        "clashes": close.total(np.maximum(np.where(polar, 2.55, 3.1) - close.distance, 0))
        + wet.total(others * np.clip(2.5 - wet.distance, 0, 1)),
    }


def _directions(waters: Atoms, solute: Atoms, contacts: Contacts) -> np.ndarray:
    """Unit vectors from atom to water."""
    offsets = waters.position[contacts.point] - solute.position[contacts.atom]
    return offsets / np.maximum(contacts.distance, 1e-9)[:, None]


def _burial(waters: Atoms, solute: Atoms, close: Contacts) -> Features:
    tree, directions = KDTree(solute.position), _directions(waters, solute, close)
    everyone = np.ones(len(close.atom))
    return {
        "atoms_5": close.total(everyone),
        **{
            f"atoms_{reach}": tree.query_ball_point(waters.position, reach, return_length=True) * 1.0
            for reach in (8, 12)
        },
        "one_sidedness": np.linalg.norm([close.mean(axis, everyone, 3**-0.5) for axis in directions.T], axis=0),
    }


def _crystal(crystal: Crystal, waters: Atoms, solute: Atoms) -> Features:
    contacts: dict[float, np.ndarray] = {reach: np.full(len(waters), np.nan) for reach in (4, 8)}
    if found := images_near(crystal.structure, waters.position, solute.position, max(contacts)):
        tree, (images, owners) = KDTree(solute.position), found
        counts = {
            reach: np.bincount(owners, tree.query_ball_point(images, reach, return_length=True), len(waters))
            for reach in (1.5, *contacts)
        }
        # Coordinates that were superposed on others keep a cell in which neighbours run through one another.
        if np.mean(counts.pop(1.5) > 0) < 0.05:
            contacts = {reach: np.sqrt(count) for reach, count in counts.items()}
    return {f"lattice_{reach}": values for reach, values in contacts.items()} | {
        "resolution": np.full(len(waters), crystal.structure.resolution or np.nan),
        "hydration": np.full(len(waters), np.log(len(waters) / len(solute))),
    }
