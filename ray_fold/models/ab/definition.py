"""The AB energies in plain float64. These are the definitions; the kernels only have to agree with them."""

from dataclasses import dataclass

import numpy as np

from ray_fold.kernels.compiler import kernel


@dataclass(frozen=True)
class Variant:
    """E = Σ 4 (repulsion / r¹² − attraction / r⁶) over unbonded pairs, plus the bending of the chain.

    Pair coefficients are for BB, AB and AA.
    """

    description: str
    dimensions: int
    attraction: tuple[float, float, float] = (0.5, -0.5, 1.0)
    repulsion: tuple[float, float, float] = (1.0, 1.0, 1.0)
    joint: float = 0.25
    """The constant part of each joint's energy."""
    neighbours: float = -0.25
    """The weight of the cosine between one bond and the next."""
    second_neighbours: float = 0.0
    framed: bool = False
    """Whether bends are read in a fixed frame, with the first bond along +y and the second in the xy plane."""
    hopping_temperature: float = 0.3
    heated_share: float = 0.3
    """The share of hops that are a burst of molecular dynamics."""
    temperatures: tuple[float, float] = (0.08, 0.7)


VARIANTS = {
    "ab2d": Variant("off-lattice, in the plane", 2, hopping_temperature=0.2, temperatures=(0.05, 0.6)),
    "ab3d": Variant("off-lattice, the same energy in space", 3),
    "ab3d-labframe": Variant(
        "off-lattice, bends read in a fixed frame (Bošković and Brest)",
        3,
        joint=0.0,
        neighbours=0.0,
        framed=True,
        heated_share=0.15,
    ),
    "ab3d-irback": Variant(
        "off-lattice, with torsion and no AB repulsion (Irbäck et al.)",
        3,
        attraction=(0.5, 0.5, 1.0),
        repulsion=(0.5, 0.5, 1.0),
        joint=0.0,
        neighbours=1.0,
        second_neighbours=-0.5,
        hopping_temperature=0.8,
        temperatures=(0.1, 1.0),
    ),
}


@kernel
def _pair_energy(
    points: np.ndarray, hydrophobic: np.ndarray, repulsion: tuple[float, ...], attraction: tuple[float, ...]
) -> float:
    total = 0.0
    for first in range(len(points)):
        for second in range(first + 2, len(points)):
            squared = 0.0
            for axis in range(points.shape[1]):
                squared += (points[first, axis] - points[second, axis]) ** 2
            inverse_sixth, pair = 1 / max(squared, 1e-12) ** 3, hydrophobic[first] + hydrophobic[second]
            total += 4 * inverse_sixth * (repulsion[pair] * inverse_sixth - attraction[pair])
    return total


def energy(variant: Variant, hydrophobic: np.ndarray, coordinates: np.ndarray) -> float:
    """The energy of a chain with unit bonds. `hydrophobic` is 1 for A and 0 for B."""
    result = _pair_energy(
        np.array(coordinates, np.float64, order="C"), hydrophobic, variant.repulsion, variant.attraction
    )
    bonds = coordinates[1:] - coordinates[:-1]
    result += variant.joint * (len(bonds) - 1) + variant.neighbours * np.sum(bonds[:-1] * bonds[1:])
    result += variant.second_neighbours * np.sum(bonds[:-2] * bonds[2:])
    if variant.framed and len(bonds) > 1:
        # Each later bond has two readings of its azimuth, and the cheaper one counts.
        cosines = np.cos(np.arctan2(bonds[2:, 1], np.abs(bonds[2:, 0])))
        result += (1 - bonds[1, 0] + np.sum(1 - cosines)) / 4
    return float(result)
