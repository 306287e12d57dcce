"""A randomised depth-first search for a way to put every H residue on a site of the core.

It grows a stretch of the chain from a random H, at either end. Loops of one or two P take shell sites at once;
longer ones have so many routes that they are only checked for length, and are laid afterwards.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.kernels.random import Stream, below, bits
from ray_fold.kernels.sets import flip_member, lowest_member
from ray_fold.models.hp.cores import BALANCES, Gas
from ray_fold.models.hp.demands import SITE_KINDS, Demands, is_solvent
from ray_fold.models.hp.reach import Reach, loop_class

NONE = -1


class Filling(NamedTuple):
    order: np.ndarray
    """[depth] → the H residue placed there."""
    anchors: np.ndarray
    """[depth] → its neighbour among the H placed before."""
    closings: np.ndarray
    """[depth] → up to two residues whose H neighbours are then all placed, or NONE."""
    places: np.ndarray
    """[H residue] → its core site."""
    loop_places: np.ndarray
    """[depth] → the shell sites of a short loop, from the anchor on, or NONE."""
    candidates: np.ndarray
    free: np.ndarray
    taken: np.ndarray
    crowds: np.ndarray
    openings: np.ndarray
    """[core site] → its neighbours that are free, or hold a residue that still awaits an H beside it."""
    balances: np.ndarray


def new_filling(reach: Reach) -> Filling:
    count, words = reach.domains.shape
    return Filling(
        order=np.zeros(count, np.int64),
        anchors=np.zeros(count, np.int64),
        closings=np.zeros((count, 2), np.int64),
        places=np.zeros(count, np.int64),
        loop_places=np.zeros((count, 2), np.int64),
        candidates=np.zeros((count + 1, words), np.uint64),
        free=np.zeros(words, np.uint64),
        taken=np.zeros(len(reach.sites), np.bool_),
        crowds=np.zeros(count, np.int64),
        openings=np.zeros(count, np.int64),
        balances=np.zeros(2, np.int64),
    )


@subroutine
def _choose_order(demands: Demands, state: Filling, stream: Stream) -> None:
    """Start where the chain is tightest, among a few places, and always cross the shorter loop next."""
    count, first, loosest = len(state.order), 0, np.inf
    for _ in range(4):
        residue, slack = below(stream, count), 0
        for loop in range(residue - 3, residue + 3):
            slack += min(demands.loops[loop], 3) if 0 <= loop < count - 1 else 2
        if slack < loosest:
            first, loosest = residue, slack
    low = high = state.order[0] = first
    for depth in range(1, count):
        if high == count - 1 or (low > 0 and 2 * demands.loops[low - 1] + below(stream, 2) <= 2 * demands.loops[high]):
            state.anchors[depth], low = low, low - 1
            state.order[depth] = low
        else:
            state.anchors[depth], high = high, high + 1
            state.order[depth] = high
    low = high = first
    for depth in range(count):
        residue = state.order[depth]
        low, high, anchor = min(low, residue), max(high, residue), state.anchors[depth]
        bonded = depth > 0 and demands.loops[min(residue, anchor)] == 0
        state.closings[depth, 0] = NONE if _awaits(demands, residue, low, high) else residue
        state.closings[depth, 1] = anchor if bonded and not _awaits(demands, anchor, low, high) else NONE


@inline
def _awaits(demands: Demands, residue: int, low: int, high: int) -> bool:
    before = residue == low and residue > 0 and demands.loops[residue - 1] == 0
    return before or (residue == high and residue < len(demands.loops) and demands.loops[residue] == 0)


@inline
def _kinds(reach: Reach, state: Filling, place: int) -> int:
    return SITE_KINDS[state.openings[place], reach.neighbours.shape[1] - state.crowds[place]]


@subroutine
def _book(demands: Demands, reach: Reach, state: Filling, depth: int, sign: int) -> None:
    """Enter (+1) or strike (−1) the placing of a depth's residue, and what it closes off."""
    residue = state.order[depth]
    place = state.places[residue]
    state.taken[place] = True
    if sign > 0:
        state.balances[demands.colours[place]] += _kinds(reach, state, place) - demands.fits[residue]
    for slot in range(2):
        shell = state.loop_places[depth, slot]
        if shell != NONE:
            state.taken[shell] = sign > 0
        if state.closings[depth, slot] == NONE:
            continue
        closed = state.places[state.closings[depth, slot]]
        for side in range(state.crowds[closed]):
            other = reach.neighbours[closed, side]
            before = _kinds(reach, state, other)
            state.openings[other] -= sign
            state.balances[demands.colours[other]] += (before - _kinds(reach, state, other)) * (not state.taken[other])
    if sign < 0:
        state.balances[demands.colours[place]] -= _kinds(reach, state, place) - demands.fits[residue]
    state.taken[place] = sign > 0
    flip_member(state.free, place)


