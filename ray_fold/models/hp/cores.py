"""Compact cores: sets of sites for the H residues, sampled as a lattice gas that also meets the sequence's demands."""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.acceptance import accepts
from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.kernels.random import Stream, below, bits
from ray_fold.models.hp.demands import SITE_KINDS, Demands, overdraft
from ray_fold.models.hp.grid import at
from ray_fold.models.hp.lattices import Lattice

PENALTY = 1.0
"""The pairs that a core gives up to meet one more demand."""

# The fields of Gas.totals. The last two have an entry for each colour.
PAIRS, BALANCES, NOOKS = 0, 1, 3


class Box(NamedTuple):
    """A small wrapped lattice. A core is far narrower, and every fold is checked on the model's own grid."""

    mask: int
    steps: np.ndarray
    parity: int
    """1 on a bipartite lattice, where a site's lowest bit is its colour. Otherwise 0."""


def new_box(lattice: Lattice) -> Box:
    strides = {2: (1, 181), 3: (1, 41, 41 * 39)}[lattice.dimensions]
    return Box(2**16 - 1, lattice.steps @ np.array(strides), int(lattice.bipartite))


class Gas(NamedTuple):
    sites: np.ndarray
    """Site i has the colour of H residue i, but any residue of that colour may end up on it."""
    filled: np.ndarray
    crowds: np.ndarray
    """For each site of the box, its filled neighbours."""
    totals: np.ndarray


def new_gas(box: Box, count: int) -> Gas:
    cells = box.mask + 1
    return Gas(np.zeros(count, np.int64), np.zeros(cells, np.uint8), np.zeros(cells, np.uint8), np.zeros(5, np.int64))


@inline
def beside(box: Box, site: int, step: int) -> int:
    return (site + at(box.steps, step)) & box.mask


@inline
def _tally(box: Box, gas: Gas, site: int, sign: int) -> None:
    """Count a site in or out: a filled one against the residues that fit it, an empty one as a nook for a lone P."""
    crowd, filled, colour = at(gas.crowds, site), at(gas.filled, site), site & box.parity
    gas.totals[BALANCES + colour] -= sign * filled * SITE_KINDS[crowd, len(box.steps) - crowd]
    gas.totals[NOOKS + colour] += sign * (1 - filled) * (crowd >= 2)


@subroutine
def toggle(box: Box, gas: Gas, site: int) -> None:
    change = 1 - 2 * at(gas.filled, site)
    gas.totals[PAIRS] += change * at(gas.crowds, site)
    _tally(box, gas, site, -1)
    gas.filled[site] += change
    _tally(box, gas, site, 1)
    for step in range(len(box.steps)):
        neighbour = beside(box, site, step)
        _tally(box, gas, neighbour, -1)
        gas.crowds[neighbour] += change
        _tally(box, gas, neighbour, 1)


@inline
def unmet(gas: Gas, demands: Demands) -> int:
    total = 0
    for colour in range(2):
        total += overdraft(demands.supply[colour] + gas.totals[BALANCES + colour])
        total += max(demands.singles[colour] - gas.totals[NOOKS + colour], 0)
    return total


@subroutine
def toggle_all(box: Box, gas: Gas) -> None:
    for site in gas.sites:
        toggle(box, gas, site)


@subroutine
def move(box: Box, gas: Gas, demands: Demands, temperature: float, stream: Stream) -> int:
    """Try to move one of the core's sites elsewhere on its surface. Return 2 if it moved, 1 if it was tried, else 0."""
    word, count = np.int64(bits(stream) >> np.uint64(1)), len(gas.sites)
    mover, rival, host = (
        (word & 0xFFFF) * count >> 16,
        (word >> 16 & 0xFFFF) * count >> 16,
        (word >> 32 & 0xFFFF) * count >> 16,
    )
    # Of two sites the looser one is tried, since a buried one never moves.
    if gas.crowds[gas.sites[rival]] < gas.crowds[gas.sites[mover]]:
        mover = rival
    old, new = gas.sites[mover], beside(box, gas.sites[host], int(word >> 48) * len(box.steps) >> 15)
    if (old ^ new) & box.parity and below(stream, 8) == 0:
        # Where one colour far outnumbers the other, some of its sites cannot touch the core at all.
        new = beside(box, new, below(stream, len(box.steps)))
    loss, before = at(gas.crowds, old) - at(gas.crowds, new), unmet(gas, demands)
    if gas.filled[new] or (old ^ new) & box.parity:
        return 0
    # Two stages, so that most moves are turned down before anything is changed.
    hope = PENALTY * min(before, 1) - loss
    if not accepts(stream, hope / temperature):
        return 0
    pairs = gas.totals[PAIRS]
    toggle(box, gas, old)
    toggle(box, gas, new)
    gain = gas.totals[PAIRS] - pairs + PENALTY * (before - unmet(gas, demands))
    if accepts(stream, (gain - min(hope, 0)) / temperature):
        gas.sites[mover] = new
        return 2
    toggle(box, gas, new)
    toggle(box, gas, old)
    return 1


@subroutine
def signature(box: Box, gas: Gas) -> int:
    """A hash of the core's shape that rotations and shifts leave alone: each site's neighbours' crowds, two deep."""
    total = np.uint64(0)
    for site in gas.sites:
        local = np.uint64(site & box.parity)
        for step in range(len(box.steps)):
            neighbour = beside(box, site, step)
            opposite = gas.crowds[beside(box, site, step ^ 1)]
            code = np.uint64(gas.crowds[neighbour] + 16 * gas.filled[neighbour] + 32 * opposite + 1)
            local += code * code * code * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(7)
        total += (local ^ local >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(9)
    return np.int64(total >> np.uint64(1))  # type: ignore[return-value]


def first_core(box: Box, lattice: Lattice, colours: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The sites of the right colours that are nearest to a random point."""
    reach = int((2 * len(colours)) ** (1 / lattice.dimensions)) + 1
    cells = np.indices([2 * reach + 1] * lattice.dimensions).reshape(lattice.dimensions, -1).T - reach
    distances = np.linalg.norm((cells - random.random(lattice.dimensions)) @ np.array(lattice.basis), axis=1)
    nearest = (cells @ box.steps[: 2 * lattice.dimensions : 2])[np.argsort(distances)] & box.mask
    sites = np.empty(len(colours), np.int64)
    for colour in range(2):
        sites[colours == colour] = nearest[nearest & box.parity == colour][: np.count_nonzero(colours == colour)]
    return sites
