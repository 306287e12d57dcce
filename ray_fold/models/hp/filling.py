"""One attempt to put every H residue on a site of a core: sweep the beliefs, and read a walk off them each time."""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.lanes import WIDTH
from ray_fold.kernels.random import Stream, below
from ray_fold.models.hp.beliefs import Beliefs, first_beliefs, sweep
from ray_fold.models.hp.shell import CORE, Shell

HOPELESS = 1 << 30
"""The clashes of a core that no walk fits at all."""
CERTAINTY_A_SWEEP, CERTAIN_ENOUGH = 0.025, 0.5
"""Where many folds fit, beliefs stay spread over them all. If they lag behind this, residues are made to insist."""
MOST_WORK = 100_000_000
"""An attempt cannot be paused, so it must be short beside the second within which a time limit is kept."""


class Walk(NamedTuple):
    slots: np.ndarray
    steps: np.ndarray
    visited: np.ndarray
    """By slot. It is scratch space, and is left clear."""


@subroutine
def _trace(beliefs: Beliefs, shell: Shell, backward: bool, slot: int, walk: Walk) -> int:
    """Follow the strongest messages back from where a sweep ended. Return how often no free site was on offer."""
    length, clashes = len(walk.slots), 0
    for count in range(length):
        residue = count if backward else length - 1 - count
        clashes += walk.visited[slot]
        walk.slots[residue], walk.visited[slot] = slot, True
        if count < length - 1:
            messages, best, most = beliefs.messages[beliefs.spans[residue, 2] + slot // WIDTH], 0, 0.0
            for step in range(len(messages)):
                weight = messages[step, slot % WIDTH] * (1e-9 if walk.visited[shell.neighbours[slot, step]] else 1.0)
                if weight > most:
                    best, most = step, weight
            walk.steps[residue - (not backward)], slot = best ^ (not backward), shell.neighbours[slot, best]
    for slot in walk.slots:
        walk.visited[slot] = False
    return clashes


@subroutine
def _best_stretch(walk: Walk, places: np.ndarray, laid: np.ndarray) -> int:
    """Set `laid` to the ends of the walk's self-avoiding stretch that has most H, and return how many that is."""
    low = held = most = 0
    for high, slot in enumerate(walk.slots):
        while walk.visited[slot]:
            walk.visited[walk.slots[low]], held, low = False, held - (places[low, 1] == CORE), low + 1
        walk.visited[slot], held = True, held + (places[high, 1] == CORE)
        if held >= most:
            most, laid[0], laid[1] = held, low, high
    for slot in walk.slots:
        walk.visited[slot] = False
    return most


@kernel
def fill(
    shell: Shell, places: np.ndarray, spread: float, patience: float, fold: np.ndarray, laid: np.ndarray, stream: Stream
) -> tuple[int, int, int, int]:
    """Sweep until a walk avoids itself, or `patience` sweeps have brought none nearer to that. Keep the best in `fold`.

    Return its clashes; the H residues in its self-avoiding stretch, whose ends are `laid`; the sweeps; and the work.
    """
    beliefs = first_beliefs(shell, places, spread, stream)
    walk = Walk(np.empty(len(places), np.int64), np.empty_like(fold), np.zeros(len(shell.neighbours), np.bool_))
    price, backward = 80 * len(places) + beliefs.messages.size, below(stream, 2) == 1
    fewest, held, sweeps, idle, insistence = HOPELESS, 0, 0, 0, 0.0
    while fewest and idle < patience and sweeps * price < MOST_WORK:
        sweeps, idle, backward = sweeps + 1, idle + 1, not backward
        slot, certainty = sweep(beliefs, backward, insistence)
        if not slot:
            break
        insistence += certainty < min(CERTAINTY_A_SWEEP * sweeps, CERTAIN_ENOUGH)
        clashes = _trace(beliefs, shell, backward, slot, walk)
        if clashes < fewest:
            fewest, held, idle = clashes, _best_stretch(walk, places, laid), 0
            for bond in range(len(fold)):
                fold[bond] = walk.steps[bond]
    return fewest, held, sweeps, (sweeps + 2) * price
