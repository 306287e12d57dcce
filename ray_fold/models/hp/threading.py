"""Threading: choose the H core first, which fixes the energy, and then look for a chain that fills it.

The idea is that of Yue and Dill's CHCC and of CPSP (Mann, Will and Backofen), with sampled cores and belief
propagation in place of complete lists and constraint solving. So it finds folds fast, and proves nothing.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import kernel
from ray_fold.kernels.random import Stream, below, uniform
from ray_fold.models.hp import cores
from ray_fold.models.hp.demands import Demands, demands_of
from ray_fold.models.hp.filling import HOPELESS, fill
from ray_fold.models.hp.lattices import Lattice
from ray_fold.models.hp.shell import BESIDE, BEYOND, CORE, map_shell

TRIES_KEPT = 2**14
EXHAUSTED = 255
MOST_DISCOURAGING = 8
"""A try counts once more for each clash, up to this many, so that the cores that nearly fit are tried most."""
LEAST_SPREAD, MOST_SPREAD = 2, 12
"""Nearly even first beliefs fill most cores, but tend to one outcome. So later tries start from wilder ones."""
LONGEST_TAIL = 4
"""The rest of a tail of P is grown afterwards: it might not fit the shell, and it has room outside."""

# The first entries of `spent`. Any later one is the work spent on cores with that many pairs.
IN_ALL, ON_FILLING = 0, 1


class Loom(NamedTuple):
    """A sequence's tables and scratch space."""

    box: cores.Box
    demands: Demands
    gas: cores.Gas
    slots: np.ndarray
    first: int
    """The first residue that is threaded."""
    places: np.ndarray
    """For each threaded residue: its colour, and the outermost layer that it may lie in."""


def new_loom(lattice: Lattice, sequence: str) -> Loom:
    box, hydrophobic = cores.new_box(lattice), np.array(list(sequence)) == "H"
    near = np.convolve(hydrophobic, [1, 1, 1])[1:-1] > 0
    places = np.c_[np.arange(len(sequence)) & box.parity, np.select([hydrophobic, near], [CORE, BESIDE], BEYOND)]
    first, last = max(sequence.find("H") - LONGEST_TAIL, 0), sequence.rfind("H") + LONGEST_TAIL
    gas, slots = cores.new_gas(box, sequence.count("H")), np.zeros(box.mask + 1, np.int32)
    return Loom(box, demands_of(lattice, sequence), gas, slots, first, places[first : last + 1])


@kernel
def thread(
    loom: Loom,
    core: np.ndarray,
    tries: np.ndarray,
    spent: np.ndarray,
    wanted: int,
    temperature: float,
    patience: float,
    work: float,
    goal: int,
    fold: np.ndarray,
    laid: np.ndarray,
    stream: Stream,
) -> tuple[bool, int, float]:
    """Sample cores from `core` on, and try those with `wanted` pairs, until one takes `goal` H or `work` is done.

    `tries` counts the tries of each shape, so that the commonest cores do not take all the time. Return whether
    `fold` holds an attempt, which avoids itself from residue `laid[0]` to `laid[1]`; the evaluations; and the work.
    """
    box, demands, gas, slots, first, places = loom
    count, sides, done, evaluations, found = len(core), len(box.steps), 0.0, 0, False
    for place in range(count):
        gas.sites[place] = core[place]
    cores.toggle_all(box, gas)
    while done < work and not found:
        outcome = cores.move(box, gas, demands, temperature, stream)
        done, evaluations = done + 50 + 40 * sides * (outcome > 0), evaluations + 1
        pairs = gas.totals[cores.PAIRS]
        if outcome < 2 or pairs < wanted or cores.unmet(gas, demands):
            continue
        # The best cores are rare, so the common ones must leave the sampler time to find them.
        if spent[pairs] > 0.1 * (spent[IN_ALL] + done) and spent[ON_FILLING] > 0.7 * (spent[IN_ALL] + done):
            continue
        shape = cores.signature(box, gas) % len(tries)
        done += 2 * count * sides
        if tries[shape] == EXHAUSTED or below(stream, 1 + tries[shape] // 2):
            continue
        shell, threaded = map_shell(box, gas.sites, slots), fold[first : first + len(places) - 1]
        spread = LEAST_SPREAD + uniform(stream) * min(tries[shape], MOST_SPREAD - LEAST_SPREAD)
        clashes, held, sweeps, cost = fill(shell, places, spread, patience, threaded, laid, stream)
        tried = min(tries[shape] + 1 + min(clashes, MOST_DISCOURAGING), EXHAUSTED - 1)
        tries[shape] = EXHAUSTED if clashes == HOPELESS else tried
        found, done, evaluations = held >= goal, done + cost, evaluations + sweeps
        spent[ON_FILLING] += cost
        spent[pairs] += cost
    cores.toggle_all(box, gas)
    for place in range(count):
        core[place] = gas.sites[place]
    spent[IN_ALL] += done
    laid[0], laid[1] = first + laid[0], first + laid[1]
    return found, evaluations, done
