"""The exact density of states of a short chain, by visiting every fold."""

import numpy as np

from ray_fold.errors import InputError
from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.models.hp.grid import EMPTY, Grid, around, cell, put, touching
from ray_fold.models.hp.model import HPModel


def density_of_states(model: HPModel) -> dict[int, int]:
    """The number of self-avoiding walks at each energy, lowest first. Rotations and mirror images count apart."""
    length, longest = len(model.sequence), model.lattice.longest_counted
    if length > longest:
        raise InputError(
            f"Exact enumeration takes at most {longest} residues on the {model.lattice.title} lattice, "
            f"and this chain has {length}. Sample it with multicanonical or tempering."
        )
    counts = np.zeros(length * model.lattice.neighbours, np.int64)
    _count_walks(model.grid, model.lattice.symmetries, counts)
    return {model.grid.bonded - int(pairs): int(counts[pairs]) for pairs in np.flatnonzero(counts)[::-1]}


@subroutine
def _stabiliser(symmetries: np.ndarray, group: int, step: int) -> tuple[int, int]:
    """Those of a group of symmetries (a bit each) that keep a step, and their number.

    There are none if the group maps the step to an earlier one, whose walks stand for this one's.
    """
    kept = order = 0
    for index in range(len(symmetries)):
        if group >> index & 1:
            if symmetries[index, step] < step:
                return 0, 0
            if symmetries[index, step] == step:
                kept, order = kept | 1 << index, order + 1
    return kept, order


@kernel
def _count_walks(grid: Grid, symmetries: np.ndarray, counts: np.ndarray) -> None:
    """Count the walks by their H–H pairs, visiting one of each set that the symmetries relate."""
    length = len(grid.kinds)
    sites, pairs = np.zeros(length, np.int64), np.zeros(length, np.int64)
    tried, groups = np.zeros(length, np.int64), np.zeros(length, np.int64)
    head, groups[0] = 0, (1 << len(symmetries)) - 1
    put(grid, 0, grid.kinds[0])
    while head >= 0:
        step = tried[head]
        if step == len(grid.steps):
            put(grid, sites[head], EMPTY)
            head -= 1
            continue
        tried[head] += 1
        site = sites[head] + grid.steps[step]
        if cell(grid, site) != EMPTY:
            continue
        # Symmetry 0 is the identity, which is soon the only one left.
        group, order = (1, 1) if groups[head] == 1 else _stabiliser(symmetries, groups[head], step)
        if not order:
            continue
        total = pairs[head] + touching(grid.kinds[head + 1], around(grid, site))
        if head + 2 == length:
            counts[total] += len(symmetries) if order == 1 else len(symmetries) // order
        else:
            head += 1
            sites[head], pairs[head], tried[head], groups[head] = site, total, 0, group
            put(grid, site, grid.kinds[head])
