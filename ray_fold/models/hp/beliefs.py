"""Belief propagation for a chain in a shell: where each residue is likely to lie, if the H are to fill the core.

A sweep along the chain sums over all walks that never step straight back. Such walks may cross themselves, so each
residue lays a claim to each site, and the others avoid a site by the sum of the claims on it. A site of the core has to
be filled, so one that nobody claims draws them strongly. After a few sweeps the beliefs tend to settle on one fold.
"""

import math
from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline, kernel, subroutine
from ray_fold.kernels.lanes import WIDTH, Lanes, at_least, at_most, gather, if_less, load, splat, store
from ray_fold.kernels.random import Stream, below
from ray_fold.models.hp.shell import BESIDE, CORE, Shell

EMPTY_CORE, STRONGEST_CLAIM = 1e-3, 1e3
"""The weight of a core site that stays empty, where a shell site's is 1; and a claim's limit. float32 spans both."""
NEGLIGIBLE = 1e-15
"""A lesser message is dropped, so that no product of two is subnormal, which is slow."""
LEVELS = 32
"""First claims are drawn from this many values, which spares an exponential for each."""


class Beliefs(NamedTuple):
    """An option is a residue together with one of the shell's rows that it may lie in."""

    spans: np.ndarray
    """[residue] → its first row, the one after its last, and what to add to a row to get its option."""
    sources: np.ndarray
    """[row, step] → where in `outgoing` to find what arrives from that side."""
    messages: np.ndarray
    """[option, step] → the weight of the walks that arrive from that side, from the end where the last sweep began."""
    claims: np.ndarray
    """By option."""
    pressures: np.ndarray
    """By row: the sum of the claims, and the weight of staying empty."""
    outgoing: np.ndarray
    """[residue's parity, row, step] → the weight of the walks that go on to that side. Zero between sweeps."""
    chances: np.ndarray
    """By row, for the latest residue. They are not normalised."""
    scratch: np.ndarray


