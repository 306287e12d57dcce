"""The occupancy grid that every lattice kernel works on.

A site is one integer, and a step adds a constant to it. Sites wrap round only where they index the cells, and
the grid is wider than the chain is long, so no chain can touch its own image. Kernels leave the grid empty.
"""

import mmap
import sys
from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.models.hp.lattices import Lattice

# The sum of a site's neighbours holds the count of P in its low four bits and the count of H above them.
EMPTY, POLAR, HYDROPHOBIC = 0, 1, 16


class Grid(NamedTuple):
    """An empty lattice, and the chain that is to lie on it."""

    cells: np.ndarray
    mask: int
    steps: np.ndarray
    axes: tuple[int, ...]
    """The positive steps, repeated to make six, as scalars that a loop can keep in registers."""
    kinds: np.ndarray
    """What each residue puts in its cell."""
    bonded: int
    """The H–H bonds, which are neighbours on the grid but not contacts."""
    bipartite: bool


def new_grid(lattice: Lattice, sequence: str) -> Grid:
    # An odd width spreads neighbouring rows over the processor's cache sets.
    width = (len(sequence) + 2) | 1
    size = 1 << (width**lattice.dimensions).bit_length()
    # The system lends only the pages that a chain visits, which for a long one are a few in a thousand.
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        pages.madvise(mmap.MADV_NOHUGEPAGE)
    steps = lattice.steps @ width ** np.arange(lattice.dimensions)
    axes = tuple(np.abs(steps[::2]).tolist() * 3)[:6]
    kinds = np.array([HYDROPHOBIC if letter == "H" else POLAR for letter in sequence], np.uint8)
    bonded = int(np.count_nonzero(kinds[1:] & kinds[:-1] & HYDROPHOBIC))
    return Grid(np.frombuffer(pages, np.uint8), size - 1, steps, axes, kinds, bonded, lattice.bipartite)


@inline
def at(array: np.ndarray, index: int) -> int:
    """array[index], without numba's test for a negative index."""
    return np.int64(array[np.uint64(index)])  # type: ignore[return-value]


@inline
def cell(grid: Grid, site: int) -> int:
    return at(grid.cells, site & grid.mask)


@inline
def put(grid: Grid, site: int, kind: int) -> None:
    grid.cells[np.uint64(site & grid.mask)] = kind


@inline
def _both_sides(grid: Grid, site: int, axis: int) -> int:
    return cell(grid, site + axis) + cell(grid, site - axis)


@inline
def around(grid: Grid, site: int) -> int:
    """The sum of the neighbouring cells."""
    a, b, c, d, e, f = grid.axes
    total = _both_sides(grid, site, a) + _both_sides(grid, site, b)
    if len(grid.steps) > 4:
        total += _both_sides(grid, site, c)
        if len(grid.steps) > 6:
            total += _both_sides(grid, site, d)
            if len(grid.steps) > 8:
                total += _both_sides(grid, site, e) + _both_sides(grid, site, f) * (len(grid.steps) > 10)
    return total


@inline
def touching(kind: int, neighbours: int) -> int:
    """The H–H pairs that a residue of this kind makes with neighbours of this sum."""
    return (kind >> 4) * (neighbours >> 4)


@inline
def vacancies(grid: Grid, neighbours: int) -> int:
    return len(grid.steps) - (neighbours >> 4) - (neighbours & 15)


@inline
def adjacent(grid: Grid, first: int, second: int) -> bool:
    a, b, c, d, e, f = grid.axes
    gap = abs(first - second)
    near = (gap == a) | (gap == b) | (gap == c)
    if len(grid.steps) > 6:
        near |= (gap == d) | (gap == e) | (gap == f)
    return near


@subroutine
def lay(grid: Grid, fold: np.ndarray, sites: np.ndarray) -> int:
    """Put a fold on the grid, note its sites, and return its energy."""
    site, energy = 0, grid.bonded
    for residue in range(len(grid.kinds)):
        if residue:
            site += at(grid.steps, fold[residue - 1])
        sites[residue] = site
        energy -= touching(grid.kinds[residue], around(grid, site))
        put(grid, site, grid.kinds[residue])
    return energy


@subroutine
def clear(grid: Grid, sites: np.ndarray) -> None:
    for site in sites:
        put(grid, site, EMPTY)


@subroutine
def read_fold(grid: Grid, sites: np.ndarray, fold: np.ndarray) -> None:
    """Write the steps that join these sites."""
    for bond in range(len(fold)):
        gap, found = sites[bond + 1] - sites[bond], 0
        for step in range(len(grid.steps)):
            found += step * (grid.steps[step] == gap)
        fold[bond] = found
