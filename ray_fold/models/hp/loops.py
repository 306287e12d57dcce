"""From H residues on a core to a whole fold: laying the long loops and the tails on the model's grid."""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.kernels.random import Stream, below
from ray_fold.models.hp.cores import Box
from ray_fold.models.hp.demands import Demands
from ray_fold.models.hp.filling import NONE, Filling
from ray_fold.models.hp.grid import EMPTY, Grid, adjacent, cell, put, read_fold
from ray_fold.models.hp.lattices import Lattice
from ray_fold.models.hp.reach import Reach

ATTEMPTS = 3
STEPS_A_RESIDUE = 60


class Layout(NamedTuple):
    moves: np.ndarray
    """Each step of the lattice in Cartesian coordinates."""
    bond_squared: float
    strides: np.ndarray
    """What a unit along each basis vector adds to a site of the box, and to one of the grid."""
    basis: np.ndarray
    sites: np.ndarray
    points: np.ndarray
    laid: np.ndarray
    tried: np.ndarray
    turns: np.ndarray


def new_layout(lattice: Lattice, box: Box, grid: Grid) -> Layout:
    length, axes = len(grid.kinds), slice(0, 2 * lattice.dimensions, 2)
    return Layout(
        moves=lattice.vectors,
        bond_squared=lattice.bond_length**2,
        strides=np.array([box.steps[axes], grid.steps[axes]]),
        basis=np.array(lattice.basis, np.float64),
        sites=np.zeros(length, np.int64),
        points=np.zeros((length, lattice.dimensions)),
        laid=np.zeros(length, np.bool_),
        tried=np.zeros(length + 1, np.int64),
        turns=np.zeros(length + 1, np.int64),
    )


@subroutine
def _pin(grid: Grid, box: Box, layout: Layout, residue: int, offset: int) -> bool:
    """Lay a residue at this offset in the box from the first H. False if the site is taken."""
    offset, site = ((offset + (box.mask + 1) // 2) & box.mask) - (box.mask + 1) // 2, 0
    for axis in range(len(layout.basis)):
        layout.points[residue, axis] = 0
    for axis in range(len(layout.basis) - 1, -1, -1):
        units = (offset + layout.strides[0, axis] // 2) // layout.strides[0, axis]
        offset, site = offset - units * layout.strides[0, axis], site + units * layout.strides[1, axis]
        for other in range(len(layout.basis)):
            layout.points[residue, other] += units * layout.basis[axis, other]
    if cell(grid, site) != EMPTY:
        return False
    _occupy(grid, layout, residue, site)
    return True


@inline
def _occupy(grid: Grid, layout: Layout, residue: int, site: int) -> None:
    layout.sites[residue], layout.laid[residue] = site, True
    put(grid, site, grid.kinds[residue])


@inline
def _vacate(grid: Grid, layout: Layout, residue: int) -> None:
    if layout.laid[residue]:
        layout.laid[residue] = False
        put(grid, layout.sites[residue], EMPTY)


@inline
def _can_return(grid: Grid, layout: Layout, residue: int, goal: int) -> bool:
    """Whether the bonds left might span the way to the goal; for the last bond, whether it does."""
    squared = taxicab = 0.0
    for axis in range(len(layout.basis)):
        gap = layout.points[residue, axis] - layout.points[goal, axis]
        squared, taxicab = squared + gap * gap, taxicab + abs(gap)
    bonds = abs(goal - residue)
    return taxicab < bonds + 0.01 if grid.bipartite else squared < bonds * bonds * layout.bond_squared + 0.01


@subroutine
def _route(grid: Grid, layout: Layout, start: int, goal: int, stream: Stream) -> bool:
    """Lay the residues between two, by a short random search. A goal outside the chain makes them a tail."""
    way, sides = 1 if goal > start else -1, len(grid.steps)
    residue, free_end = start + way, not 0 <= goal < len(grid.kinds)
    layout.tried[residue] = 0
    for _ in range(STEPS_A_RESIDUE * abs(goal - start)):
        if residue in (goal, start):
            break
        if layout.tried[residue] == sides:
            residue -= way
            if residue != start:
                _vacate(grid, layout, residue)
            continue
        if layout.tried[residue] == 0:
            layout.turns[residue] = below(stream, sides)
        step = (layout.turns[residue] + layout.tried[residue]) % sides
        layout.tried[residue] += 1
        site = layout.sites[residue - way] + grid.steps[step]
        for axis in range(len(layout.basis)):
            layout.points[residue, axis] = layout.points[residue - way, axis] + layout.moves[step, axis]
        if cell(grid, site) == EMPTY and (free_end or _can_return(grid, layout, residue, goal)):
            _occupy(grid, layout, residue, site)
            residue += way
            layout.tried[residue] = 0
    return residue == goal


@subroutine
def _lay_once(
    grid: Grid, box: Box, demands: Demands, reach: Reach, state: Filling, layout: Layout, stream: Stream
) -> bool:
    residues, origin, whole = demands.residues, reach.sites[state.places[0]], True
    for depth, hydrophobic in enumerate(state.order):
        whole &= _pin(grid, box, layout, residues[hydrophobic], reach.sites[state.places[hydrophobic]] - origin)
        anchor = state.anchors[depth]
        for slot in range(2):
            place = state.loop_places[depth, slot]
            if place != NONE:
                residue = residues[anchor] + (slot + 1) * (hydrophobic - anchor)
                whole &= _pin(grid, box, layout, residue, reach.sites[place] - origin)
    # Short loops have the fewest routes, so they go first.
    for shortest, longest in ((3, 3), (4, 5), (6, len(grid.kinds))):
        first = below(stream, len(residues))
        for index in range(len(demands.loops)):
            loop = (first + index) % len(demands.loops)
            if whole and shortest <= demands.loops[loop] <= longest:
                whole = _route(grid, layout, residues[loop], residues[loop + 1], stream)
    whole = whole and _route(grid, layout, residues[0], -1, stream)
    return whole and _route(grid, layout, residues[-1], len(grid.kinds), stream)


@subroutine
def lay_chain(
    grid: Grid,
    box: Box,
    demands: Demands,
    reach: Reach,
    state: Filling,
    layout: Layout,
    fold: np.ndarray,
    stream: Stream,
) -> bool:
    """Write the fold of a complete filling, unless its loops get in each other's way."""
    for _ in range(ATTEMPTS):
        whole = _lay_once(grid, box, demands, reach, state, layout, stream)
        for residue in range(len(grid.kinds)):
            _vacate(grid, layout, residue)
            # A core that had spread right round the box would come apart here.
            whole = whole and (residue == 0 or adjacent(grid, layout.sites[residue - 1], layout.sites[residue]))
        if whole:
            read_fold(grid, layout.sites, fold)
            return True
    return False
