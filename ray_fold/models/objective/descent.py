"""Descent along the real genes: L-BFGS inside the bounds, on gradients from finite differences.

Forward differences serve until they stall; central ones, twice as dear, then settle the last digits. A descent may
begin with wide differences, which see the trend through ripples, plateaus and noise.
"""

import math

import numpy as np

from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.models.objective.calls import WORST
from ray_fold.models.objective.moves import Box, clipped
from ray_fold.models.objective.notes import LINE, MEMORY, SLOPE, Notes, ask, begin

FORWARD_STEP, CENTRAL_STEP = 1.5e-8, 6e-6
"""The square and cube roots of float64's precision."""
FIRST_STEP = 0.05
"""Of the range. It is all that there is to go by until a curvature is known."""
MOST_TRIES = 10


@inline
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@inline
def _add(total: np.ndarray, factor: float, term: np.ndarray) -> None:
    for index in range(len(total)):
        total[index] += factor * term[index]


@subroutine
def ask_slope(box: Box, notes: Notes, point: np.ndarray) -> None:
    begin(notes, SLOPE)
    central, width = notes.head[0].central, notes.head[0].width
    for gene in box.smooth:
        value = point[gene]
        step = (CENTRAL_STEP if central else FORWARD_STEP) * max(abs(value), min(box.span[gene], 1.0))
        if central:
            step = max(step, width * box.span[gene])
            ask(notes, gene, clipped(box, gene, value - step))
        elif box.high[gene] - value < min(step, value - box.low[gene]):
            step = -step
        ask(notes, gene, clipped(box, gene, value + step))


@subroutine
def read_slope(box: Box, notes: Notes, point: np.ndarray, energy: float) -> None:
    """Work the gradient out, and remember how the last step changed it, if that shows a positive curvature."""
    head = notes.head[0]
    slot = head.pairs % (MEMORY + 1)
    move, change = notes.moves[slot], notes.changes[slot]
    for index, gene in enumerate(box.smooth):
        probe = 2 * index + 1 if head.central else index
        near, base = (notes.settings[probe - 1], notes.values[probe - 1]) if head.central else (point[gene], energy)
        run, usable = notes.settings[probe] - near, max(notes.values[probe], base) < WORST
        slope = (notes.values[probe] - base) / run * box.span[gene] if usable and run != 0 else 0.0
        move[index], change[index] = (point[gene] - notes.origin[gene]) / box.span[gene], slope - notes.gradient[index]
        if _blocked(box, gene, point[gene], slope) and move[index] == 0:
            change[index] = 0
        notes.gradient[index] = slope
    curvature = _dot(move, change)
    if head.steps and curvature > 1e-10 * math.sqrt(_dot(move, move) * _dot(change, change)):
        notes.weights[0, slot] = 1 / curvature
        head.pairs += 1
    for gene in range(len(point)):
        notes.origin[gene] = point[gene]
    head.steps, head.origin_energy = head.steps + 1, energy


@inline
def _blocked(box: Box, gene: int, value: float, slope: float) -> bool:
    return value <= box.low[gene] if slope > 0 else value >= box.high[gene]


@subroutine
def _hold_blocked(box: Box, notes: Notes) -> None:
    for index, gene in enumerate(box.smooth):
        if _blocked(box, gene, notes.origin[gene], notes.gradient[index]):
            notes.direction[index] = 0


@subroutine
def aim(box: Box, notes: Notes) -> bool:
    """Begin a line search along the quasi-Newton direction (the two-loop recursion). False if it is not downhill."""
    head, direction, inverses, shares = notes.head[0], notes.direction, notes.weights[0], notes.weights[1]
    for index in range(len(direction)):
        direction[index] = -notes.gradient[index]
    _hold_blocked(box, notes)
    oldest, newest = max(head.pairs - MEMORY, 0), (head.pairs - 1) % (MEMORY + 1)
    for pair in range(head.pairs - 1, oldest - 1, -1):
        slot = pair % (MEMORY + 1)
        shares[slot] = inverses[slot] * _dot(notes.moves[slot], direction)
        _add(direction, -shares[slot], notes.changes[slot])
    if head.pairs:
        scale = 1 / (inverses[newest] * _dot(notes.changes[newest], notes.changes[newest]))
    else:
        scale = FIRST_STEP / math.sqrt(_dot(direction, direction))
    for index in range(len(direction)):
        direction[index] *= scale
    for pair in range(oldest, head.pairs):
        slot = pair % (MEMORY + 1)
        _add(direction, shares[slot] - inverses[slot] * _dot(notes.changes[slot], direction), notes.moves[slot])
    _hold_blocked(box, notes)
    head.slope, head.tries = _dot(direction, notes.gradient), 0
    _ask_line(notes, 1.0)
    return -np.inf < head.slope < 0


@inline
def _ask_line(notes: Notes, length: float) -> None:
    head = notes.head[0]
    begin(notes, LINE)
    head.length, head.asked = length, 1
    head.tries += 1


@subroutine
def go_along_line(box: Box, notes: Notes, point: np.ndarray) -> None:
    length = notes.head[0].length
    for index, gene in enumerate(box.smooth):
        point[gene] = clipped(box, gene, notes.origin[gene] + length * notes.direction[index] * box.span[gene])


@subroutine
def read_line(box: Box, notes: Notes, point: np.ndarray, energies: np.ndarray) -> bool:
    """Move if the probe is lower. True if the line is worth another probe, which is then asked for."""
    head, value = notes.head[0], notes.values[0]
    # 1 on a straight slope, and ½ at the bottom of a parabola.
    straightness = (value - head.origin_energy) / (head.length * head.slope)
    if value < energies[head.fold]:
        go_along_line(box, notes, point)
        energies[head.fold] = value
        again = straightness > 0.7 and head.length >= 1
        factor = 0.5 / max(1 - straightness, 0.125)
    else:
        again = energies[head.fold] >= head.origin_energy
        factor = max(0.5 / (1 - straightness), 0.1)
    if again and head.tries < MOST_TRIES:
        _ask_line(notes, factor * head.length)
        return True
    return False
