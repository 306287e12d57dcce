"""What a sequence asks of the sites that its H residues are to fill.

Some sites suit few residues: a buried one cannot take an H that is bonded to a P, and one without free neighbours
cannot take an H that is bonded to an H. By Hall's theorem a core can only be filled if no kind of site outnumbers
the residues that fit it. The five kinds are counted in fields of one integer, so that one addition updates all.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline
from ray_fold.models.hp.lattices import Lattice

FIELD = 12
KINDS = 5
LEVEL = sum(1 << (FIELD * kind + FIELD - 1) for kind in range(KINDS))
"""A balance with nothing to spare. A field's top bit goes out when it is overdrawn."""


def _packed(*flags: np.ndarray) -> np.ndarray:
    return np.sum([flag.astype(np.int64) << FIELD * kind for kind, flag in enumerate(flags)], axis=0)


def _kinds(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """The kinds of a site with this many usable neighbours in and outside the core, or of a residue with such bonds."""
    return _packed(inner < 1, inner < 2, outer < 1, outer < 2, inner + outer < 2)


SITE_KINDS = _kinds(*np.indices((13, 13)))


class Demands(NamedTuple):
    colours: np.ndarray
    """For each H residue: on a bipartite lattice, which of the two sublattices it lies on. Otherwise 0."""
    supply: np.ndarray
    """By colour, the balance of an empty core."""
    singles: np.ndarray
    """By their colour, the lone P residues between two H. Each needs a site of its own that touches the core twice."""


def demands_of(lattice: Lattice, sequence: str) -> Demands:
    letters = np.array(list(f"-{sequence}-"))
    residues = np.flatnonzero(letters == "H")
    inner, outer = (1 * (letters[residues - 1] == kind) + (letters[residues + 1] == kind) for kind in "HP")
    loops, colours, fits = np.diff(residues) - 1, (residues - 1) % 2 * lattice.bipartite, _kinds(inner, outer)
    supply = np.array([LEVEL + fits[colours == colour].sum() for colour in range(2)])
    singles = np.bincount((1 - colours[:-1][loops == 1]) * lattice.bipartite, minlength=2)
    return Demands(colours, supply, singles)


@inline
def overdraft(balance: int) -> int:
    """How many sites are left without a residue, over all kinds."""
    total = 0
    for kind in range(KINDS if balance & LEVEL != LEVEL else 0):
        total += max((1 << FIELD - 1) - (balance >> FIELD * kind & (1 << FIELD) - 1), 0)
    return total
