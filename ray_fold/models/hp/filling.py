"""A randomised depth-first search for a way to put every H residue on a site of the core.

It grows a stretch of the chain from a random H, at either end. It branches only on where the next H goes: a loop of
P on the way there takes one good route, since its other routes would only repeat the same search.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.kernels.random import Stream, below, bits
from ray_fold.kernels.sets import flip_member, lowest_member
from ray_fold.models.hp.cores import BALANCES, NOOKS, Gas
from ray_fold.models.hp.demands import SITE_KINDS, Demands, is_solvent
from ray_fold.models.hp.loops import Layout, lay_loop
from ray_fold.models.hp.reach import Reach, loop_class

NONE = -1


class Filling(NamedTuple):
    order: np.ndarray
    """[depth] → the H residue placed there, as `Demands` numbers them."""
    anchors: np.ndarray
    """[depth] → its neighbour among the H placed before."""
    closings: np.ndarray
    """[depth, 0 or 1] → up to two residues that from then on await no H across a loop of that length, or NONE."""
    candidates: np.ndarray
    """[depth] → the core sites that are still to be tried."""
    free: np.ndarray
    openings: np.ndarray
    """[site] → how many of its neighbours in the core, and how many outside, a residue there could still bond to."""
    balances: np.ndarray
    nooks: np.ndarray
    """By colour, the free nooks beyond those that the lone P still need."""


def new_filling(reach: Reach) -> Filling:
    count, words = reach.domains.shape
    return Filling(
        order=np.zeros(count, np.int64),
        anchors=np.zeros(count, np.int64),
        closings=np.zeros((count, 2, 2), np.int64),
        candidates=np.zeros((count, words), np.uint64),
        free=np.zeros(words, np.uint64),
        openings=np.zeros((len(reach.sites), 2), np.int64),
        balances=np.zeros(2, np.int64),
        nooks=np.zeros(2, np.int64),
    )


@inline
def _awaits(demands: Demands, residue: int, low: int, high: int, loop: int) -> bool:
    """Whether a loop of this length leads from a residue out of the stretch from `low` to `high`."""
    before = residue == low and residue > 0 and demands.loops[residue - 1] == loop
    return before or (residue == high and residue < len(demands.loops) and demands.loops[residue] == loop)


@subroutine
def _choose_order(demands: Demands, state: Filling, stream: Stream) -> None:
    """Start where the chain is tightest, among a few places, and always cross the shorter loop next."""
    count, low, tightest = len(state.order), 0, 1 << 30
    for _ in range(4):
        residue, slack = below(stream, count), 0
        for loop in range(residue - 3, residue + 3):
            slack += min(demands.loops[loop], 3) if 0 <= loop < count - 1 else 2
        if slack < tightest:
            low, tightest = residue, slack
    high = residue = anchor = low
    for depth in range(count):
        if depth and (high == count - 1 or (low and demands.loops[low - 1] + below(stream, 2) <= demands.loops[high])):
            anchor, residue, low = low, low - 1, low - 1
        elif depth:
            anchor, residue, high = high, high + 1, high + 1
        state.order[depth], state.anchors[depth] = residue, anchor
        for loop in range(2):
            crossed = depth > 0 and demands.loops[min(residue, anchor)] == loop
            state.closings[depth, loop, 0] = NONE if _awaits(demands, residue, low, high, loop) else residue
            state.closings[depth, loop, 1] = (
                anchor if crossed and not _awaits(demands, anchor, low, high, loop) else NONE
            )


@inline
def _weigh(reach: Reach, state: Filling, place: int, sign: int) -> None:
    """Count a free site in or out: one of the core against the residues that fit it, one of the shell as a nook."""
    if place < len(state.order):
        state.balances[reach.colours[place]] -= sign * SITE_KINDS[state.openings[place, 0], state.openings[place, 1]]
    else:
        state.nooks[reach.colours[place]] += sign * (state.openings[place, 0] >= 2)


@inline
def _close(
    reach: Reach, state: Filling, layout: Layout, place: int, first: int, end: int, column: int, sign: int
) -> None:
    """Take a site out of the openings of the neighbours on these sides, or with a sign of −1 put it back."""
    for side in range(first, end):
        other = reach.neighbours[place, side]
        is_free = not layout.taken[other]
        _weigh(reach, state, other, -is_free)
        state.openings[other, column] -= sign
        _weigh(reach, state, other, is_free)


@subroutine
def _book(demands: Demands, reach: Reach, state: Filling, layout: Layout, depth: int, sign: int) -> None:
    """Enter (+1) or strike (−1) the placing of a depth's residue and its loop, with what they close off."""
    residue, residues, sides = state.order[depth], demands.residues, reach.neighbours.shape[1]
    start, end = residues[state.anchors[depth]], residues[residue]
    for link in range(min(start + 1, end), max(start - 1, end) + 1):
        place = layout.places[link]
        _weigh(reach, state, place, -sign)
        layout.taken[place] = sign > 0
        if link != end:
            _close(reach, state, layout, place, 0, reach.crowds[place], 1, sign)
    for slot in range(2):
        if state.closings[depth, 0, slot] != NONE:
            place = layout.places[residues[state.closings[depth, 0, slot]]]
            _close(reach, state, layout, place, 0, reach.crowds[place], 0, sign)
        if state.closings[depth, 1, slot] != NONE:
            place = layout.places[residues[state.closings[depth, 1, slot]]]
            _close(reach, state, layout, place, reach.crowds[place], sides, 0, sign)
    state.balances[demands.colours[residue]] -= sign * demands.fits[residue]
    if abs(end - start) == 2:
        state.nooks[reach.colours[layout.places[(start + end) // 2]]] += sign
    flip_member(state.free, layout.places[end])


@inline
def _pick(state: Filling, depth: int, stream: Stream) -> int:
    """Take the candidate that would be hardest to fill later, give or take some noise (Warnsdorff's rule)."""
    best, lowest, noise = NONE, 1 << 30, np.int64(bits(stream) >> np.uint64(1))
    for word in range(len(state.free)):
        members = state.candidates[depth, word]
        while members:
            place, members = lowest_member(members, word)
            inner, outer = state.openings[place, 0], state.openings[place, 1]
            # Few residues fit a buried site or a dead end, so one that does should not be spent elsewhere.
            scarcity = 40 * (outer < 2) + 40 * (outer < 1) + 20 * (inner < 2)
            ease = 16 * inner + 12 * outer - scarcity + (noise >> place % 59 & 15)
            if ease < lowest:
                best, lowest = place, ease
    if best != NONE:
        flip_member(state.candidates[depth], best)
    return best


@subroutine
def begin(gas: Gas, demands: Demands, reach: Reach, state: Filling, total: int, stream: Stream) -> None:
    _choose_order(demands, state, stream)
    for word in range(len(state.free)):
        state.free[word], state.candidates[0, word] = 0, reach.domains[state.order[0], word]
    for place in range(len(state.order)):
        flip_member(state.free, place)
    for place in range(total):
        state.openings[place, 0], state.openings[place, 1] = (
            reach.crowds[place],
            reach.neighbours.shape[1] - reach.crowds[place],
        )
    for colour in range(2):
        state.balances[colour] = demands.supply[colour] + gas.totals[BALANCES + colour]
        state.nooks[colour] = gas.totals[NOOKS + colour] - demands.singles[colour]


@subroutine
def stretch(demands: Demands, state: Filling, depth: int) -> tuple[int, int]:
    """The first and last residues of the chain that are placed."""
    low = high = state.order[0]
    for residue in state.order[:depth]:
        low, high = min(low, residue), max(high, residue)
    return demands.residues[low], demands.residues[high]


@subroutine
def retreat(demands: Demands, reach: Reach, state: Filling, layout: Layout, depth: int) -> int:
    """Take back the latest residue, with its loop, and return the new depth."""
    if depth > 0:
        _book(demands, reach, state, layout, depth - 1, -1)
    return depth - 1


@subroutine
def search(
    demands: Demands, reach: Reach, state: Filling, layout: Layout, depth: int, goal: int, limit: int, stream: Stream
) -> tuple[int, int, int]:
    """Go on from `depth` for at most `limit` steps. Return the depth, the steps taken and the greatest depth seen.

    The depth is `goal` once that many H residues are placed, and −1 if everything has been tried.
    """
    count, residues, steps, deepest = len(state.order), demands.residues, 0, depth
    while steps < limit and 0 <= depth < goal:
        steps += 1
        place = _pick(state, depth, stream)
        if place == NONE:
            depth = retreat(demands, reach, state, layout, depth)
            continue
        start, end = residues[state.anchors[depth]], residues[state.order[depth]]
        layout.places[end] = place
        if abs(end - start) > 1 and not lay_loop(reach, layout, start, end):
            continue
        _book(demands, reach, state, layout, depth, 1)
        depth += 1
        if not is_solvent(state.balances) or (state.nooks[0] | state.nooks[1]) < 0:
            depth = retreat(demands, reach, state, layout, depth)
        elif depth < count:
            deepest, residue, anchor = max(deepest, depth), state.order[depth], state.anchors[depth]
            loop, origin = loop_class(demands.loops[min(residue, anchor)]), layout.places[residues[anchor]]
            for word in range(len(state.free)):
                open_sites = reach.domains[residue, word] & state.free[word]
                state.candidates[depth, word] = reach.landings[loop, origin, word] & open_sites
    return depth, steps, deepest
