"""Which of a core's sites each H residue could take, and where a loop of P residues could lead from each.

Sets of core sites are rows of bits. The shell is the two layers of empty sites around the core, and loops stay in it.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.kernels.sets import add_member, lowest_member
from ray_fold.models.hp.cores import Box, Gas, beside
from ray_fold.models.hp.demands import SITE_KINDS, Demands

LONGEST_LOOP = 9
"""A longer loop is taken to reach no further than this one, or the one before if it differs in parity."""
OUTSIDE = -1


class Reach(NamedTuple):
    numbers: np.ndarray
    """For each site of the box, its place in `sites`, or OUTSIDE."""
    sites: np.ndarray
    """The core's sites, then the shell's."""
    neighbours: np.ndarray
    """The places of each site's neighbours. For a core site, those in the core come first."""
    crowds: np.ndarray
    """How many of them are in the core."""
    colours: np.ndarray
    walks: np.ndarray
    """[length, :, shell site] → the core sites that it leads to by way of that many more shell sites."""
    landings: np.ndarray
    """[length of a loop, core site] → the core sites where the next H could lie."""
    domains: np.ndarray
    """[H residue] → its possible sites."""
    spare: np.ndarray


def new_reach(box: Box, count: int) -> Reach:
    words, sides = count // 64 + 1, len(box.steps)
    room = count * (1 + sides * sides) + 1
    return Reach(
        numbers=np.full(box.mask + 1, OUTSIDE, np.int32),
        sites=np.zeros(room, np.int64),
        neighbours=np.zeros((room, sides), np.int32),
        crowds=np.zeros(room, np.int64),
        colours=np.zeros(room, np.int64),
        walks=np.zeros((LONGEST_LOOP + 2, words, room), np.uint64),
        landings=np.zeros((LONGEST_LOOP + 1, count, words), np.uint64),
        domains=np.zeros((count, words), np.uint64),
        spare=np.zeros(words, np.uint64),
    )


@inline
def loop_class(length: int) -> int:
    return min(length, LONGEST_LOOP - (length + LONGEST_LOOP) % 2)


@subroutine
def _map_shell(box: Box, gas: Gas, reach: Reach) -> int:
    """Number the core and its shell, list their neighbours, and return how many sites there are."""
    count = total = len(gas.sites)
    for place in range(count):
        reach.sites[place], reach.numbers[gas.sites[place]] = gas.sites[place], place
    place = 0
    while place < total:
        site, inner, outer = reach.sites[place], 0, len(box.steps) - 1
        grows, reach.crowds[place] = place < count or gas.crowds[site] > 0, gas.crowds[site]
        reach.colours[place] = site & box.parity
        for step in range(len(box.steps)):
            neighbour = beside(box, site, step)
            if grows and reach.numbers[neighbour] == OUTSIDE:
                reach.sites[total], reach.numbers[neighbour], total = neighbour, total, total + 1
            if gas.filled[neighbour]:
                reach.neighbours[place, inner], inner = reach.numbers[neighbour], inner + 1
            else:
                reach.neighbours[place, outer], outer = reach.numbers[neighbour], outer - 1
        place += 1
    for place in range(total):
        reach.numbers[reach.sites[place]] = OUTSIDE
    return total


@subroutine
def _spread(reach: Reach, total: int, longest: int, word: int) -> None:
    """Fill one word of `walks` and `landings`, by carrying each core site's bit outward one step at a time."""
    count = len(reach.domains)
    for place in range(total):
        reach.walks[-1, word, place] = np.uint64(place >> 6 == word and place < count) << np.uint64(place & 63)
    for length in range(longest + 1):
        before, after = reach.walks[length - 1, word], reach.walks[length, word]
        # OUTSIDE is −1, which reads the last entry. That is never written.
        for place in range(total):
            union = np.uint64(0)
            for side in range(reach.neighbours.shape[1]):
                union |= before[reach.neighbours[place, side]]
            if place < count:
                reach.landings[length, place, word], union = union, np.uint64(0)
            after[place] = union


@subroutine
def _narrow(reach: Reach, residue: int, neighbour: int, loop: int) -> bool:
    """Keep of a residue's sites those that its neighbour can reach. Return whether any is left."""
    left, words = np.uint64(0), len(reach.spare)
    for word in range(words):
        reach.spare[word] = 0
    for word in range(words):
        members = reach.domains[neighbour, word]
        while members:
            site, members = lowest_member(members, word)
            for other in range(words):
                reach.spare[other] |= reach.landings[loop_class(loop), site, other]
    for word in range(words):
        reach.domains[residue, word] &= reach.spare[word]
        left |= reach.domains[residue, word]
    return left != 0


@subroutine
def survey(box: Box, gas: Gas, demands: Demands, reach: Reach) -> int:
    """Fill `reach` for the gas's core. Return the number of sites, or 0 if some residue has no site at all."""
    count, total, longest = len(gas.sites), _map_shell(box, gas, reach), 0
    for loop in demands.loops:
        longest = max(longest, min(loop, LONGEST_LOOP))
    for word in range(len(reach.spare)):
        _spread(reach, total, longest, word)
        for residue in range(count):
            reach.domains[residue, word] = 0
    for place in range(count):
        crowd = reach.crowds[place]
        kinds = SITE_KINDS[crowd, len(box.steps) - crowd]
        for residue in range(count):
            fitting = (kinds & ~demands.fits[residue] == 0) & (demands.colours[residue] == demands.colours[place])
            add_member(reach.domains[residue], place, fitting)
    # Along a chain, one pass each way leaves only sites that have a partner on both sides.
    for residue in range(1, count):
        if not _narrow(reach, residue, residue - 1, demands.loops[residue - 1]):
            return 0
    for residue in range(count - 2, -1, -1):
        _narrow(reach, residue, residue + 1, demands.loops[residue])
    return total