@kernel
def first_beliefs(shell: Shell, places: np.ndarray, spread: float, stream: Stream) -> Beliefs:
    """Random ones, whose claims differ by up to `spread` as a log.

    `places` holds the colour of each residue, and the outermost layer that it may lie in.
    """
    rows, sides = len(shell.neighbours) // WIDTH, shell.neighbours.shape[1]
    spans, options = np.empty((len(places), 3), np.int64), 0
    for residue in range(len(places)):
        colour, layer = places[residue, 0], places[residue, 1]
        first, end = shell.rows[colour, min(layer, BESIDE), 0], shell.rows[colour, layer, 1]
        spans[residue, 0], spans[residue, 1], spans[residue, 2] = first, end, options - first
        options += end - first
    beliefs = Beliefs(
        spans,
        np.empty((rows, sides, WIDTH), np.float32),
        np.ones((options, sides, WIDTH), np.float32),
        np.empty((options, WIDTH), np.float32),
        np.ones((rows, WIDTH), np.float32),
        np.zeros((2, rows, sides, WIDTH), np.float32),
        np.empty((rows, WIDTH), np.float32),
        np.empty((sides, WIDTH), np.float32),
    )
    levels = np.empty(LEVELS)
    for level in range(LEVELS):
        levels[level] = math.exp(spread * (level / (LEVELS - 1) - 0.5))
    for slot in range(rows * WIDTH):
        for step in range(sides):
            row, lane = divmod(shell.neighbours[slot, step], WIDTH)
            beliefs.sources[slot // WIDTH, step, slot % WIDTH] = (row * sides + (step ^ 1)) * WIDTH + lane
    for colour in range(2):
        _fill(beliefs.pressures, shell.rows[colour, CORE, 0], shell.rows[colour, CORE, 1], EMPTY_CORE)
    for residue in range(len(places)):
        first, end, offset = spans[residue, 0], spans[residue, 1], spans[residue, 2]
        for row in range(first, end):
            for lane in range(WIDTH):
                beliefs.claims[offset + row, lane] = levels[below(stream, LEVELS)] / (WIDTH * (end - first))
            store(beliefs.pressures, row, load(beliefs.pressures, row) + load(beliefs.claims, offset + row))
    return beliefs


@inline
def _fill(array: np.ndarray, first: int, end: int, value: float) -> None:
    for row in range(first, end):
        store(array, row, splat(value))


@inline
def _sum(value: Lanes, scratch: np.ndarray) -> float:
    store(scratch, 0, value)
    total = np.float32(0)
    for lane in range(WIDTH):
        total += scratch[0, lane]
    return total  # type: ignore[return-value]


@inline
def _own_and_rival_claims(beliefs: Beliefs, row: int, option: int) -> tuple[Lanes, Lanes]:
    own = load(beliefs.claims, option)
    return own, at_least(load(beliefs.pressures, row) - own, EMPTY_CORE)


@inline
def _pass_on(beliefs: Beliefs, count: int, row: int, option: int, scale: float, insistence: float) -> Lanes:
    """Carry the walks through a row, for the residue that `count` others precede. Return their weight there."""
    sides, arriving, chance = len(beliefs.scratch), splat(count == 0), splat(0)
    for step in range(sides):
        message = scale * gather(beliefs.outgoing[count & 1], load(beliefs.sources, row * sides + step))
        store(beliefs.scratch, step, if_less(message, NEGLIGIBLE, 0, message))
        arriving += load(beliefs.scratch, step)
    own, rivals = _own_and_rival_claims(beliefs, row, option)
    room = (own + rivals + insistence * own) / ((own + rivals) * rivals)
    for step in range(sides):
        onward = room * (arriving - load(beliefs.scratch, step))
        store(beliefs.outgoing[~count & 1], row * sides + step, onward)
        # The last sweep came the other way, so its message is the weight of the rest of the chain.
        chance += onward * load(beliefs.messages, option * sides + step)
        store(beliefs.messages, option * sides + step, load(beliefs.scratch, step))
    store(beliefs.chances, row, room * arriving if count == len(beliefs.spans) - 1 else chance)
    return room * arriving


@inline
def _claim(beliefs: Beliefs, row: int, option: int, chance: Lanes) -> None:
    """A claim is the odds of lying on a site, were there no rivals."""
    own, rivals = _own_and_rival_claims(beliefs, row, option)
    claim = at_most(rivals * chance / at_least(1 - chance, 1e-7), STRONGEST_CLAIM)
    store(beliefs.pressures, row, load(beliefs.pressures, row) + (claim - own))
    store(beliefs.claims, option, claim)


@subroutine
def sweep(beliefs: Beliefs, backward: bool, insistence: float) -> tuple[int, float]:
    """Revise each residue's claims in turn. With `insistence`, each favours the sites that it holds already.

    Return the likeliest slot of the last residue, or 0 if no walk is left, which spoils the beliefs; and their
    certainty, which is 1 once each residue has a single site.
    """
    spans, sides = beliefs.spans, len(beliefs.scratch)
    scale, certainty, first, end = 0.0, splat(0), 0, 0
    for count in range(len(spans)):
        residue, old_first, old_end = len(spans) - 1 - count if backward else count, first, end
        first, end, offset = spans[residue, 0], spans[residue, 1], spans[residue, 2]
        flow, chances = splat(0), splat(0)
        for row in range(first, end):
            flow += _pass_on(beliefs, count, row, offset + row, scale, insistence)
            chances += load(beliefs.chances, row)
        _fill(beliefs.outgoing[count & 1], old_first * sides, old_end * sides, 0)
        scale, total = 1 / _sum(flow, beliefs.scratch), _sum(chances, beliefs.scratch)
        if not total > NEGLIGIBLE**2:
            return 0, 0.0
        for row in range(first, end):
            chance = load(beliefs.chances, row) * (1 / total)
            certainty += chance * chance
            _claim(beliefs, row, offset + row, chance)
    _fill(beliefs.outgoing[len(spans) & 1], first * sides, end * sides, 0)
    likeliest = 0
    for slot in range(first * WIDTH, end * WIDTH):
        if not likeliest or beliefs.chances.flat[slot] > beliefs.chances.flat[likeliest]:
            likeliest = slot
    return likeliest, _sum(certainty, beliefs.scratch) / len(spans)
