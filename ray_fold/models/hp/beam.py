"""Beam search over the ways to grow the missing residues of a fold.

The beam's folds form a tree and stay in its order, so one grid serves them all: going from one to the next lifts
and lays only the few residues in which they differ.
"""

import math
from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, kernel, subroutine
from ray_fold.kernels.random import Stream, bits
from ray_fold.kernels.sets import lowest_member
from ray_fold.models.hp.grid import (
    EMPTY,
    HYDROPHOBIC,
    Grid,
    around,
    at,
    cell,
    clear,
    put,
    read_fold,
    touching,
    vacancies,
)
from ray_fold.models.hp.guide import Guide, charges, height, place_ball
from ray_fold.models.hp.schedule import (
    ANCHOR,
    COLUMNS,
    GOAL,
    LEEWAY,
    NONE,
    RESIDUE,
    WAITING,
    schedule_bridge,
    schedule_tails,
)
from ray_fold.models.hp.selection import GRADES, admit, forget_seen, select, site_hash

NOISE = 0.06
LOOP_REACH = 0.7
"""The share of its length that a loop of P is expected to span."""
FADING = 12.0
"""Over this many last residues, the guide gives way to the contacts themselves."""

NODE = np.dtype(
    [
        ("core", "u8"),
        ("identity", "u8"),
        ("cost", "f4"),
        ("grade", "f4"),
        ("parent", "i4"),
        ("pairs", "i2"),
        ("step", "i2"),
    ]
)
"""A partial fold. `core` hashes the sites that tell it apart; `identity` adds its open ends."""


class Growth(NamedTuple):
    """The tree of partial folds, and the one of them that is on the grid."""

    schedule: np.ndarray
    vectors: np.ndarray
    """The lattice's steps in three Cartesian coordinates."""
    links: np.ndarray
    """[depth, node] → 16 × its parent + its step."""
    path: np.ndarray
    """[depth] → the node that is laid."""
    sites: np.ndarray
    points: np.ndarray
    """Measured from the ball's centre."""
    scales: np.ndarray
    former: np.ndarray
    """The sites of the old fold."""


@inline
def _extend(grid: Grid, growth: Growth, residue: int, anchor: int, step: int) -> None:
    new, old, move = np.uint64(residue), np.uint64(anchor), np.uint64(step)
    growth.sites[new] = growth.sites[old] + grid.steps[move]
    for axis in range(3):
        growth.points[new, axis] = growth.points[old, axis] + growth.vectors[move, axis]


@inline
def _visit(grid: Grid, growth: Growth, depth: int, node: int) -> None:
    """Lay the fold of a node that has `depth` residues grown, in place of the last one."""
    shared = depth
    while shared > 0 and at(growth.path, shared - 1) != node:
        shared -= 1
        row = np.uint64(shared)
        if growth.path[row] != NONE:
            put(grid, at(growth.sites, growth.schedule[row, RESIDUE]), EMPTY)
        growth.path[row], node = node, growth.links[row, np.uint64(node)] >> 4
    for level in range(shared, depth):
        row = np.uint64(level)
        residue = growth.schedule[row, RESIDUE]
        _extend(
            grid, growth, residue, growth.schedule[row, ANCHOR], growth.links[row, np.uint64(growth.path[row])] & 15
        )
        put(grid, at(growth.sites, residue), at(grid.kinds, residue))


@inline
def _free_steps(grid: Grid, site: int) -> np.uint64:
    free = 0
    for step in range(len(grid.steps)):
        free |= (cell(grid, site + grid.steps[step]) == EMPTY) << step
    return np.uint64(free)


@inline
def _may_reach(grid: Grid, growth: Growth, residue: int, goal: int, bond: float) -> bool:
    """Whether the bonds left might span the way to the goal; for the last bond, whether it does."""
    taxicab = squared = 0.0
    for axis in range(3):
        gap = growth.points[np.uint64(residue), axis] - growth.points[np.uint64(goal), axis]
        taxicab, squared = taxicab + abs(gap), squared + gap * gap
    span = abs(goal - residue) * bond + 0.001
    return taxicab < span if grid.bipartite else squared < span * span


