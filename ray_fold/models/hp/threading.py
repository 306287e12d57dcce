"""Threading: choose the H core first, which fixes the energy, and then look for a chain that fills it.

The idea is that of Yue and Dill's CHCC and of CPSP (Mann, Will and Backofen), with sampled cores and a randomised
search in place of complete lists and constraint solving. So it finds folds fast, and proves nothing.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.random import Stream, below
from ray_fold.models.hp import cores, filling, loops, reach
from ray_fold.models.hp.demands import Demands, demands_of
from ray_fold.models.hp.lattices import Lattice

TRIES_KEPT = 2**14
EXHAUSTED = 255
CLOSE = 4
"""A search that has come within this many residues of the end earns more time."""

# The first entries of `spent`. Any later one is the work spent on cores with that many pairs.
IN_ALL, ON_FILLING = 0, 1


class Loom(NamedTuple):
    """A sequence's tables and scratch space."""

    box: cores.Box
    demands: Demands
    gas: cores.Gas
    reach: reach.Reach
    filling: filling.Filling
    layout: loops.Layout


def new_loom(lattice: Lattice, sequence: str) -> Loom:
    box, count = cores.new_box(lattice), sequence.count("H")
    tables = reach.new_reach(box, count)
    parts = cores.new_gas(box, count), tables, filling.new_filling(tables), loops.new_layout(box, tables, len(sequence))
    return Loom(box, demands_of(lattice, sequence), *parts)


@subroutine
def _try_core(loom: Loom, limit: int, goal: int, fold: np.ndarray, laid: np.ndarray, stream: Stream) -> tuple[int, int]:
    """Return 1 if `goal` H residues or more were placed, −1 if nothing is left to try, otherwise 0; and the steps.

    `fold` holds the best attempt, which is self-avoiding from residue `laid[0]` to residue `laid[1]`.
    """
    box, demands, gas, tables, state, layout = loom
    count, depth, spent = len(gas.sites), 0, 0
    total = reach.survey(box, gas, demands, tables)
    if not total:
        return -1, 0
    filling.begin(gas, demands, tables, state, total, stream)
    verdict, allowed, whole = 0, limit, False
    while depth >= 0 and spent < allowed and not whole:
        depth, steps, deepest = filling.search(demands, tables, state, layout, depth, goal, allowed - spent, stream)
        spent, allowed = spent + steps, max(allowed, limit << min(max(CLOSE - (count - deepest), 0), 3))
        if depth < 0:
            verdict = verdict or -1
        elif depth == goal:
            laid[0], laid[1] = filling.stretch(demands, state, depth)
            whole = loops.finish(box, tables, layout, laid[0], laid[1], fold, stream) and depth == count
            verdict, goal, spent = 1, min(goal + 1, count), spent + len(fold) // 2
            if depth == count:
                depth = filling.retreat(demands, tables, state, layout, depth)
            if whole:
                laid[0], laid[1] = 0, len(fold)
    while depth > 0:
        depth = filling.retreat(demands, tables, state, layout, depth)
    return verdict, spent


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
    `fold` and `laid` hold an attempt, the evaluations and the work.
    """
    box, demands, gas = loom.box, loom.demands, loom.gas
    count, sides, done, evaluations, verdict = len(core), len(box.steps), 0.0, 0, 0
    for place in range(count):
        gas.sites[place] = core[place]
    cores.toggle_all(box, gas)
    while done < work and verdict != 1:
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
        tries[shape] = attempt = min(tries[shape] + 1, EXHAUSTED - 1)
        # Restarts of lengths 1, 2, 1, 4, … suit a search whose time has a heavy tail.
        verdict, steps = _try_core(loom, int(patience * count) * min(attempt & -attempt, 16), goal, fold, laid, stream)
        if verdict < 0:
            tries[shape] = EXHAUSTED
        cost = count * (50 * sides * sides + 8 * count) + (90 + 18 * sides) * steps
        done, evaluations, spent[ON_FILLING], spent[pairs] = (
            done + cost,
            evaluations + steps,
            spent[ON_FILLING] + cost,
            spent[pairs] + cost,
        )
    cores.toggle_all(box, gas)
    for place in range(count):
        core[place] = gas.sites[place]
    spent[IN_ALL] += done
    return verdict == 1, evaluations, done
