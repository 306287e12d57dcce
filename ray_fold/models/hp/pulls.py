"""Pull moves (Lesh, Mitzenmacher and Whitesides 2003), in a form that is exactly reversible.

A pull adds sites to the chain's path: two on a bipartite lattice, otherwise one. The residues behind slide along
as far as the first place where the path can drop as many. Seen from that place, the same rule gives the old fold
back, so each (residue, way, step) has exactly one reverse.
"""

import numpy as np

from ray_fold.kernels.compiler import inline
from ray_fold.models.hp.grid import EMPTY, Grid, adjacent, around, at, cell, put, touching


@inline
def open_pull(grid: Grid, sites: np.ndarray, first: int, way: int, step: int, targets: np.ndarray) -> int:
    """Set the new sites of a pull from the bond before `first`. Return their number, or 0 if they are taken."""
    shift, here = at(grid.steps, step), at(sites, first)
    target = at(sites, first - way) + shift
    is_last = np.uint64(first + way) >= np.uint64(len(sites))
    targets[0] = target
    # Most pulls are blocked, at random, so the tests are combined without branches.
    free = cell(grid, target) == EMPTY
    if not grid.bipartite:
        return int(free & (is_last | adjacent(grid, target, here)))
    targets[1] = corner = here + shift
    alone = is_last | (corner == at(sites, first + way * (not is_last)))
    return free * (alone + 2 * ((cell(grid, corner) == EMPTY) & (not alone)))  # type: ignore[return-value]


@inline
def open_end_pull(grid: Grid, sites: np.ndarray, first: int, way: int, steps: int, targets: np.ndarray) -> int:
    """The same for a pull that leads an end away, by two steps that are given as one number."""
    near = at(sites, first) + at(grid.steps, steps & 15)
    if cell(grid, near) != EMPTY:
        return 0
    if not grid.bipartite:
        targets[0] = near
        return 1
    targets[0], targets[1] = near + at(grid.steps, steps >> 4), near
    # A hook could not be pulled back (Györffy, Závodszky and Szilágyi 2012).
    hooked = adjacent(grid, targets[0], at(sites, first + way))
    return 0 if hooked or cell(grid, targets[0]) != EMPTY else 2


@inline
def slide(grid: Grid, sites: np.ndarray, first: int, way: int, added: int, targets: np.ndarray) -> int:
    """Extend the targets until the chain is whole again, and return how many residues move."""
    if added == 1 and grid.bipartite:
        return 1
    moved, residue, last = added, first + added * way, at(targets, added - 1)
    while np.uint64(residue) < np.uint64(len(sites)) and not adjacent(grid, at(sites, residue), last):
        targets[np.uint64(moved)] = last = at(sites, residue - added * way)
        moved += 1
        residue += way
    return moved


@inline
def shift_cells(grid: Grid, sites: np.ndarray, first: int, way: int, moved: int, targets: np.ndarray) -> int:
    """Move the residues' cells to the targets, one by one, and return the change in energy."""
    change, residue = 0, first
    for index in range(moved):
        kind, old, new = at(grid.kinds, residue), at(sites, residue), at(targets, index)
        put(grid, old, EMPTY)
        change += touching(kind, around(grid, old)) - touching(kind, around(grid, new))
        put(grid, new, kind)
        residue += way
    return change


@inline
def settle(grid: Grid, sites: np.ndarray, first: int, way: int, moved: int, targets: np.ndarray, keep: bool) -> None:
    """Complete a pull whose cells have been shifted, or shift them back."""
    if keep:
        for index in range(moved):
            sites[np.uint64(first + index * way)] = at(targets, index)
        return
    put(grid, targets[0], EMPTY)
    put(grid, at(targets, moved > 1), EMPTY)
    for index in range(moved):
        put(grid, at(sites, first + index * way), at(grid.kinds, first + index * way))
