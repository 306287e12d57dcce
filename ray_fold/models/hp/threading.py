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
from ray_fold.models.hp.grid import Grid
from ray_fold.models.hp.lattices import Lattice

TRIES_KEPT = 2**14
EXHAUSTED = 255


class Loom(NamedTuple):
    """A sequence's tables and scratch space."""

    box: cores.Box
    demands: Demands
    gas: cores.Gas
    reach: reach.Reach
    filling: filling.Filling
    layout: loops.Layout


def new_loom(lattice: Lattice, sequence: str, grid: Grid) -> Loom:
    box, count = cores.new_box(lattice), sequence.count("H")
    tables = reach.new_reach(box, count)
    parts = cores.new_gas(box, count), tables, filling.new_filling(tables), loops.new_layout(lattice, box, grid)
    return Loom(box, demands_of(lattice, sequence), *parts)


@subroutine
def _try_core(grid: Grid, loom: Loom, limit: int, fold: np.ndarray, stream: Stream) -> tuple[int, int]:
    """Return 1 if a fold was found, −1 if the core cannot be filled, 0 if unknown; and the steps taken."""
    box, demands, gas, tables, state, layout = loom
    count, depth, spent = len(gas.sites), 0, 0
    if not reach.survey(box, gas, demands, tables):
        return -1, 0
    filling.begin(gas, demands, tables, state, stream)
    verdict, allowed, deepest, complete = 0, limit, 0, True
    while verdict == 0 and spent < allowed:
        depth, steps, reached = filling.search(demands, tables, state, depth, allowed - spent, stream)
        spent, deepest = spent + steps, max(deepest, reached)
        # A search that has come close earns more time.
        allowed = limit << min(max(TUNE_A - (count - deepest), 0), 3)
        if depth == count:
            verdict, spent, complete = (
                loops.lay_chain(grid, box, demands, tables, state, layout, fold, stream),
                spent + 3 * len(fold),
                False,
            )
            for _ in range(1 + below(stream, count // 2 + 1)):
                depth = filling.retreat(demands, tables, state, depth)
        elif depth < 0:
            return -complete, spent
    while depth > 0:
        depth = filling.retreat(demands, tables, state, depth)
    return verdict, spent


TUNE_A = 4


@kernel
def thread(
    grid: Grid,
    loom: Loom,
    core: np.ndarray,
    tries: np.ndarray,
    wanted: int,
    temperature: float,
    patience: float,
    work: float,
    fold: np.ndarray,
    stream: Stream,
) -> tuple[bool, int, float]:
    """Sample cores from `core` on, and try those with `wanted` contacts, until `fold` is found or `work` is done.

    `tries` counts the tries of each shape, so that the commonest cores do not take all the time. Return whether a
    fold was found, the evaluations and the work.
    """
    box, demands, gas = loom.box, loom.demands, loom.gas
    count, sides, done, evaluations, verdict = len(core), len(box.steps), 0.0, 0, 0
    for place in range(count):
        gas.sites[place] = core[place]
    cores.toggle_all(box, gas)
    while done < work and verdict != 1:
        outcome = cores.move(box, gas, demands, temperature, stream)
        done, evaluations = done + 22 + 16 * sides * (outcome > 0), evaluations + 1
        if outcome < 2 or gas.totals[cores.PAIRS] - grid.bonded < wanted or cores.unmet(gas, demands):
            continue
        shape = cores.signature(box, gas) % len(tries)
        done += 2 * count * sides
        if tries[shape] == EXHAUSTED or below(stream, 1 + tries[shape] // 2):
            continue
        tries[shape] = attempt = min(tries[shape] + 1, EXHAUSTED - 1)
        # Restarts of lengths 1, 2, 1, 4, … suit a search whose time has a heavy tail.
        verdict, steps = _try_core(grid, loom, int(patience * count) * min(attempt & -attempt, 16), fold, stream)
        if verdict < 0:
            tries[shape] = EXHAUSTED
        done, evaluations = done + count * (60 * sides + 4 * count) + (25 + 5 * sides) * steps, evaluations + steps
    cores.toggle_all(box, gas)
    for place in range(count):
        core[place] = gas.sites[place]
    return verdict == 1, evaluations, done
