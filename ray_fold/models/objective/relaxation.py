"""Relaxing a batch: score all of it, then take its best point and one other down by descents and scans in turn.

A local search costs as much as a hundred generations, so that relaxing every point would leave nothing for breeding.
"""

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.random import Stream, below, uniform
from ray_fold.models.objective import descent, scans
from ray_fold.models.objective.calls import WORST, Target, evaluate, place
from ray_fold.models.objective.moves import Box
from ray_fold.models.objective.notes import DONE, LADDER, LINE, SCORING, SLOPE, VALLEYS, Notes, begin

MOST_ROUNDS = 12
WIDEST, NARROWEST, WIDE_STEPS = 0.4, 0.004, 4
"""The other point begins with differences of up to this share of the range, which halve every few steps."""
STALLED = 1e-11
"""A gain that is a smaller share of the energy ends a descent."""
SETTLED = 1e-7
"""A scan of all genes that gains a smaller share ends a relaxation."""


@subroutine
def _answer(target: Target, box: Box, notes: Notes, folds: np.ndarray, energies: np.ndarray, count: int) -> None:
    """Evaluate the next `count` probes."""
    head = notes.head[0]
    for row in range(count):
        probe = head.answered + row
        place(target, row, folds[probe if head.stage == SCORING else head.fold])
        if head.stage == LINE:
            descent.go_along_line(box, notes, target.points[row])
        elif head.stage != SCORING:
            target.points[row, int(notes.genes[probe])] = notes.settings[probe]
    evaluate(target, count)
    answers = energies if head.stage == SCORING else notes.values
    for row in range(count):
        answers[head.answered + row] = target.values[row]
    head.answered += count


@subroutine
def _begin_descent(box: Box, notes: Notes, point: np.ndarray, width: float) -> None:
    head = notes.head[0]
    head.steps, head.pairs, head.scanned = 0, 0, 0
    head.width, head.central = (width, 1) if width > NARROWEST else (0.0, 0)
    descent.ask_slope(box, notes, point)


@subroutine
def _next_fold(box: Box, notes: Notes, folds: np.ndarray, energies: np.ndarray, stream: Stream) -> None:
    head, count = notes.head[0], len(folds)
    if head.relaxed == 0:
        for fold in range(count):
            head.fold = fold if energies[fold] < energies[head.fold] else head.fold
    else:
        head.fold = (head.fold + 1 + below(stream, count - 1)) % count
    head.relaxed, head.rounds = head.relaxed + 1, 0
    if head.relaxed > min(count, 2) or energies[head.fold] >= WORST:
        begin(notes, DONE)
    else:
        _begin_descent(box, notes, folds[head.fold], WIDEST * uniform(stream) * (head.relaxed - 1))


@subroutine
def _descend(box: Box, notes: Notes, point: np.ndarray, energies: np.ndarray) -> bool:
    """Act on a gradient or on a probe of a line. False once the descent is over."""
    head = notes.head[0]
    if head.stage == SLOPE:
        descent.read_slope(box, notes, point, energies[head.fold])
        if descent.aim(box, notes):
            return True
    elif descent.read_line(box, notes, point, energies):
        return True
    gain = head.origin_energy - energies[head.fold]
    if head.width and (gain <= 0 or head.steps >= WIDE_STEPS):
        _begin_descent(box, notes, point, head.width / 2)
        return True
    if head.steps > 200 + 40 * len(box.smooth):
        return False
    if not head.width and gain <= STALLED * abs(head.origin_energy):
        if head.central:
            return False
        head.central = 1
    descent.ask_slope(box, notes, point)
    return True


@subroutine
def _advance(
    box: Box, notes: Notes, folds: np.ndarray, energies: np.ndarray, ceilings: np.ndarray, stream: Stream
) -> None:
    """Act on the probes that have been answered, and ask for the next."""
    head = notes.head[0]
    point, size = folds[head.fold], folds.shape[1]
    if head.stage in (SLOPE, LINE):
        if _descend(box, notes, point, energies):
            return
        head.round_energy, head.gene = energies[head.fold], below(stream, size)
        if len(box.smooth) == size and energies[head.fold] > ceilings[head.fold]:
            head.scanned = size
    elif head.stage in (LADDER, VALLEYS):
        scans.take_lowest(notes, point, energies)
        if head.stage == LADDER:
            scans.ask_valleys(box, notes)
            return
    gained = head.round_energy - energies[head.fold] > SETTLED * abs(head.round_energy)
    if head.stage != SCORING and head.scanned < size:
        head.scanned, head.gene = head.scanned + 1, (head.gene + 1) % size
        scans.ask_ladder(box, notes, head.gene, point[head.gene], stream)
    elif head.stage != SCORING and gained and head.rounds < MOST_ROUNDS:
        head.rounds += 1
        _begin_descent(box, notes, point, 0.0)
    else:
        _next_fold(box, notes, folds, energies, stream)


@kernel
def relax(
    target: Target,
    box: Box,
    notes: Notes,
    folds: np.ndarray,
    energies: np.ndarray,
    ceilings: np.ndarray,
    allowance: int,
    stream: Stream,
) -> int:
    """Go on for at most `allowance` evaluations, and return how many were made."""
    head, spent = notes.head[0], 0
    if head.stage == SCORING:
        head.asked = len(folds)
    while head.stage != DONE:
        count = min(head.asked - head.answered, allowance - spent, len(target.values))
        if head.answered == head.asked:
            _advance(box, notes, folds, energies, ceilings, stream)
        elif count:
            _answer(target, box, notes, folds, energies, count)
            spent += count
        else:
            break
    return spent
