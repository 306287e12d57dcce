"""The sites that a threaded chain may use: a core, and the two layers around it. Each has a slot in a row of lanes."""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import kernel
from ray_fold.kernels.lanes import WIDTH
from ray_fold.models.hp.cores import Box, beside

CORE, BESIDE, BEYOND = range(3)
"""The layers."""


class Shell(NamedTuple):
    """Row 0 holds no site, and stands for all that lies further out."""

    neighbours: np.ndarray
    """[slot, step] → a slot."""
    rows: np.ndarray
    """[colour, layer] → its first row, and the one after its last. The outer two layers may share a row."""


@kernel
def map_shell(box: Box, core: np.ndarray, slots: np.ndarray) -> Shell:
    """`slots` is scratch space for each site of the box, and is left all zero."""
    sides, total = len(box.steps), len(core)
    sites, layers = np.empty((2, total * (1 + sides * sides)), np.int64)
    for place in range(total):
        sites[place], layers[place], slots[core[place]] = core[place], CORE, 1
    place = 0
    while place < total and layers[place] < BEYOND:
        for step in range(sides):
            site = beside(box, sites[place], step)
            if not slots[site]:
                sites[total], layers[total], slots[site], total = site, layers[place] + 1, 1, total + 1
        place += 1

    rows, slot = np.empty((2, BEYOND + 1, 2), np.int64), WIDTH
    for colour in range(2):
        for layer in range(BEYOND + 1):
            slot += -slot % WIDTH * (layer != BEYOND)
            rows[colour, layer, 0] = slot // WIDTH
            for place in range(total):
                if layers[place] == layer and sites[place] & box.parity == colour:
                    slots[sites[place]], slot = slot, slot + 1
            rows[colour, layer, 1] = -(-slot // WIDTH)

    neighbours = np.zeros((slot + -slot % WIDTH, sides), np.int32)
    for site in sites[:total]:
        for step in range(sides):
            neighbours[slots[site], step] = slots[beside(box, site, step)]
    for site in sites[:total]:
        slots[site] = 0
    return Shell(neighbours, rows)