@inline
def _pick(state: Filling, depth: int, stream: Stream) -> int:
    """Take the candidate that is hardest to fill later, give or take some noise (Warnsdorff's rule)."""
    best, lowest, noise = NONE, 1 << 30, np.int64(bits(stream) >> np.uint64(1))
    for word in range(len(state.free)):
        members = state.candidates[depth, word]
        while members:
            place, members = lowest_member(members, word)
            ease = 8 * (state.openings[place] - state.crowds[place]) + (noise >> place % 59 & 15)
            if ease < lowest:
                best, lowest = place, ease
    if best != NONE:
        flip_member(state.candidates[depth], best)
    return best


@subroutine
def _find_short_loop(reach: Reach, state: Filling, depth: int, length: int, start: int, end: int) -> bool:
    """Find free shell sites beside both ends of a loop: one site, two that touch, or for a long loop any."""
    sides = reach.neighbours.shape[1]
    for side in range(state.crowds[start], sides):
        first = reach.neighbours[start, side]
        for other_side in range(state.crowds[end], sides if not state.taken[first] else 0):
            last = reach.neighbours[end, other_side]
            if state.taken[last] or (first == last) != (length == 1):
                continue
            if length > 2:
                return True
            joined = length == 1
            for step in range(sides):
                joined |= reach.neighbours[first, step] == last
            if joined:
                state.loop_places[depth, 0], state.loop_places[depth, 1] = first, last if length == 2 else NONE
                return True
    return False


@subroutine
def begin(gas: Gas, demands: Demands, reach: Reach, state: Filling, stream: Stream) -> None:
    _choose_order(demands, state, stream)
    for word in range(len(state.free)):
        state.free[word], state.candidates[0, word] = 0, reach.domains[state.order[0], word]
    for place in range(len(state.order)):
        flip_member(state.free, place)
        state.openings[place] = state.crowds[place] = gas.crowds[gas.sites[place]]
    for colour in range(2):
        state.balances[colour] = demands.supply[colour] + gas.totals[BALANCES + colour]


@subroutine
def search(
    demands: Demands, reach: Reach, state: Filling, depth: int, limit: int, stream: Stream
) -> tuple[int, int, int]:
    """Go on from `depth` for at most `limit` steps. Return the depth, the steps taken and the greatest depth seen.

    The depth is the number of H residues if all are placed, and −1 if there is no way.
    """
    count, steps, deepest = len(state.order), 0, depth
    while steps < limit and 0 <= depth < count:
        steps += 1
        place = _pick(state, depth, stream)
        if place == NONE:
            depth = retreat(demands, reach, state, depth)
            continue
        residue, anchor = state.order[depth], state.anchors[depth]
        state.places[residue], state.loop_places[depth, 0], state.loop_places[depth, 1] = place, NONE, NONE
        length = demands.loops[min(residue, anchor)] if depth else 0
        if length and not _find_short_loop(reach, state, depth, length, state.places[anchor], place):
            continue
        _book(demands, reach, state, depth, 1)
        if not is_solvent(state.balances):
            _book(demands, reach, state, depth, -1)
            continue
        depth += 1
        deepest = max(deepest, depth)
        if depth < count:
            residue, anchor = state.order[depth], state.anchors[depth]
            loop = loop_class(demands.loops[min(residue, anchor)])
            for word in range(len(state.free)):
                landings = reach.landings[loop, state.places[anchor], word]
                state.candidates[depth, word] = landings & reach.domains[residue, word] & state.free[word]
    return depth, steps, deepest


@subroutine
def retreat(demands: Demands, reach: Reach, state: Filling, depth: int) -> int:
    if depth > 0:
        _book(demands, reach, state, depth - 1, -1)
    return depth - 1
