"""A search along one gene, which can leave a valley: probe a ladder of values, then the floor of each dip in it."""

import numpy as np

from ray_fold.kernels.compiler import subroutine
from ray_fold.kernels.random import Stream, below, uniform
from ray_fold.models.objective.moves import Box, clipped, other_value
from ray_fold.models.objective.notes import LADDER, RUNGS, VALLEYS, Notes, ask, begin

RATIO = 0.8
"""Of one rung's distance to the next one's. The rungs reach from the whole range down to half a percent of it."""


@subroutine
def ask_ladder(box: Box, notes: Notes, gene: int, value: float, stream: Stream) -> None:
    """Rising values that are dense near the present one, or else the other values of an unordered gene."""
    begin(notes, LADDER)
    head, span = notes.head[0], box.span[gene]
    if box.unordered[gene]:
        others = int(span) - 1
        first = below(stream, others)
        for skip in range(min(others, 2 * RUNGS)):
            ask(notes, gene, other_value(box, gene, value, (first + skip) % others))
        return
    nearest = span * RATIO ** (RUNGS - uniform(stream))
    for rung in range(-RUNGS, RUNGS + 1 if box.low[gene] < box.high[gene] else -RUNGS):
        distance = 1.0 if box.whole[gene] and abs(rung) == 1 else nearest / RATIO ** (abs(rung) - 1)
        setting = clipped(box, gene, value + np.sign(rung) * distance)
        if head.asked == 0 or setting > notes.settings[head.asked - 1]:
            ask(notes, gene, setting)


@subroutine
def take_lowest(notes: Notes, point: np.ndarray, energies: np.ndarray) -> None:
    head = notes.head[0]
    for probe in range(head.asked):
        if notes.values[probe] < energies[head.fold]:
            point[head.gene], energies[head.fold] = notes.settings[probe], notes.values[probe]


@subroutine
def ask_valleys(box: Box, notes: Notes) -> None:
    """The vertex of the parabola through each rung that is lower than both of its neighbours."""
    head, settings, values = notes.head[0], notes.settings, notes.values
    rungs = 0 if box.unordered[head.gene] else head.asked
    begin(notes, VALLEYS)
    # A new probe overwrites a rung that the loop has passed.
    for rung in range(1, rungs - 1):
        left, right = settings[rung - 1] - settings[rung], settings[rung + 1] - settings[rung]
        left_rise, right_rise = values[rung - 1] - values[rung], values[rung + 1] - values[rung]
        if left_rise > 0 and right_rise >= 0:
            shift = 0.5 * (right**2 * left_rise - left**2 * right_rise) / (right * left_rise - left * right_rise)
            vertex = clipped(box, head.gene, settings[rung] + shift)
            if abs(shift) < np.inf and vertex != settings[rung]:
                ask(notes, head.gene, vertex)
