"""Rigorous lower bounds on the energy."""

import math

import numpy as np

from ray_fold.models.hp.lattices import Lattice


def most_pairs(lattice: Lattice, cells: int) -> float:
    """The most neighbouring pairs that any set of this many sites has, where that is known."""
    if lattice.title == "square":
        return 2 * cells - math.ceil(2 * math.sqrt(cells))  # Harary and Harborth 1976
    if lattice.title == "triangular":
        return 3 * cells - math.ceil(math.sqrt(max(12 * cells - 3, 0)))  # Harborth 1974
    if lattice.title == "cubic":
        return _most_cubic_pairs(cells)
    return math.inf


def _most_cubic_pairs(cells: int) -> int:
    """The best set is the largest near-cube, with the rest as a best square set on one of its largest faces.

    (Ahlswede and Bezrukov 1995.) Each line of sites along an axis has one pair fewer than it has sites.
    """
    short, middle, long = 0, 0, 1
    while (short + 1) * middle * long <= cells:
        short, middle, long = sorted((short + 1, middle, long))
    rest = cells - short * middle * long
    lines = short * middle + short * long + middle * long if short else rest
    return 3 * cells - lines - math.ceil(2 * math.sqrt(rest))


def lower_bound(lattice: Lattice, sequence: str) -> float:
    """From the least of three counts of the possible contacts: by core shape, by free sides and by partners."""
    core = np.flatnonzero([letter == "H" for letter in sequence])
    gaps = np.abs(core[:, None] - core)
    partners = (gaps > 1) & (gaps % 2 == 1 if lattice.bipartite else True)
    sides = lattice.neighbours - 2 + (core == 0) + (core == len(sequence) - 1)
    room = np.minimum(sides, partners.sum(axis=1))
    # On a bipartite lattice every contact joins an even residue to an odd one.
    by_sides = min(room[core % 2 == 0].sum(), room[core % 2 == 1].sum()) if lattice.bipartite else room.sum() // 2
    return float(-min(by_sides, most_pairs(lattice, len(core)) - np.count_nonzero(gaps == 1) // 2))