@subroutine
def _expand(
    grid: Grid,
    growth: Growth,
    guide: Guide,
    depth: int,
    beam: np.ndarray,
    children: np.ndarray,
    seen: np.ndarray,
    stream: Stream,
) -> int:
    """Grade every way to add the next residue to the beam's folds, and return how many there are."""
    row = growth.schedule[depth]
    residue, anchor, goal, waiting = row[RESIDUE], row[ANCHOR], row[GOAL], row[WAITING]
    kind, bond, count = at(grid.kinds, residue), math.hypot(growth.vectors[0, 0], growth.vectors[0, 1]), 0
    goes_on = 0 < residue < len(grid.kinds) - 1 and abs(goal - residue) != 1
    trust = min(max((len(growth.schedule) - 1 - depth) / FADING, 0.02), 1.0)
    leeway = LOOP_REACH * bond * row[LEEWAY]
    for node in range(len(beam)):
        _visit(grid, growth, depth, node)
        parent, other_end = beam[node], at(growth.sites, anchor if waiting == NONE else waiting)
        if not vacancies(grid, around(grid, other_end)):
            continue
        ends, free = site_hash(other_end * (waiting != NONE), 1), _free_steps(grid, at(growth.sites, anchor))
        while free:
            step, free = lowest_member(free)
            _extend(grid, growth, residue, anchor, step)
            site = at(growth.sites, residue)
            near = around(grid, site)
            if (goes_on and not vacancies(grid, near)) or (
                goal != NONE and not _may_reach(grid, growth, residue, goal, bond)
            ):
                continue
            above, stayed = height(guide, growth.points, residue, growth.scales), site == at(growth.former, residue)
            lasting, passing = charges(guide, residue, kind, near, above, leeway, stayed)
            cost = parent["cost"] + lasting + NOISE / 1024 * np.int64(bits(stream) >> np.uint64(54))
            child, pairs = children[np.uint64(count)], parent["pairs"] + touching(kind, near)
            child["core"] = core = parent["core"] + site_hash(site, 2) * np.uint64(
                kind == HYDROPHOBIC or not guide.merges
            )
            child["identity"], child["parent"], child["step"] = core + ends + site_hash(site, 3), node, step
            child["cost"], child["pairs"], child["grade"] = cost, pairs, trust * (cost + passing) - pairs
            count += admit(children, count, seen)
    return count


@subroutine
def _lay_kept(grid: Grid, growth: Growth, fold: np.ndarray, low: int, high: int, bridge: bool) -> int:
    """Trace the old fold from its first point, lay what is kept of it, and return the H–H pairs of that."""
    pairs = 0
    for residue in range(len(grid.kinds)):
        if residue:
            _extend(grid, growth, residue, residue - 1, fold[residue - 1])
        growth.former[residue] = growth.sites[residue]
        if (not low < residue < high) if bridge else low <= residue <= high:
            pairs += touching(grid.kinds[residue], around(grid, growth.sites[residue]))
            put(grid, growth.sites[residue], grid.kinds[residue])
    return pairs


@kernel
def regrow(
    grid: Grid,
    vectors: np.ndarray,
    fold: np.ndarray,
    low: int,
    high: int,
    bridge: bool,
    guide: Guide,
    width: int,
    stream: Stream,
) -> tuple[float, int, int]:
    """Grow anew the residues between `low` and `high` (a bridge), or else those outside them, in place.

    Return the energy, which is infinite if every fold of the beam got stuck; the folds expanded; and those graded.
    """
    length = len(grid.kinds)
    depths = high - low - 1 if bridge else length - (high - low + 1)
    growth = Growth(
        np.empty((depths, COLUMNS), np.int64),
        vectors,
        np.empty((depths, width + 1), np.int32),
        np.full(depths, NONE, np.int64),
        np.zeros(length, np.int64),
        np.zeros((length, 3)),
        np.ones(3),
        np.zeros(length, np.int64),
    )
    beam, children = np.zeros(width + 1, NODE), np.empty(width * len(grid.steps), NODE)
    seen, tally = np.empty(8 * width, np.int32), np.empty(GRADES, np.int32)
    if bridge:
        schedule_bridge(grid.kinds, low, high, growth.schedule, stream)
    else:
        schedule_tails(grid.kinds, low, high, growth.schedule, stream)
    beam[0]["pairs"] = _lay_kept(grid, growth, fold, low, high, bridge)
    weights = np.empty(length)
    for residue in range(length):
        # A fold that grows from one residue has no core yet.
        weights[residue] = residue == low if low == high else grid.kinds[residue] == HYDROPHOBIC
    place_ball(guide, growth.points, weights, growth.scales, stream)
    size, expanded, graded = 1, 0, 0
    for depth in range(depths):
        slots = forget_seen(seen, size)
        count = _expand(grid, growth, guide, depth, beam[:size], children, seen[:slots], stream)
        expanded, graded = expanded + size, graded + count
        size = select(children[:count], width if depth < depths - 1 else 1, tally, beam, growth.links[depth])
        if not size:
            break
    if size:
        _visit(grid, growth, depths, 0)
        read_fold(grid, growth.sites, fold)
    clear(grid, growth.sites)
    return float(grid.bonded - beam[0]["pairs"]) if size else np.inf, expanded, graded
