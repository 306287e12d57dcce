"""The P residues of a threaded chain: loops through the shell from one H to the next, and the two tails."""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.kernels.random import Stream, below
from ray_fold.kernels.sets import has_member
from ray_fold.models.hp.cores import Box, beside
from ray_fold.models.hp.reach import OUTSIDE, Reach, loop_class


class Layout(NamedTuple):
    places: np.ndarray
    """[residue] → its place among the sites of the core and the shell."""
    taken: np.ndarray
    """By place."""
    refused: np.ndarray
    """[residue] → a bit for each side of the residue before it that has been tried."""
    sites: np.ndarray
    """[residue] → its site in the box, once the chain is whole."""
    occupied: np.ndarray
    """By site of the box."""


def new_layout(box: Box, reach: Reach, length: int) -> Layout:
    places, refused, sites = np.zeros((3, length), np.int64)
    return Layout(places, np.zeros(len(reach.sites), np.bool_), refused, sites, np.zeros(box.mask + 1, np.bool_))


@inline
def _next_place(reach: Reach, layout: Layout, residue: int, way: int, left: int, goal: int) -> int:
    """The untried free site, `left` more from the goal, that is least in the way of other loops; or OUTSIDE."""
    best, best_side, least = OUTSIDE, 0, 1 << 30
    for side in range(reach.neighbours.shape[1]):
        place = reach.neighbours[layout.places[residue - way], side]
        open_side = not (layout.refused[residue] >> side & 1 or layout.taken[place])
        if open_side and reach.crowds[place] < least and has_member(reach.walks[loop_class(left), :, place], goal):
            best, best_side, least = place, side, reach.crowds[place]
    layout.refused[residue] |= 1 << best_side
    return best


@subroutine
def lay_loop(reach: Reach, layout: Layout, start: int, end: int) -> bool:
    """Route the residues between two that are placed, by a short search. Their sites are not yet taken."""
    way = 1 if end > start else -1
    residue, retreats = start + way, 2 * abs(end - start)
    layout.refused[residue] = 0
    while residue != end and residue != start:
        place = _next_place(reach, layout, residue, way, abs(end - residue) - 1, layout.places[end])
        if place != OUTSIDE and retreats > 0:
            layout.places[residue], layout.taken[place] = place, True
            residue += way
            layout.refused[residue] = 0
        else:
            residue, retreats = residue - way, retreats - 1
            layout.taken[layout.places[residue]] &= residue == start
    for link in range(start + way, residue, way):
        layout.taken[layout.places[link]] = False
    return residue == end


@subroutine
def _grow_tail(box: Box, layout: Layout, start: int, end: int, way: int, stream: Stream) -> bool:
    """Lead the residues after `start` away from the rest, each to the free site with the most room."""
    for residue in range(start + way, end, way):
        most, turn = 0, below(stream, len(box.steps))
        layout.sites[residue] = layout.sites[residue - way]
        for step in range(len(box.steps)):
            site, room = beside(box, layout.sites[residue - way], (step + turn) % len(box.steps)), 1
            for onward in range(len(box.steps)):
                room += not layout.occupied[beside(box, site, onward)]
            if room > most and not layout.occupied[site]:
                layout.sites[residue], most = site, room
        if not most:
            return False
        layout.occupied[layout.sites[residue]] = True
    return True


@subroutine
def finish(box: Box, reach: Reach, layout: Layout, first: int, last: int, fold: np.ndarray, stream: Stream) -> bool:
    """Add the tails to a chain that is laid from `first` to `last`, and write its fold, unless one is walled in."""
    for residue in range(first, last + 1):
        layout.sites[residue] = reach.sites[layout.places[residue]]
        layout.occupied[layout.sites[residue]] = True
    whole = _grow_tail(box, layout, first, -1, -1, stream) and _grow_tail(box, layout, last, len(fold) + 1, 1, stream)
    for site in layout.sites:
        layout.occupied[site] = False
    for bond in range(len(fold)):
        for step in range(len(box.steps)):
            if beside(box, layout.sites[bond], step) == layout.sites[bond + 1]:
                fold[bond] = step
    return whole
